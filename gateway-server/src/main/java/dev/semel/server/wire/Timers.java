package dev.semel.server.wire;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Loop;
import io.netty.channel.EventLoop;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One event loop's timers. Each request sets one or two that lie seconds ahead, and nearly all are cancelled within
 * milliseconds. Netty keeps timers in a heap, whose upkeep grows with the requests in flight. So such a timer first waits in
 * a linked list, and goes to Netty only if it is still there at the next sweep.
 */
final class Timers {
    private static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final EventLoop loop;

    /** Stands for both ends of the list. */
    private final Waiting ends = new Waiting(0, () -> {});

    private boolean sweepScheduled;

    Timers(EventLoop loop) {
        this.loop = loop;
    }

    /** Any thread may set a timer, and cancel one. */
    Loop.Timer schedule(long delayNanos, Runnable task) {
        if (delayNanos < 2 * SWEEP_NANOS || !loop.inEventLoop()) {
            Future<?> scheduled = scheduleInNetty(delayNanos, task);
            return () -> scheduled.cancel(false);
        }
        if (!sweepScheduled) {
            scheduleInNetty(SWEEP_NANOS, this::sweep);
            sweepScheduled = true;
        }
        Waiting timer = new Waiting(loop.ticker().nanoTime() + delayNanos, task);
        timer.linkBefore(ends);
        return timer;
    }

    private void sweep() {
        sweepScheduled = false;
        long now = loop.ticker().nanoTime();
        for (Waiting timer = ends.next; timer != ends; timer = ends.next) {
            timer.unlink();
            if (!timer.cancelled) {
                timer.scheduled = scheduleInNetty(timer.dueNanos - now, timer);
            }
        }
    }

    private Future<?> scheduleInNetty(long delayNanos, Runnable task) {
        return loop.schedule(Failures.logging(task), delayNanos, TimeUnit.NANOSECONDS);
    }

    private final class Waiting implements Loop.Timer, Runnable {
        private final long dueNanos;
        private final Runnable task;
        private Waiting previous = this;
        private Waiting next = this;
        private @Nullable Future<?> scheduled;

        /** Set only by other threads, which may not touch the list. */
        private volatile boolean cancelled;

        Waiting(long dueNanos, Runnable task) {
            this.dueNanos = dueNanos;
            this.task = task;
        }

        @Override
        public void run() {
            if (!cancelled) {
                task.run();
            }
        }

        @Override
        public void cancel() {
            if (!loop.inEventLoop()) {
                cancelled = true;
            } else if (scheduled == null) {
                unlink();
            } else {
                scheduled.cancel(false);
            }
        }

        void linkBefore(Waiting other) {
            previous = other.previous;
            next = other;
            previous.next = this;
            other.previous = this;
        }

        void unlink() {
            previous.next = next;
            next.previous = previous;
            previous = this;
            next = this;
        }
    }
}
