package dev.semel.server.store.postgres;

import static dev.semel.server.store.StoreClient.HOUR;
import static dev.semel.server.store.StoreClient.failure;
import static dev.semel.server.store.StoreClient.newName;
import static dev.semel.server.store.StoreClient.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.store.StoreClient;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.NetworkRelay;
import dev.semel.server.testing.PostgresServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A server 12 ms away, to which several batches are out at once. */
class DistantPostgresTest {
    private static final byte[] A = value("a");
    private static final byte[] B = value("b");

    private final PostgresServer server = PostgresServer.shared();
    private final String database = server.newDatabase();
    private final NetworkRelay relay = new NetworkRelay(server.port());
    private StoreClient client;

    @BeforeEach
    void openAllConnections() {
        relay.delay(Duration.ofMillis(6));
        client = StoreClient.open(server.url(database).replace(":" + server.port(), ":" + relay.port()));
        Await.until(
                "the further connections have each carried a batch",
                () -> client.get("{any}") == null
                        && count("pg_stat_activity WHERE datname = current_database() AND query LIKE 'CALL %'")
                                == 1 + ParallelBatches.CONNECTIONS);
    }

    @AfterEach
    void close() {
        client.close();
        relay.close();
    }

    @Test
    void aSlowCommitHoldsUpOnlyItsOwnGroup() throws SQLException {
        try (var blocker = server.connect(database);
                var statement = blocker.createStatement()) {
            atCommitOfSlow("SET LOCAL lock_timeout = 0; PERFORM pg_advisory_xact_lock(1)");
            statement.execute("SELECT pg_advisory_lock(1)");
            var slow = client.start(0, store -> store.putIfAbsent("{slow}k", A, HOUR));
            Await.until("the commit waits", () -> count("pg_locks WHERE locktype = 'advisory' AND NOT granted") == 1);
            var later = client.start(0, store -> store.get("{slow}k"));

            assertThat(client.put("{other}k", B)).isNull();
            assertThat(later).isNotDone();
            statement.execute("SELECT pg_advisory_unlock(1)");
            assertThat(slow.join()).isNull();
            assertThat(later.join()).isEqualTo(A);
        }
    }

    @Test
    void eachGroupsCallsKeepTheirOrder() {
        List<String> names = Stream.generate(StoreClient::newName).limit(20).toList();
        var changes = new ArrayList<CompletableFuture<Boolean>>();
        for (int step = 0; step < 10; step++) {
            byte[] from = value("v" + step);
            byte[] to = value("v" + (step + 1));
            names.forEach(name -> changes.add(client.start(0, store -> store.upsert(name, from, to, HOUR))));
            client.get(newName());
        }

        assertThat(changes).map(CompletableFuture::join).containsOnly(true);
    }

    @Test
    void aWriteThatMeetsALockIsMadeOnceTheLockIsGone() throws SQLException {
        client.put("{a}k", A);
        try (var blocker = server.connect(database);
                var statement = blocker.createStatement()) {
            statement.execute("BEGIN; SELECT FROM semel_entries FOR UPDATE");
            var change = client.start(0, store -> store.replace("{a}k", A, B, HOUR));
            var later = client.start(0, store -> store.get("{a}k"));
            Await.until(
                    "the writer looks for locks",
                    () -> count("pg_stat_activity WHERE datname = current_database() AND query LIKE 'CALL %'")
                            <= ParallelBatches.CONNECTIONS);
            statement.execute("ROLLBACK");

            assertThat(change.join()).isTrue();
            assertThat(later.join()).isEqualTo(B);
        }
    }

    @Test
    void aCommitWhoseReplyIsLostIsInDoubt() {
        atCommitOfSlow("PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10)");

        assertThat(failure(() -> client.put("{slow}k", A)).mayHaveApplied()).isTrue();
        client.awaitClaims();
        assertThat(client.serverChanges()).isZero();
    }

    @Test
    void anEmptiedTableCountsAsAChangeBeforeAnyCallRunsOnIt() {
        client.put("{a}k", A);
        server.sql(database, "TRUNCATE semel_entries");

        Await.until("the store is back", () -> client.put("{a}k", B) == null);
        assertThat(client.serverChanges()).isOne();
    }

    private void atCommitOfSlow(String statements) {
        server.sql(
                database,
                "CREATE FUNCTION test() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + statements
                        + "; RETURN NULL; END $$;"
                        + " CREATE CONSTRAINT TRIGGER test AFTER INSERT ON semel_entries INITIALLY DEFERRED FOR EACH ROW"
                        + " WHEN (NEW.key LIKE '%{slow}%') EXECUTE FUNCTION test()");
    }

    private int count(String rows) {
        return Integer.parseInt(server.sql(database, "SELECT count(*) FROM " + rows));
    }
}
