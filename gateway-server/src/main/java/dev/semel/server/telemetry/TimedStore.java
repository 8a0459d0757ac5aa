package dev.semel.server.telemetry;

import dev.semel.core.store.Store;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Times one loop's store calls, one at a time: all of them when traffic is light, and a sample when it is not. */
public final class TimedStore implements Store {
    private final Store store;
    private final Timer latency;
    private boolean timing;

    public TimedStore(Store store, MeterRegistry registry) {
        this.store = store;
        latency = Histograms.fine("semel.store.latency", "Time of a sample of store calls")
                .register(registry);
    }

    private <T> CompletableFuture<T> timed(CompletableFuture<T> call) {
        if (timing) {
            return call;
        }
        timing = true;
        long from = System.nanoTime();
        return call.whenComplete((result, failure) -> {
            timing = false;
            latency.record(System.nanoTime() - from, TimeUnit.NANOSECONDS);
        });
    }

    @Override
    public CompletableFuture<byte @Nullable []> get(String name) {
        return timed(store.get(name));
    }

    @Override
    public CompletableFuture<byte @Nullable []> putIfAbsent(String name, byte[] value, long ttlMillis) {
        return timed(store.putIfAbsent(name, value, ttlMillis));
    }

    @Override
    public CompletableFuture<Boolean> replace(String name, byte[] version, byte[] value, long ttlMillis) {
        return timed(store.replace(name, version, value, ttlMillis));
    }

    @Override
    public CompletableFuture<Boolean> upsert(String name, byte[] version, byte[] value, long ttlMillis) {
        return timed(store.upsert(name, version, value, ttlMillis));
    }

    @Override
    public CompletableFuture<Boolean> delete(String name, byte[] version) {
        return timed(store.delete(name, version));
    }

    @Override
    public CompletableFuture<Page> scan(String namePrefix, List<byte[]> valuePrefixes, @Nullable String cursor) {
        return store.scan(namePrefix, valuePrefixes, cursor);
    }

    @Override
    public CompletableFuture<Void> purgeDeleted() {
        return store.purgeDeleted();
    }

    @Override
    public boolean hasRoomFor(String name, int bytes) {
        return store.hasRoomFor(name, bytes);
    }

    @Override
    public double fillRatio(String name) {
        return store.fillRatio(name);
    }

    @Override
    public long serverChanges() {
        return store.serverChanges();
    }

    @Override
    public long evictions() {
        return store.evictions();
    }

    @Override
    public long totalEvictions() {
        return store.totalEvictions();
    }

    @Override
    public CompletableFuture<byte @Nullable []> head(String name, int bytes) {
        return store.head(name, bytes);
    }

    @Override
    public long uptimeMillis() {
        return store.uptimeMillis();
    }

    @Override
    public long nowMillis() {
        return store.nowMillis();
    }

    @Override
    public boolean isShared() {
        return store.isShared();
    }

    @Override
    public boolean isSharded() {
        return store.isSharded();
    }
}
