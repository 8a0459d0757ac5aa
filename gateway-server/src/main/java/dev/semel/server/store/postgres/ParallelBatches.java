package dev.semel.server.store.postgres;

import dev.semel.server.store.CallQueue;
import dev.semel.server.store.PendingCall;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Further connections that keep several batches on their way to a distant server. With only one, each call would wait for
 * the round trip before it as well as for its own. A near server gains more from large batches, and gets none of this.
 *
 * <p>No two batches that are out share a group, so each group's calls keep their order. Batches leave evenly spaced, or all
 * connections would be taken within a moment and then none be free for a whole round trip. Only the writer's thread calls
 * this, and all results come back on it.
 */
final class ParallelBatches implements AutoCloseable {
    static final int CONNECTIONS = 4;

    private static final long DISTANT_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    /** The first batches of a process are slow at any distance. */
    private static final int MIN_SAMPLES = 8;

    private static final long REFUSED_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final PostgresConnector connector;
    private final CallQueue queue;
    private final ExecutorService threads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("semel-postgres-batch", true));
    private final Queue<Runnable> results = new ConcurrentLinkedQueue<>();

    /** Used in turn, so that none is quiet for long enough to be dropped on the way. */
    private final ArrayDeque<Session> idle = new ArrayDeque<>();

    private final Set<String> busyGroups = new HashSet<>();
    private int running;
    private boolean opening;
    private long samples;
    private long roundTripNanos;
    private long nextStartNanos = System.nanoTime();
    private long nextOpenNanos = System.nanoTime();

    ParallelBatches(PostgresConnector connector, CallQueue queue) {
        this.connector = connector;
        this.queue = queue;
    }

    /** The quickest batch so far stands for the round trip. */
    void noteBatchTook(long nanos) {
        roundTripNanos = samples++ == 0 ? nanos : Math.min(roundTripNanos, nanos);
    }

    /** Handles the batches that have ended, and opens or closes connections to suit this primary. */
    void update(@Nullable Primary primary) {
        for (Runnable result = results.poll(); result != null; result = results.poll()) {
            result.run();
        }
        boolean isWanted = primary != null
                && roundTripNanos > DISTANT_NANOS
                && samples >= MIN_SAMPLES
                && System.nanoTime() - nextOpenNanos >= 0;
        if (!idle.isEmpty()
                && (!isWanted
                        || !idle.stream().allMatch(session -> session.primary().equals(primary)))) {
            closeIdle();
        }
        if (primary != null && isWanted && !opening && idle.size() + running < CONNECTIONS) {
            open(primary);
        }
    }

    /** The next server may be at another distance. */
    void forgetRoundTrip() {
        samples = 0;
    }

    boolean isUsable() {
        return idle.size() + running == CONNECTIONS;
    }

    boolean isRunning() {
        return running > 0;
    }

    Set<String> busyGroups() {
        return busyGroups;
    }

    /** How long until a batch may start. It is {@link Long#MAX_VALUE} if one must end first, which wakes the queue. */
    long nanosUntilStart() {
        return idle.isEmpty() ? Long.MAX_VALUE : Math.max(0, nextStartNanos - System.nanoTime());
    }

    /** Runs the query for these calls. {@code onEnd} gets its reply, or else its failure. */
    void start(
            List<PendingCall> calls,
            ConnectionPool.Work<BatchQueries.Reply> query,
            BiConsumer<BatchQueries.@Nullable Reply, @Nullable Throwable> onEnd) {
        Session session = idle.remove();
        List<String> groups = calls.stream().map(Batch::groupOf).toList();
        busyGroups.addAll(groups);
        running++;
        long startNanos = System.nanoTime();
        nextStartNanos = startNanos + roundTripNanos / CONNECTIONS;
        run(() -> query.run(session), (reply, failure) -> {
            running--;
            groups.forEach(busyGroups::remove);
            if (failure == null) {
                noteBatchTook(System.nanoTime() - startNanos);
            }
            if (failure == null || (failure instanceof SQLException error && PostgresErrors.keepsConnection(error))) {
                idle.add(session);
            } else {
                session.abort();
            }
            onEnd.accept(reply, failure);
        });
    }

    @Override
    public void close() {
        threads.shutdown();
        closeIdle();
    }

    /** A server that has no room for all of them keeps its connections for the readers. */
    private void open(Primary primary) {
        opening = true;
        run(() -> connector.connect(primary), (session, failure) -> {
            opening = false;
            if (session == null) {
                nextOpenNanos = System.nanoTime() + REFUSED_NANOS;
            } else {
                idle.add(session);
            }
        });
    }

    private <T> void run(Callable<T> work, BiConsumer<@Nullable T, @Nullable Throwable> onEnd) {
        threads.execute(() -> {
            try {
                T value = work.call();
                results.add(() -> onEnd.accept(value, null));
            } catch (Exception | OutOfMemoryError failure) {
                results.add(() -> onEnd.accept(null, failure));
            }
            queue.wake();
        });
    }

    private void closeIdle() {
        idle.forEach(Session::abort);
        idle.clear();
    }
}
