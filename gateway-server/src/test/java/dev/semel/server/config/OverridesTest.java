package dev.semel.server.config;

import static dev.semel.server.config.Configs.MINIMAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.http.PathPattern;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.UpstreamPolicy;
import dev.semel.server.config.load.ConfigSource;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OverridesTest extends ConfigFixture {
    private ConfigSource withoutFile(Map<String, String> flags, Map<String, String> environment) {
        return new ConfigSource(flags, environment, configs.folder());
    }

    @Test
    void allInterfacesChangesOnlyTheDefaultAddresses() throws Exception {
        Config config = withoutFile(
                        Map.of("upstream", "http://app", "listen", "127.0.0.1:81"),
                        Map.of("SEMEL_ALL_INTERFACES", "true"))
                .load();
        assertThat(config.listeners().get(0).address()).hasToString("127.0.0.1:81");
        assertThat(config.admin().listen()).hasToString("0.0.0.0:9901");
    }

    @Test
    void anUpstreamAloneMakesAGuardedCatchAll() throws Exception {
        ConfigSource source = withoutFile(Map.of("upstream", "http://orders_api:9000/,https://[::1]"), Map.of());
        Config config = source.load();
        assertThat(source.file()).isEmpty();
        assertThat(config.upstreams().get("default").policy().targets())
                .containsExactly(
                        new UpstreamPolicy.Address(false, "orders_api", 9000),
                        new UpstreamPolicy.Address(true, "::1", 443));
        assertThat(config.routes()).singleElement().satisfies(route -> {
            assertThat(route.name()).isEqualTo("default");
            assertThat(route.upstream()).isEqualTo("default");
            assertThat(route.match()).isEqualTo(new RoutePolicy.Match(null, PathPattern.ANY, Set.of()));
            assertThat(route.idempotency().key()).isEqualTo(IdempotencyPolicy.DEFAULT_KEY);
        });
        assertThat(config.admin().tokenFile()).isEqualTo(configs.folder().resolve("semel-data/admin-token"));
    }

    @Test
    void flagsBeatVariablesWhichBeatTheFile() throws Exception {
        Config config = configs.source(
                        MINIMAL + "listen: a:1\nadmin: { listen: a:2 }\nstore: { namespace: file, timeout: 3s }\n",
                        Map.of("listen", "flag:1", "upstream", "http://flag"),
                        Map.of(
                                "SEMEL_LISTEN",
                                "env:1",
                                "SEMEL_NAMESPACE",
                                "env",
                                "SEMEL_ADMIN",
                                "",
                                "SEMEL_NO_ACCESS_LOG",
                                "1",
                                "SEMEL_ADMIN_TOKEN",
                                "token\n"))
                .load();
        assertThat(config.listeners()).containsExactly(new Config.Listener(new Config.Bind("flag", 1), null));
        assertThat(config.upstreams().get("app").policy().targets()).hasToString("[http://flag:80]");
        assertThat(config.store().namespace()).isEqualTo("env");
        assertThat(config.store().timeout()).hasSeconds(3);
        assertThat(config.admin().listen()).hasToString("a:2");
        assertThat(config.admin().token()).isEqualTo("token");
        assertThat(config.accessLog()).isFalse();
    }

    @Test
    void aProblemNamesItsFlagOrVariable() {
        assertThat(Configs.problems(
                        withoutFile(Map.of("upstream", "orders:9000", "store", ""), Map.of("SEMEL_NAMESPACE", "a b"))))
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line).isEqualTo("--upstream: the URL must start with http:// or https://"),
                        line -> assertThat(line).isEqualTo("--store: the value is empty"),
                        line -> assertThat(line).startsWith("SEMEL_NAMESPACE: 'a b' is not a name"));
        assertThat(Configs.problems(withoutFile(Map.of(), Map.of())))
                .singleElement()
                .asString()
                .contains("--upstream URL or --config FILE");
    }

    @Test
    void aFlagKeepsTlsAndRefusesToGuess() throws Exception {
        configs.write("pem", "");
        String tls = "{ address: a:1, tls: { certificate: pem, key: pem } }";
        Map<String, String> listen = Map.of("listen", "[::]:443");
        Config.Listener moved = configs.source(MINIMAL + "listen: [" + tls + "]", listen, Map.of())
                .load()
                .listeners()
                .get(0);
        assertThat(moved.address()).isEqualTo(new Config.Bind("::", 443));
        assertThat(moved.tls()).isNotNull();
        assertThat(Configs.problems(configs.source(MINIMAL + "listen: [a:2, " + tls + "]", listen, Map.of())))
                .singleElement()
                .asString()
                .contains("several listeners");
        String two = "upstreams: { a: { targets: http://a }, b: { targets: http://b } }\nroutes: [{ upstream: a }]";
        assertThat(Configs.problems(configs.source(two, Map.of("upstream", "http://c"), Map.of())))
                .singleElement()
                .asString()
                .contains("several upstreams");
    }

    @Test
    void aPathIsRelativeToWhereItWasWritten() throws Exception {
        Path folder = configs.folder();
        Map<String, String> environment = Map.of("SEMEL_CONFIG", "etc/semel.yaml");
        ConfigSource source = withoutFile(Map.of(), environment);
        assertThat(source.file()).contains(configs.write("etc/semel.yaml", MINIMAL));
        assertThat(source.load().store().location()).isEqualTo(new StoreConfig.Folder(folder.resolve("semel-data")));
        configs.write("etc/semel.yaml", MINIMAL + "store: { url: data }");
        assertThat(source.load().store().location()).isEqualTo(new StoreConfig.Folder(folder.resolve("etc/data")));
        assertThat(withoutFile(Map.of("store", "data"), environment)
                        .load()
                        .store()
                        .location())
                .isEqualTo(new StoreConfig.Folder(folder.resolve("data")));
    }

    @Test
    void kubernetesNeedsANamedStore() throws Exception {
        Map<String, String> pod = Map.of("KUBERNETES_SERVICE_HOST", "kubernetes");
        assertThat(Configs.problems(configs.source(MINIMAL + "store: { url: \"${URL:-}\" }", Map.of(), pod)))
                .singleElement()
                .asString()
                .contains("in Kubernetes the store must be named");
        assertThat(configs.source(MINIMAL, Map.of("store", "/data"), pod)
                        .load()
                        .store()
                        .location())
                .hasToString("/data");
    }

    @Test
    void withRedisTheTokenFileIsInTheUsersStateFolder() throws Exception {
        Map<String, String> flags = Map.of("upstream", "http://a", "store", "redis://r", "admin", "127.0.0.1:7");
        assertThat(withoutFile(flags, Map.of("HOME", "/h")).load().admin().tokenFile())
                .hasToString("/h/.local/state/semel/admin-token-7");
        assertThat(withoutFile(flags, Map.of("XDG_STATE_HOME", "/s"))
                        .load()
                        .admin()
                        .tokenFile())
                .hasToString("/s/semel/admin-token-7");
    }
}
