package dev.semel.core.async;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One thread that owns a request, its upstream connection and its store connection. It is the core's only source of
 * time and chance, so that a simulation can replace both. Every future in the core completes on its loop.
 */
public interface Loop extends Executor {
    /** Work on more bytes than this would delay the loop's other requests. */
    int INLINE_BYTES = 128 * 1024;

    /** Stands for Semel itself, where work is shared among callers. */
    int NO_CALLER = -1;

    /** A monotonic clock that keeps running while the process is paused. */
    long nanoTime();

    Timer schedule(long delayNanos, Runnable task);

    /** Completes on this loop after the delay. */
    default CompletableFuture<Void> delay(long delayNanos) {
        CompletableFuture<Void> over = new CompletableFuture<>();
        schedule(delayNanos, () -> over.complete(null));
        return over;
    }

    /**
     * Starts work on this loop, in a later task. Any thread may call. Each step that needs this loop must be inside
     * {@code work}, because a step that is chained to the result runs on the caller's thread if the work has already ended.
     */
    default <T extends @Nullable Object> CompletableFuture<T> submit(Supplier<CompletableFuture<T>> work) {
        return CompletableFuture.supplyAsync(work, this).thenCompose(Function.identity());
    }

    /** Brings the result or the failure of another thread's work back to this loop, on which it must be called. */
    default <T extends @Nullable Object> CompletableFuture<T> resumeAfter(CompletableFuture<T> work) {
        return work.whenCompleteAsync((result, failure) -> {}, this);
    }

    /** Runs slow or blocking work on another thread, and completes the result on this loop. */
    <T> CompletableFuture<T> offload(Supplier<T> work);

    /** Like {@link #offload(Supplier)}, for work on this many bytes. It takes turns with the work of other callers. */
    default <T> CompletableFuture<T> offload(int caller, long bytes, Supplier<T> work) {
        return offload(work);
    }

    /** For jitter, never for secrets. */
    RandomGenerator random();

    /** Runs work whose cost grows with {@code bytes}: at once when that is small, and off the loop otherwise. */
    default <T> CompletableFuture<T> compute(long bytes, Supplier<T> work) {
        return compute(NO_CALLER, bytes, work);
    }

    /** Like {@link #compute(long, Supplier)}, in this caller's turn. */
    default <T> CompletableFuture<T> compute(int caller, long bytes, Supplier<T> work) {
        if (bytes > INLINE_BYTES) {
            return offload(caller, bytes, work);
        }
        try {
            return completedFuture(work.get());
        } catch (RuntimeException failure) {
            return failedFuture(failure);
        }
    }

    /** A scheduled task. Cancelling one that has run does nothing. */
    interface Timer {
        Timer NONE = () -> {};

        void cancel();
    }
}
