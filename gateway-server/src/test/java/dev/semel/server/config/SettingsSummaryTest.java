package dev.semel.server.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsSummaryTest {
    private static final String SECRETS = """
        admin:
          token: SECRET1
          operators: { name: { token: SECRET2, role: read } }
          signIn: { jwt: { secret: SECRET3-that-is-long-enough-for-hs256 }, read: any }
        store: { url: "redis://user:SECRET4@localhost", secrets: [SECRET5-that-is-long-enough-for-a-store] }
        upstreams:
          shop: { targets: ["http://localhost:1"], healthCheck: { path: "/?token=SECRET6" } }
          chat: { targets: ["https://localhost:2/hooks/SECRET7"], outbound: true }
        routes:
          - name: pay
            match: { path: /pay }
            upstream: shop
            idempotency:
              ttl: 2h
              when: { "header:host": SECRET8 }
              caller: { introspect: { url: "https://localhost/?k=SECRET9", clientId: semel, clientSecret: SECRET10 } }
              onUnknown: { probe: { path: "/find?key=SECRET11", background: { headers: { name: SECRET12 } } } }
          - upstream: chat
        """;

    @TempDir
    Path folder;

    private SettingsSummary of(String yaml) throws Exception {
        return new Configs(folder).load(yaml).summary();
    }

    @Test
    void noSecretIsShownOrCountsInTheDigest() throws Exception {
        SettingsSummary summary = of(SECRETS);
        assertThat(summary.rows())
                .contains(
                        List.of("routes[pay].idempotency.ttl", "2h"),
                        List.of("routes[pay].match.path", "/pay"),
                        List.of("upstreams.shop.targets[0]", "http://localhost:1"),
                        List.of("admin.token", "(hidden)"));
        assertThat(summary.toString()).doesNotContain("SECRET");
        assertThat(of(SECRETS.replace("SECRET", "ANOTHER"))).isEqualTo(summary);
    }

    @Test
    void theDigestFollowsTheSettingsButNotAGatewaysOwnAddress() throws Exception {
        String digest = of(SECRETS).digest();
        assertThat(of("listen: 127.0.0.1:81\n" + SECRETS).digest()).isEqualTo(digest);
        assertThat(of(SECRETS.replace("2h", "3h")).digest()).isNotEqualTo(digest);
    }
}
