package dev.semel.server.store;

import dev.semel.core.async.Failures;
import dev.semel.core.store.Store;
import dev.semel.server.wire.NettyLoop;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Calls a store from a thread that is no event loop, and waits for the result. */
public final class BlockingStore {
    private final Store store;
    private final NettyLoop loop;

    public BlockingStore(StoreDriver driver, NettyLoop loop) {
        this.store = driver.on(loop);
        this.loop = loop;
    }

    public <T extends @Nullable Object> T call(Function<Store, CompletableFuture<T>> call) throws IOException {
        try {
            return loop.submit(() -> call.apply(store)).join();
        } catch (CompletionException e) {
            throw new IOException(Failures.cause(e).getMessage(), e);
        }
    }

    /** Makes a call for each item, all in one turn of the loop, so that the store can batch them. */
    public <I> void callForEach(List<I> items, BiFunction<Store, I, CompletableFuture<?>> call) throws IOException {
        call(view -> CompletableFuture.allOf(
                items.stream().map(item -> call.apply(view, item)).toArray(CompletableFuture<?>[]::new)));
    }
}
