package dev.semel.server.store.redis;

import dev.semel.server.store.BatchingStore;
import dev.semel.server.store.StoreCall;
import dev.semel.server.store.redis.wire.Capabilities;
import dev.semel.server.store.redis.wire.RedisContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One loop's view: it sends each call to the session of the primary that serves its name. */
final class RedisStore extends BatchingStore {
    private final RedisTopology topology;
    private final int loopIndex;
    private final RedisScanner scanner;
    private final @Nullable SlotRouter router;

    RedisStore(RedisContext context, RedisTopology topology, int loopIndex) {
        super(context.loops().get(loopIndex));
        this.topology = topology;
        this.loopIndex = loopIndex;
        this.scanner = new RedisScanner(topology, context.keyPrefix(), loopIndex);
        this.router = context.isCluster() ? new SlotRouter(context, topology, loopIndex) : null;
    }

    @Override
    protected void submit(StoreCall<?> call) {
        if (router != null) {
            router.submit(call);
            return;
        }
        var primary = topology.owner(0);
        if (primary == null) {
            call.completeExceptionally(topology.noOwner());
        } else {
            primary.session(loopIndex).submit(new RoutedCall(call));
        }
    }

    @Override
    public CompletableFuture<Page> scan(String namePrefix, List<byte[]> valuePrefixes, @Nullable String cursor) {
        return scanner.step(namePrefix, valuePrefixes, cursor);
    }

    @Override
    public boolean hasRoomFor(String name, int bytes) {
        var primary = topology.owner(name);
        return primary == null || primary.headroom.hasRoomFor(bytes);
    }

    @Override
    public double fillRatio(String name) {
        var primary = topology.owner(name);
        return primary == null ? 0 : primary.fillRatio();
    }

    @Override
    public long serverChanges() {
        return topology.serverChanges();
    }

    @Override
    public long evictions() {
        return topology.evictedKeys();
    }

    @Override
    public long totalEvictions() {
        return topology.serving().stream().mapToLong(Primary::totalEvictions).sum();
    }

    @Override
    public long uptimeMillis() {
        return topology.serving().stream()
                .mapToLong(Primary::uptimeMillis)
                .min()
                .orElse(0);
    }

    @Override
    public long nowMillis() {
        return topology.clock.nowMillis();
    }

    @Override
    public boolean isShared() {
        return true;
    }

    @Override
    public boolean isSharded() {
        return !topology.capabilities.current().has(Capabilities.Feature.CROSS_SLOT_SCRIPTS);
    }
}
