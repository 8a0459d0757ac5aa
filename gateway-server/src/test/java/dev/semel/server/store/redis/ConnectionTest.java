package dev.semel.server.store.redis;

import static dev.semel.server.store.StoreClient.HOUR;
import static dev.semel.server.store.StoreClient.failure;
import static dev.semel.server.store.StoreClient.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.semel.core.store.StoreException;
import dev.semel.server.config.Config;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.RandomCalls;
import dev.semel.server.store.StoreClient;
import dev.semel.server.store.StoreDriver.Level;
import dev.semel.server.store.redis.wire.AdHocCommand;
import dev.semel.server.store.redis.wire.ConnectErrors;
import dev.semel.server.store.redis.wire.RedisConnector;
import dev.semel.server.store.redis.wire.ServerInfo;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.Ports;
import dev.semel.server.testing.RedisServer;
import dev.semel.server.testing.TestCertificates;
import dev.semel.server.wire.EventLoops;
import io.lettuce.core.protocol.CommandType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest {
    private static final byte[] A = value("a");
    private static final byte[] B = value("b");

    @Test
    void aGatewayThatStartsFirstHealsAndSurvivesLostScripts() throws Exception {
        try (var server = RedisServer.stopped();
                var client = StoreClient.open(server.location())) {
            assertThat(client.driver.vitals().up()).isFalse();
            assertThat(failure(() -> client.put("{a}", A)).mayHaveApplied()).isFalse();
            assertThat(client.findings(Level.FAIL)).contains("Connection refused");
            server.restart();
            client.awaitClaims();
            Await.until("it reads as up", () -> client.driver.vitals().up());
            assertThat(client.upsert("{a}", A, A)).isTrue();
            server.call("SCRIPT", "FLUSH");
            new RandomCalls(new Random(1), List.of("{b}")).runAndCheck(client, 50);
        }
    }

    @Test
    void aPausedServerLeavesACallInDoubtAndItIsNeverSentAgain() throws Exception {
        try (var server = RedisServer.start();
                var client = StoreClient.open(server.location(), Duration.ofMillis(500))) {
            client.awaitClaims();
            server.pause();
            assertThat(failure(() -> client.put("{lost}", A)).mayHaveApplied()).isTrue();
            assertThat(failure(() -> client.put("{unsent}", A)).mayHaveApplied())
                    .isFalse();
            server.restart();
            client.awaitClaims();
            assertThat(server.call("EXISTS", "semel:test:{lost}", "semel:test:{unsent}"))
                    .isEqualTo(0L);
        }
    }

    @Test
    void aCallOnAConnectionThatBreaksIsNeverSentAgain() throws Exception {
        try (var server = RedisServer.start();
                var client = StoreClient.open(server.location())) {
            server.call("CLIENT", "PAUSE", 60_000, "WRITE");
            var put = client.start(0, store -> store.putIfAbsent("{lost}", A, HOUR));
            Await.until("the write waits", () -> server.info("blocked_clients").equals("1"));
            server.call("CLIENT", "KILL", "USER", "default");
            server.call("CLIENT", "UNPAUSE");
            assertThatThrownBy(put::join).cause().matches(e -> ((StoreException) e).mayHaveApplied());
            client.awaitClaims();
            assertThat(client.get("{lost}")).isNull();
        }
    }

    @Test
    void aReplicaNeverReportsAKeyAsAbsent() throws Exception {
        try (var server = RedisServer.start();
                var other = RedisServer.stopped();
                var client = StoreClient.open(server.location())) {
            server.call("REPLICAOF", RedisServer.HOST, other.port());
            assertThat(failure(() -> client.get("{a}"))).hasMessageContaining("replica");
            assertThat(failure(() -> client.put("{a}", A)).mayHaveApplied()).isFalse();
            server.call("REPLICAOF", "NO", "ONE");
            client.awaitClaims();
        }
    }

    @Test
    void aKeyOfAnotherTypeFailsAlone() throws Exception {
        try (var server = RedisServer.start();
                var client = StoreClient.open(server.location())) {
            server.call("LPUSH", "semel:test:{list}", "x");
            var outcomes = client.together(store -> List.of(
                    store.get("{list}"),
                    store.putIfAbsent("{list}", A, HOUR),
                    store.upsert("{list}", A, B, HOUR),
                    store.upsert("{fine}", A, B, HOUR)));
            assertThat(outcomes.subList(0, 3)).hasOnlyElementsOfType(StoreException.class);
            assertThat(outcomes.get(3)).isEqualTo(true);
        }
    }

    @Test
    void aUserNeedsOnlyTheDocumentedCommands() throws Exception {
        String user =
                "user semel on >sésame ~semel:test:* +get +getex +getrange +set +del +exists +eval +scan +wait +info +select";
        try (var server = RedisServer.start("requirepass other", user);
                var replica = server.startReplica("masterauth other");
                var client = StoreClient.open(single(server, 3, new StoreConfig.Login("semel", "sésame")));
                var wrong = StoreClient.open(single(server, 0, new StoreConfig.Login("semel", "mistaken")));
                var plain = StoreClient.open(single(server, 0, new StoreConfig.Login(null, "other")));
                var anonymous = StoreClient.open(server.location())) {
            new RandomCalls(new Random(1), List.of("{b}")).runAndCheck(client, 50);
            client.put("{a}", A);
            assertThat(client.scan("{a", A)).containsOnlyKeys("{a}");
            assertThat(client.findings(Level.FAIL)).isEmpty();
            assertThat(replica.info("db3")).startsWith("keys=");
            assertThat(plain.get("{a}")).isNull();
            assertThat(wrong.findings(Level.FAIL)).contains("WRONGPASS").doesNotContain("mistaken");
            assertThat(failure(() -> anonymous.get("{a}"))).hasMessageContaining("NOAUTH");
            server.call("ACL", "SETUSER", "semel", "-eval");
            assertThat(client.findings(Level.FAIL)).contains("eval");
        }
    }

    @Test
    void tlsChecksTheAuthorityAndTheNameAndShowsACertificate(@TempDir Path folder) throws Exception {
        var certificates = new TestCertificates(folder);
        var identity = certificates.issue("redis.test");
        var ca = certificates.ca();
        int port = Ports.free();
        var nodes = List.of(new StoreConfig.Node(RedisServer.HOST, port));
        Function<Config.ClientTls, StoreConfig.Redis> with =
                tls -> new StoreConfig.Redis(StoreConfig.Topology.SINGLE, nodes, null, 0, null, null, tls);
        try (var server = RedisServer.start(
                        "tls-port " + port,
                        "tls-cert-file " + identity.certificate(),
                        "tls-key-file " + identity.key(),
                        "tls-ca-cert-file " + ca);
                var client = StoreClient.open(with.apply(new Config.ClientTls(ca, identity, "redis.test")))) {
            byte[] large = value("large", 1 << 20);
            assertThat(client.put("{a}", large)).isNull();
            assertThat(client.get("{a}")).isEqualTo(large);
            for (var tls : Arrays.asList(
                    new Config.ClientTls(ca, identity, null),
                    new Config.ClientTls(new TestCertificates(folder).ca(), identity, "redis.test"),
                    new Config.ClientTls(ca, null, "redis.test"),
                    null)) {
                try (var refused = StoreClient.open(with.apply(tls))) {
                    assertThat(failure(() -> refused.get("{a}"))).hasMessageContaining("TLS");
                }
            }
        }
    }

    @Test
    void theWrongKindOfServerIsNamed() throws Exception {
        try (var member = RedisServer.start("cluster-enabled yes", "cluster-port " + Ports.free());
                var server = RedisServer.start();
                var asSingle = StoreClient.open(member.location());
                var asCluster = StoreClient.open(new StoreConfig.Redis(
                        StoreConfig.Topology.CLUSTER, List.of(server.node()), null, 0, null, null, null))) {
            assertThat(asSingle.findings(Level.FAIL)).contains("redis-cluster://");
            assertThat(failure(() -> asCluster.get("{a}"))).hasMessageContaining("cluster support disabled");
        }
    }

    @Test
    void aFailedLoginAlwaysNamesItsCause() throws Exception {
        try (var server = RedisServer.start("requirepass right");
                var loops = new EventLoops(1);
                var connector = new RedisConnector(null, Duration.ofSeconds(30))) {
            var target =
                    new RedisConnector.Target(server.node(), new StoreConfig.Login(null, "wrong"), 0, opened -> {});
            var attempts = Stream.generate(() -> connector
                            .connect(loops.all().get(0).eventLoop(), target)
                            .handle((opened, failure) -> ConnectErrors.describe(failure)))
                    .limit(200)
                    .toList();
            assertThat(attempts)
                    .allSatisfy(attempt -> assertThat(attempt.join()).contains("WRONGPASS"));
        }
    }

    /** Under TLS 1.3 a server refuses a client's certificate after the handshake, so this can come before any command. */
    @Test
    void aCloseBeforeTheFirstCommandSaysWhatToCheck() throws Exception {
        try (var server = RedisServer.start();
                var loops = new EventLoops(1);
                var connector = new RedisConnector(null, Duration.ofSeconds(30))) {
            var failures = new ArrayList<Throwable>();
            var target = new RedisConnector.Target(server.node(), null, 0, opened -> {
                opened.call(new AdHocCommand(CommandType.QUIT));
                // The first races the close, and the second follows it.
                failures.add(catchThrowable(() -> opened.call(ServerInfo.query())));
                failures.add(catchThrowable(() -> opened.call(ServerInfo.query())));
            });
            connector.connect(loops.all().get(0).eventLoop(), target).join();
            assertThat(failures)
                    .hasSize(2)
                    .map(ConnectErrors::describe)
                    .allSatisfy(text -> assertThat(text).contains("TLS"));
        }
    }

    private static StoreConfig.Redis single(RedisServer server, int database, StoreConfig.Login login) {
        return new StoreConfig.Redis(
                StoreConfig.Topology.SINGLE, List.of(server.node()), null, database, login, null, null);
    }
}
