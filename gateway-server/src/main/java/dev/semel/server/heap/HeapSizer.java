package dev.semel.server.heap;

import dev.semel.core.async.Failures;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Keeps the heap as small as the load allows, which no set of flags does.
 *
 * <p>A collection of the nursery costs what the requests in flight hold, so a nursery that suits 50 connections takes a
 * third of the time at 2,000. Here it grows until a further 14 MiB would save less than 1% of the time. That makes its size
 * the square root of the pause times the rate of allocation, so noise in either moves it little.
 *
 * <p>On JDK 25 the old generation is not collected before it has filled the whole heap. Here it is once it has grown by half,
 * or by a third of the room that is left, if that is less.
 */
public final class HeapSizer {
    private static final Duration TICK = Duration.ofMillis(100);
    private static final long WINDOW_NANOS = Duration.ofMillis(250).toNanos();
    private static final long SHRINK_AFTER_NANOS = Duration.ofMinutes(1).toNanos();
    private static final double BYTES_PER_PERCENT = 14 << 20;
    private static final long OLD_SLACK_BYTES = 16 << 20;

    /** A resize stops the process for a full collection, so smaller changes are not worth one. */
    private static final double GROW_ABOVE = 1.4;

    private static final double SHRINK_BELOW = 0.5;

    /** After a full collection, this many times its length passes before the next that is only for garbage. */
    private static final int REST_FACTOR = 10;

    private final Heap heap;
    private final LongSupplier clock;
    private long windowStartNanos;
    private long windowStartPauseNanos;
    private long previousWanted;
    private long lastNeededNanos;
    private long shrinkAfterNanos = SHRINK_AFTER_NANOS;
    private long restUntilNanos;
    private long oldLive;

    HeapSizer(Heap heap, LongSupplier clock) {
        this.heap = heap;
        this.clock = clock;
        lastNeededNanos = clock.getAsLong();
        beginWindow(lastNeededNanos);
        collected(lastNeededNanos);
    }

    /** Sizes this process's heap from now on. A collector other than Serial or Parallel is left to size its own. */
    public static void start() {
        ScheduledExecutorService thread =
                Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("semel-heap", true));
        thread.execute(Failures.logging(() -> HotSpotHeap.find().ifPresent(heap -> {
            HeapSizer sizer = new HeapSizer(heap, System::nanoTime);
            thread.scheduleWithFixedDelay(Failures.logging(sizer::tick), 0, TICK.toNanos(), TimeUnit.NANOSECONDS);
        })));
    }

    void tick() {
        long now = clock.getAsLong();
        long size = now - windowStartNanos >= WINDOW_NANOS ? endWindow(now) : 0;
        oldLive = Math.min(oldLive, heap.oldUsed());
        if (size > 0) {
            heap.resizeNursery(size);
            // A large old generation keeps the nursery large too, and trying again each minute would only add pauses.
            shrinkAfterNanos = size < SHRINK_BELOW * heap.nurserySize() ? 2 * shrinkAfterNanos : SHRINK_AFTER_NANOS;
            collected(now);
            beginWindow(clock.getAsLong());
            lastNeededNanos = now;
        } else if (heap.oldUsed() > oldLive + allowedGarbage() && now - restUntilNanos >= 0) {
            heap.collect();
            collected(now);
        }
    }

    /** A small container has no room for a heap whose every page has been touched, so there garbage gets less. */
    private long allowedGarbage() {
        return Math.min(oldLive / 2 + OLD_SLACK_BYTES, (heap.oldLimit() - oldLive) / 3);
    }

    /** The size that the nursery should now be given, or 0 to leave it. */
    private long endWindow(long now) {
        long size = heap.nurserySize();
        double percent = 100.0 * (heap.nurseryPauseNanos() - windowStartPauseNanos) / (now - windowStartNanos);
        long wanted = heap.nearestNurserySize((long) Math.sqrt(BYTES_PER_PERCENT * percent * size));
        // One long pause, as when a container is throttled, is no reason to grow.
        long steadilyWanted = Math.min(wanted, previousWanted);
        previousWanted = wanted;
        beginWindow(now);
        if (steadilyWanted > GROW_ABOVE * size) {
            return steadilyWanted;
        }
        if (wanted >= SHRINK_BELOW * size) {
            lastNeededNanos = now;
        }
        return now - lastNeededNanos >= shrinkAfterNanos ? wanted : 0;
    }

    private void beginWindow(long now) {
        windowStartNanos = now;
        windowStartPauseNanos = heap.nurseryPauseNanos();
    }

    private void collected(long startNanos) {
        long now = clock.getAsLong();
        restUntilNanos = now + REST_FACTOR * (now - startNanos);
        oldLive = heap.oldUsed();
    }
}
