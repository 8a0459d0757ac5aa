package dev.semel.server.store;

import dev.semel.core.store.Store;
import dev.semel.core.store.StoreException;
import dev.semel.server.wire.NettyLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Turns each method that concerns one name into a {@link StoreCall}, which a subclass can queue and batch. */
public abstract class BatchingStore implements Store {
    protected final NettyLoop loop;

    protected BatchingStore(NettyLoop loop) {
        this.loop = loop;
    }

    /** Takes a call, which it must complete on the loop. */
    protected abstract void submit(StoreCall<?> call);

    @Override
    public final CompletableFuture<byte @Nullable []> get(String name) {
        return this.<byte @Nullable []>call(StoreCall.Kind.GET, name, StoreCall.NONE, StoreCall.NONE, FOREVER);
    }

    @Override
    public final CompletableFuture<byte @Nullable []> head(String name, int bytes) {
        return submitted(new StoreCall<byte @Nullable []>(name, bytes));
    }

    @Override
    public final CompletableFuture<byte @Nullable []> putIfAbsent(String name, byte[] value, long ttlMillis) {
        return this.<byte @Nullable []>call(StoreCall.Kind.PUT_IF_ABSENT, name, StoreCall.NONE, value, ttlMillis);
    }

    @Override
    public final CompletableFuture<Boolean> replace(String name, byte[] version, byte[] value, long ttlMillis) {
        return call(StoreCall.Kind.REPLACE, name, version, value, ttlMillis);
    }

    @Override
    public final CompletableFuture<Boolean> upsert(String name, byte[] version, byte[] value, long ttlMillis) {
        return call(StoreCall.Kind.UPSERT, name, version, value, ttlMillis);
    }

    @Override
    public final CompletableFuture<Boolean> delete(String name, byte[] version) {
        return call(StoreCall.Kind.DELETE, name, version, StoreCall.NONE, FOREVER);
    }

    private <T extends @Nullable Object> StoreCall<T> call(
            StoreCall.Kind kind, String name, byte[] version, byte[] value, long ttlMillis) {
        var call = new StoreCall<T>(kind, name, version, value, ttlMillis);
        if (ttlMillis < 0) {
            call.completeExceptionally(StoreException.refused("a time to live cannot be negative", null));
            return call;
        }
        return submitted(call);
    }

    private <T extends @Nullable Object> StoreCall<T> submitted(StoreCall<T> call) {
        // The queues behind this have no locks, so a call from another thread could lose other requests' calls.
        assert loop.eventLoop().inEventLoop() : "the store was called outside its loop";
        submit(call);
        return call;
    }
}
