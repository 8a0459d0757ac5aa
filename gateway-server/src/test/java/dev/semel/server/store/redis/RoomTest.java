package dev.semel.server.store.redis;

import static dev.semel.server.store.StoreClient.HOUR;
import static dev.semel.server.store.StoreClient.failure;
import static dev.semel.server.store.StoreClient.newName;
import static dev.semel.server.store.StoreClient.value;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.store.Store;
import dev.semel.server.store.StoreClient;
import dev.semel.server.store.StoreDriver.Level;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoomTest {
    private static final byte[] A = value("a");
    private static final byte[] B = value("b");

    @ParameterizedTest
    @ValueSource(ints = {1000, 200_000})
    void aFloodStopsAtTheHeadroomAndEvictsNothing(int bodyBytes) throws Exception {
        byte[] body = value("body", bodyBytes);
        try (var server = RedisServer.start("maxmemory 12mb", "maxmemory-policy volatile-lru");
                var client = StoreClient.open(server.location())) {
            client.put("{first}", A);
            Await.until("new keys are refused", () -> {
                var outcomes =
                        client.together(store -> Stream.<CompletableFuture<?>>generate(() -> request(store, body))
                                .limit(200)
                                .toList());
                return outcomes.stream().noneMatch(Boolean.TRUE::equals);
            });
            assertThat(server.info("evicted_keys")).isEqualTo("0");
            assertThat(Long.parseLong(server.info("used_memory"))).isGreaterThan(9L << 20);
            assertThat(client.put("{first}", B)).isEqualTo(A);
            assertThat(client.hasRoomFor(1 << 20)).isFalse();
            assertThat(client.replace("{first}", A, B)).isTrue();
            server.call("FLUSHALL");
            client.awaitClaims();
        }
    }

    @Test
    void evictionsByOthersAreCounted() throws Exception {
        try (var server = RedisServer.start("maxmemory-policy volatile-lru");
                var client = StoreClient.open(server.location())) {
            client.put("{a}", A);
            server.call("CONFIG", "SET", "maxmemory", 1);
            Await.until("the eviction is seen", () -> client.driver.vitals().evictedKeys() == 1);
            assertThat(client.driver.vitals().freeRatio()).isZero();
            // Or Redis would also evict what the next client writes to find out what the server supports.
            server.call("CONFIG", "SET", "maxmemory", 0);
            long evicted = Long.parseLong(server.info("evicted_keys"));
            try (var later = StoreClient.open(server.location())) {
                later.get("{a}");
                assertThat(later.<List<Long>>call(
                                store -> completedFuture(List.of(store.evictions(), store.totalEvictions()))))
                        .containsExactly(0L, evicted);
            }
        }
    }

    @Test
    void aFullServerStillReplaysAndRecordsOutcomes() throws Exception {
        try (var server = RedisServer.start();
                var client = StoreClient.open(server.location())) {
            client.put("{a}", A);
            server.call("CONFIG", "SET", "maxmemory", 1);
            assertReplaysOnly(client);
            assertThat(client.replace("{a}", A, B)).isTrue();
            assertThat(client.upsert("{heartbeat}", A, B)).isTrue();
            assertThat(client.delete("{a}", B)).isTrue();
        }
    }

    @Test
    void aServerThatCannotSaveStillReplays() throws Exception {
        try (var server = RedisServer.start("save 3600 1")) {
            server.call("SET", "semel:test:{a}", new String(A, UTF_8));
            Path obstacle = Files.createDirectory(server.folder().resolve("dump.rdb"));
            server.call("BGSAVE");
            Await.until(
                    "the save has failed",
                    () -> server.info("rdb_last_bgsave_status").equals("err"));
            try (var client = StoreClient.open(server.location())) {
                assertReplaysOnly(client);
                assertThat(failure(() -> client.replace("{a}", A, B))).hasMessageContaining("MISCONF");
                assertThat(client.findings(Level.FAIL)).contains("disk");
                Files.delete(obstacle);
                server.call("SAVE");
                client.awaitClaims();
            }
        }
    }

    private static void assertReplaysOnly(StoreClient client) {
        assertThat(failure(() -> client.put("{new}", A)).mayHaveApplied()).isFalse();
        assertThat(client.put("{a}", B)).isEqualTo(A);
        assertThat(client.get("{a}")).isEqualTo(A);
        assertThat(client.get("{new}")).isNull();
        assertThat(client.scan("", A)).containsOnlyKeys("{a}");
    }

    /** Claims and completes, as the gateway does. */
    private static CompletableFuture<Boolean> request(Store store, byte[] body) {
        String name = newName();
        return store.putIfAbsent(name, A, HOUR)
                .thenCompose(absent -> store.upsert(
                        name, A, store.hasRoomFor(name, body.length) ? body : value("marker", 2000), HOUR));
    }
}
