package dev.semel.server.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import dev.semel.core.http.PathPattern;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.IdempotencyPolicy.Caller;
import dev.semel.core.policy.IdempotencyPolicy.Comparison;
import dev.semel.core.policy.IdempotencyPolicy.OnUnknown;
import dev.semel.core.policy.ProbePolicy;
import dev.semel.core.policy.ResponseRule;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.Verification;
import dev.semel.core.protocol.Verdict;
import dev.semel.core.select.Selector;
import dev.semel.core.select.Template;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteReaderTest extends ConfigFixture {
    private static List<Selector> selectors(String... texts) {
        return Stream.of(texts).map(Selector::parse).toList();
    }

    private static String routes(String... matches) {
        return Configs.UPSTREAM + "routes:\n"
                + Stream.of(matches)
                        .map(match -> "  - { upstream: app, match: { " + match + " } }\n")
                        .collect(Collectors.joining());
    }

    @Test
    void readsEverySetting() throws Exception {
        Config config = configs.load(Configs.UPSTREAM + """
                routes:
                  - name: pay
                    match: { host: "*.Example.com", path: "/orders/{id}", methods: [post, PURGE] }
                    upstream: app
                    scope: payments
                    timeout: 1s
                    settleTimeout: 2s
                    maxRequestBody: 3
                    maxResponseBody: 4
                    cors: { origins: ["HTTPS://Shop.example.com:443/", "http://[::1]:3000"], credentials: true }
                    idempotency:
                      mode: Observe
                      key: [path:id, header:X-Shop]
                      required: true
                      ttl: 5s
                      holdUnknown: 6s
                      capture: { order: path:id }
                      wait: 0
                      caller: cookie:sid
                      fingerprint: { only: json:/amount }
                      retryReleased: false
                      onUnknown: { probe: { path: "/orders/{path:id}?full=1" } }
                      onStoreDown: pass
                      lock: "order:{path:id}"
                """);
        IdempotencyPolicy.Builder expected = new IdempotencyPolicy.Builder();
        expected.mode = IdempotencyPolicy.Mode.OBSERVE;
        expected.key = new IdempotencyPolicy.KeySource.Selected(
                List.of(selectors("path:id", "header:x-shop")), IdempotencyPolicy.KeyScope.ENDPOINT);
        expected.required = true;
        expected.ttl = Duration.ofSeconds(5);
        expected.holdUnknown = Duration.ofSeconds(6);
        expected.maxWait = Duration.ZERO;
        expected.lockWait = Duration.ZERO;
        expected.scope = "payments";
        expected.caller = new Caller.Selected(selectors("cookie:sid"));
        expected.fingerprint = new Comparison.Only(selectors("json:/amount"));
        expected.onUnknown = new OnUnknown.Probe(
                ProbePolicy.byStatus(Template.parse("/orders/{path:id}?full=1"), Duration.ofSeconds(2)));
        expected.onStoreDown = IdempotencyPolicy.OnStoreDown.PASS;
        expected.lock = Template.parse("order:{path:id}");
        expected.retryReleased = false;
        expected.capture = Map.of("order", Selector.parse("path:id"));
        IdempotencyPolicy idempotency = expected.build();
        assertThat(config.routes())
                .containsExactly(new RoutePolicy(
                        "pay",
                        new RoutePolicy.Match(
                                "*.example.com", PathPattern.parse("/orders/{id}"), Set.of("POST", "PURGE")),
                        "app",
                        Duration.ofSeconds(1),
                        Duration.ofSeconds(2),
                        3,
                        4,
                        idempotency,
                        new RoutePolicy.Cors(Set.of("https://shop.example.com", "http://[::1]:3000"), true),
                        null,
                        false));
    }

    @Test
    void readsTheOtherFormsOfGuard() throws Exception {
        assertThat(configs.load(Configs.route("idempotency: false"))
                        .routes()
                        .get(0)
                        .idempotency())
                .isNull();
        assertThat(configs.idempotency("key: fingerprint").ttl()).hasSeconds(10);
        assertThat(configs.idempotency("key: { anyOf: [header:A, [cookie:b, header:C]] }")
                        .key())
                .isEqualTo(new IdempotencyPolicy.KeySource.Selected(
                        List.of(selectors("header:a"), selectors("cookie:b", "header:c")),
                        IdempotencyPolicy.KeyScope.EVERYWHERE));
        assertThat(configs.idempotency("onUnknown: retry").onUnknown()).isEqualTo(new OnUnknown.Retry());
        assertThat(configs.idempotency("issued: true").issued()).isTrue();
        Path keys = configs.write("keys.json", new JWKSet(new ECKeyGenerator(Curve.P_256).generate()).toString());
        assertThat(configs.idempotency("caller: { jwt: { jwks: keys.json, issuer: i, audience: a } }")
                        .caller())
                .isEqualTo(jwt(keys.toUri(), "sub"));
        assertThat(configs.idempotency(
                                "caller: { jwt: { jwks: http://auth_api/keys, issuer: i, audience: a, claim: c } }")
                        .caller())
                .isEqualTo(jwt(URI.create("http://auth_api/keys"), "c"));
    }

    private static Caller jwt(URI jwks, String claim) {
        return new Caller.Verified(
                new Verification.Jwt(jwks, null, null, List.of("i"), List.of("a"), "aud", List.of(claim)));
    }

    @ParameterizedTest
    @CsvSource({"Orders_API., orders_api", "::1, [::1]", "[::1], [::1]"})
    void aHostIsKeptAsRequestsNameIt(String written, String kept) throws Exception {
        assertThat(configs.load(routes("host: \"" + written + "\""))
                        .routes()
                        .get(0)
                        .match()
                        .host())
                .isEqualTo(kept);
    }

    @Test
    void readsResponseRules() throws Exception {
        ResponseRule rule = configs.idempotency("""
                responses: [{ then: store, respondWith: { status: 200, headers: { X-Dup: 1 }, body: done },
                  when: { status: [5xx, 409], header: [Retry-After, "X-A: b: c", { X-B: 1 }], bodyEquals: "", bodyContains: x,
                          json: { /code: 5.0 }, xml: { /a/b: true } } }]""").responses().get(0);
        assertThat(rule.when().status().codes()).hasSize(101).contains(409, 500, 599);
        assertThat(rule)
                .isEqualTo(new ResponseRule(
                        new ResponseRule.When(
                                rule.when().status(),
                                Map.of(
                                        "retry-after",
                                        Optional.empty(),
                                        "x-a",
                                        Optional.of("b: c"),
                                        "x-b",
                                        Optional.of("1")),
                                "",
                                "x",
                                Map.of(Selector.parse("json:/code"), "5.0", Selector.parse("xml:/a/b"), "true")),
                        Verdict.STORE,
                        new ResponseRule.RespondWith(200, Map.of("X-Dup", "1"), "done")));
    }

    @Test
    void defaultNamesComeFromTheMatchAndAreBoundedAndDistinct() throws Exception {
        List<String> names = configs
                .load(routes(
                        "path: \"/orders/{id}/pay\", methods: [PUT, POST]",
                        "path: /a/**",
                        "path: /",
                        "path: /a/b",
                        "path: /a-b",
                        "path: /" + "x".repeat(200),
                        ""))
                .routes()
                .stream()
                .map(RoutePolicy::name)
                .toList();
        assertThat(names)
                .startsWith("post-put-orders-id-pay", "a-all", "root", "a-b")
                .endsWith("default")
                .doesNotHaveDuplicates()
                .allMatch(name -> name.length() <= 64);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            match: { path: /orders/:id }                   | is written {name}
            match: { path: orders }                        | must start with /
            match: { path: "/a, /b" }                      | one path
            match: { host: "a.com:443" }                   | no scheme, port or path
            match: { host: "api.*.com" }                   | can only start a host
            match: { methods: [PSOT] }                     | did you mean 'POST'?
            match: { methods: "POST, PUT" }                | write a list
            match: { methods: [] }                         | at least one entry
            name: a }, { upstream: app, name: a            | another route is named
            maxRequestBody: 2GiB                           | to 1GiB
            idempotency: stripe                            | true or false
            cors: { origins: ["*"], credentials: true }    | any site could
            cors: { origins: [shop.example.com] }          | a scheme and host
            """)
    void refusesABadRoute(String settings, String cause) throws Exception {
        assertThat(configs.problem(Configs.route(settings))).contains(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            key: Idempotency-Key                           | is not a selector
            key: [header: X]                               | no space after its colon
            key: "json:/a, json:/b"                        | as a list
            key: "json:/a,"                                | stray comma
            key: "json:/a\\u200B"                           | invisible character
            key: []                                        | at least one entry
            key: fingerpint                                | did you mean 'fingerprint'?
            key: path:id                                   | needs {id} in the route's path
            lock: "{path:id}"                              | needs {id} in the route's path
            key: { anyOf: [json:/a, [json:/a, json:/b]] }  | never used
            key: fingerprint, caller: none                 | strangers would share
            key: fingerprint, fingerprint: false           | share one key
            key: fingerprint, issued: true                 | carries no token
            key: [header:A, header:B], issued: true        | single selector
            caller: non                                    | did you mean 'none'?
            caller: { jwt: { jwks: https://a, issuer: i } } | audience: this setting is required
            caller: { jwt: { jwks: ftp://a, issuer: i, audience: a } } | http:// or https://
            fingerprint: { ignore: json:/a, only: json:/b } | not both
            retryWindow: 3d                                | ttl (1d) is shorter than the retryWindow (3d)
            retryWindow: 3d, ttl: 3x                       | not a duration
            preset: stripe, ttl: 1d                        | idempotency.ttl: the ttl (1d) is shorter
            ttl: 0                                         | more than 0
            onUnknown: probe                               | needs its path
            onUnknown: { probe: { path: http://a/b } }     | must start with /
            onUnknown: { probe: { path: /a, done: 4xx } }  | 404 cannot mean both
            responses: [{ then: release }]                 | when: this setting is required
            responses: [{ when: , then: release }]         | give a condition
            responses: [{ when: { status: "${S:-}" }, then: release }] | the condition is empty
            responses: [{ when: { json: {} }, then: release }]         | the condition is empty
            responses: [{ when: { status: 5000 }, then: release }]     | is not a status
            responses: [{ when: { json: { code: 1 } }, then: store }]  | a JSON pointer
            responses: [{ when: {}, then: store, respondWith: { status: 204, body: x } }] | cannot have a body
            responses: [{ when: {}, then: store, respondWith: { status: 200, headers: { Content-length: 1 } } }] | frames the response
            responses: [{ when: {}, then: store, respondWith: { status: 200, headers: { A: "b\\r\\nC: d" } } }] | one line
            responses: [{ when: {}, then: store, respondWith: { status: 200, headers: { A B: c } } }] | header's name
            """)
    void refusesAGuardThatWouldBeWeakerThanItLooks(String settings, String cause) throws Exception {
        assertThat(configs.problem(Configs.guard(settings))).contains(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            }, { upstream: app, match: { path: /pay }                                  | route is never used
            match: { methods: GET }, idempotency: { required: true }                   | the route does not match
            settleTimeout: 1s, timeout: 2s                                             | shorter than timeout
            idempotency: { responses: { when: { status: 2xx }, then: release } }       | after a success
            idempotency: { responses: [{ when: {}, then: store }, { when: { status: 500 }, then: release }] } | rule is never used
            idempotency: { onUnknown: { probe: { path: /status } } }                   | the same address
            idempotency: { onUnknown: { probe: { path: "/{json:/a}", notDone: 5xx } } } | the probe failed
            """)
    void loadsButWarns(String settings, String concern) throws Exception {
        assertThat(configs.source(Configs.route(settings)).check().warnings())
                .singleElement()
                .asString()
                .contains("warning: ", concern);
    }

    @Test
    void aRouteIsShadowedOnlyWhenEarlierOnesTakeAllOfIt() throws Exception {
        assertThat(configs.source(routes("path: /a", "path: /a/*", "path: /a/**", "methods: POST", "host: a.com", ""))
                        .check()
                        .warnings())
                .isEmpty();
        assertThat(configs.source(routes("path: /a", "path: /a/*/**", "path: /a/**", "host: \"*.com\"", "host: a.com"))
                        .check()
                        .warnings())
                .satisfiesExactly(
                        line -> assertThat(line).contains("routes[2]"),
                        line -> assertThat(line).contains("routes[4]"));
    }
}
