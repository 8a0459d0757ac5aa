package dev.semel.core.async;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Combines futures. */
public final class Futures {
    private Futures() {}

    /** The results in the same order, once all have ended. It fails if any of them did. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(
                        ended -> futures.stream().map(CompletableFuture::join).toList());
    }

    /** Does the work for one item after another, and stops at the first failure. The stack does not grow with the list. */
    public static <T> CompletableFuture<Void> inSequence(
            List<T> items, Function<T, CompletableFuture<Void>> work, Loop loop) {
        CompletableFuture<Void> done = CompletableFuture.allOf();
        for (T item : items) {
            done = done.thenComposeAsync(previous -> work.apply(item), loop);
        }
        return done;
    }

    /**
     * Like {@link CompletableFuture#thenCompose}, but it adds no stage to a future that has already succeeded. Most steps of
     * a request finish at once, and each stage would cost an object and a fence, and live until the response.
     */
    public static <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> then(
            CompletableFuture<T> first, Function<? super T, CompletableFuture<R>> next) {
        if (!hasSucceeded(first)) {
            return first.thenCompose(next);
        }
        try {
            return next.apply(first.join());
        } catch (RuntimeException | Error failure) {
            return failedFuture(failure);
        }
    }

    /** Ends a chain in one stage at most. {@code onFailure} also gets what {@code onSuccess} throws. */
    public static <T extends @Nullable Object> void consume(
            CompletableFuture<T> future, Consumer<? super T> onSuccess, Consumer<Throwable> onFailure) {
        if (hasSucceeded(future)) {
            accept(future.join(), onSuccess, onFailure);
            return;
        }
        future.whenComplete((value, failure) -> {
            if (failure == null) {
                accept(value, onSuccess, onFailure);
            } else {
                onFailure.accept(failure);
            }
        });
    }

    private static <T extends @Nullable Object> void accept(
            T value, Consumer<? super T> onSuccess, Consumer<Throwable> onFailure) {
        try {
            onSuccess.accept(value);
        } catch (RuntimeException | Error failure) {
            onFailure.accept(failure);
        }
    }

    private static boolean hasSucceeded(CompletableFuture<?> future) {
        return future.isDone() && !future.isCompletedExceptionally();
    }
}
