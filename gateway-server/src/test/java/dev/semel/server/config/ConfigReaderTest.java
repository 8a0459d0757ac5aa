package dev.semel.server.config;

import static dev.semel.server.config.Configs.MINIMAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.policy.UpstreamPolicy;
import dev.semel.core.protocol.http.HttpHealth;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigReaderTest extends ConfigFixture {
    @Test
    void readsTheTopLevel() throws Exception {
        Config.Identity first = new Config.Identity(configs.write("a.crt", ""), configs.write("a.key", ""));
        Config.Identity second = new Config.Identity(configs.write("b.crt", ""), first.key());
        Path ca = configs.write("ca", "");
        Config config = configs.load(MINIMAL + """
                listen:
                  - :80
                  - address: "[::1]:443"
                    tls: { certificate: a.crt, key: a.key, clientCa: ca, certificates: [{ certificate: b.crt, key: a.key }] }
                admin: { listen: my_host:0, token: t, tokenFile: token }
                trustedProxies: [10.0.0.0/8, "::1"]
                shutdown: { delay: 1s, timeout: 0 }
                accessLog: Off
                maxHeaders: 16KiB
                maxConnections: 7
                maxBufferedBytes: 4GiB
                requestTimeout: 2s
                idleTimeout: 3s
                """);
        assertThat(config.listeners())
                .containsExactly(
                        new Config.Listener(new Config.Bind("0.0.0.0", 80), null),
                        new Config.Listener(
                                new Config.Bind("::1", 443), new Config.ServerTls(List.of(first, second), ca)));
        assertThat(config.admin())
                .isEqualTo(new Config.Admin(
                        new Config.Bind("my_host", 0), "t", configs.folder().resolve("token"), List.of(), null));
        assertThat(config.trustedProxies())
                .containsExactly(
                        new Config.Network(InetAddress.getByAddress(new byte[] {10, 0, 0, 0}), 8),
                        new Config.Network(NetUtil.LOCALHOST6, 128));
        assertThat(config.shutdown()).isEqualTo(new Config.Shutdown(Duration.ofSeconds(1), Duration.ZERO));
        assertThat(config.accessLog()).isFalse();
        assertThat(config.limits())
                .isEqualTo(new Config.Limits(16_384, 7, 4L << 30, Duration.ofSeconds(2), Duration.ofSeconds(3)));
        assertThat(ConfigFiles.of(config)).containsExactly(first.certificate(), first.key(), second.certificate(), ca);
    }

    @Test
    void readsAnUpstreamAndHandsItsTimeoutsToRoutes() throws Exception {
        Path ca = configs.write("ca", "");
        Config config = configs.load("""
                upstreams:
                  app:
                    targets: [HTTPS://Orders_API]
                    timeout: 1s
                    settleTimeout: 2s
                    retry: { attempts: 5, backoff: { base: 3s, max: 4s }, attemptTimeout: 5s, budget: { ratio: 1.5, minPerSecond: 0, window: 6s } }
                    breaker: { failureRate: 1, window: 4, openFor: 7s, probes: 2 }
                    hostHeader: orders:8443
                    maxInFlight: 9
                    freshConnections: true
                    connectTimeout: 8s
                    idleTimeout: 9s
                    tls: { ca: ca, serverName: orders }
                    healthCheck: { path: "/up?deep=1", interval: 10s, timeout: 11s, failures: 3 }
                routes: [{ upstream: app, settleTimeout: 12s }]
                """);
        UpstreamPolicy policy = new UpstreamPolicy(
                "app",
                List.of(new UpstreamPolicy.Address(true, "orders_api", 443)),
                UpstreamPolicy.HttpVersion.HTTP1,
                false,
                "orders:8443",
                9,
                true,
                false,
                new UpstreamPolicy.Retry(
                        5,
                        UpstreamPolicy.Retry.DEFAULT_METHODS,
                        seconds(3),
                        seconds(4),
                        seconds(5),
                        new UpstreamPolicy.Budget(1.5, 0, seconds(6))),
                new UpstreamPolicy.Breaker(1, 4, seconds(7), 2),
                new UpstreamPolicy.HealthCheck(new HttpHealth("/up?deep=1"), seconds(10), seconds(11), 3));
        assertThat(config.upstreams().get("app"))
                .isEqualTo(
                        new Config.Upstream(policy, seconds(8), seconds(9), new Config.ClientTls(ca, null, "orders")));
        assertThat(config.routes().get(0).timeout()).hasSeconds(1);
        assertThat(config.routes().get(0).settleTimeout()).hasSeconds(12);
        assertThat(ConfigFiles.of(config)).containsExactly(ca);
    }

    private static Duration seconds(int count) {
        return Duration.ofSeconds(count);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listen: http://a:1                    | with no scheme
            listen: []                            | at least one entry
            listen: [a:1, 0.0.0.0:1]              | used twice
            listen: 127.0.0.1:9901                | used twice
            listen: 127.0.1:80                    | not a valid IPv4
            listen: { address: a:1, tls: { certificate: semel.yaml } } | tls.key: this setting is required
            trustedProxies: [lb.internal]         | names are not looked up
            trustedProxies: [10.0.0.0/33]         | from 0 to 32
            maxHeaders: 64                        | from 1KiB
            maxHeaders: 64k                       | not a size
            maxConnections: 010                   | plain digits
            maxConnections: 20,000                | plain digits
            requestTimeout: 0s                    | more than 0
            accessLog: nope                       | true or false
            shutdown: 5s                          | expected a map
            """)
    void refusesABadTopLevelSetting(String line, String cause) throws Exception {
        assertThat(configs.problem(MINIMAL + line)).contains(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            timeout: 1s                                          | targets: this setting is required
            targets: [http://a/api]                              | path or query
            targets: ["http://u:p@a"]                            | user or password
            targets: [http://a:0]                                | port 0
            targets: [http://a, http://A:80]                     | listed twice
            targets: "http://a, http://b"                        | as a list
            targets: [http://a], tls: { serverName: a }          | no target starts with https://
            targets: [http://a], hostHeader: "a\\r\\nX y"          | the host must be
            targets: [http://a], healthCheck: { path: up }       | must start with /
            targets: [http://a], retry: { attempts: 0 }          | from 1 to 100
            targets: [http://a], retry: { backoff: { base: 2s } } | longer than max
            targets: [http://a], breaker: { failureRate: 50 }    | from 0 to 1
            targets: [http://a], breaker: { failureRate: 0 }     | at least 0.01
            """)
    void refusesABadUpstream(String settings, String cause) throws Exception {
        assertThat(configs.problem(Configs.upstream(settings))).contains(cause);
    }
}
