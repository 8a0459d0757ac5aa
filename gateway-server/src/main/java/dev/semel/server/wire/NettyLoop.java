package dev.semel.server.wire;

import dev.semel.core.async.Loop;
import io.netty.channel.EventLoop;
import java.util.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** The core's {@link Loop} on one Netty event loop. */
public final class NettyLoop implements Loop {
    private final EventLoop eventLoop;
    private final FairWorkers workers;
    private final Timers timers;

    NettyLoop(EventLoop eventLoop, FairWorkers workers) {
        this.eventLoop = eventLoop;
        this.workers = workers;
        timers = new Timers(eventLoop);
    }

    public EventLoop eventLoop() {
        return eventLoop;
    }

    @Override
    public void execute(Runnable task) {
        eventLoop.execute(task);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Timer schedule(long delayNanos, Runnable task) {
        return timers.schedule(delayNanos, task);
    }

    @Override
    public <T> CompletableFuture<T> offload(Supplier<T> work) {
        return offload(NO_CALLER, 0, work);
    }

    @Override
    public <T> CompletableFuture<T> offload(int caller, long bytes, Supplier<T> work) {
        return resumeAfter(CompletableFuture.supplyAsync(work, job -> workers.execute(caller, bytes, job)));
    }

    @Override
    public RandomGenerator random() {
        return ThreadLocalRandom.current();
    }
}
