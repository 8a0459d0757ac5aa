package dev.semel.server.warmup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.server.store.BatchingStore;
import dev.semel.server.store.StoreCall;
import dev.semel.server.wire.NettyLoop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One loop's store for made-up keys. It keeps only the newest values, and compares no versions, so it must never guard a
 * real request.
 */
public final class MemoryStore extends BatchingStore {
    /** So few that they die young, and the heap does not grow. */
    private static final int MAX_VALUES = 128;

    private final Map<String, byte[]> values = new LinkedHashMap<>();

    public MemoryStore(NettyLoop loop) {
        super(loop);
    }

    /** The reply comes in a later task, as a real store's does. */
    @Override
    protected void submit(StoreCall<?> call) {
        loop.execute(() -> call.answer(apply(call)));
    }

    private @Nullable Object apply(StoreCall<?> call) {
        if (values.size() > MAX_VALUES) {
            values.remove(values.keySet().iterator().next());
        }
        return switch (call.kind) {
            case GET -> values.get(call.name);
            case PUT_IF_ABSENT -> values.putIfAbsent(call.name, call.value);
            case REPLACE, UPSERT -> {
                values.put(call.name, call.value);
                yield true;
            }
            case DELETE -> values.remove(call.name) != null;
        };
    }

    @Override
    public CompletableFuture<Page> scan(String namePrefix, List<byte[]> valuePrefixes, @Nullable String cursor) {
        return completedFuture(new Page(List.of(), null));
    }

    @Override
    public boolean hasRoomFor(String name, int bytes) {
        return true;
    }

    @Override
    public long nowMillis() {
        return System.currentTimeMillis();
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public boolean isSharded() {
        return false;
    }
}
