package dev.semel.server.config;

import static dev.semel.server.config.Configs.MINIMAL;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReloadCheckTest extends ConfigFixture {
    private static final String BY_ID = "idempotency: { key: json:/id }";

    private List<String> refusals(String running, String next) throws Exception {
        return ReloadCheck.refusals(configs.load(running), configs.load(next));
    }

    private static String routes(String... routes) {
        return Configs.route(String.join(" }, { upstream: app, ", routes));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            store: { namespace: other }   | store.namespace
            store: { url: redis://h }     | under store
            store: { timeout: 1s }        | under store
            listen: 127.0.0.1:1           | listen changed
            listen: { address: 127.0.0.1:8080, tls: { certificate: semel.yaml, key: semel.yaml } } | with TLS
            admin: { token: hunter2 }     | under admin
            """)
    void refusesWhatNeedsARestart(String change, String reason) throws Exception {
        assertThat(refusals(MINIMAL, MINIMAL + change))
                .first()
                .asString()
                .contains(reason, "restart")
                .doesNotContain("hunter2");
    }

    @Test
    void allowsRenamingAndTuning() throws Exception {
        String next = "upstreams: { other: { targets: http://b, timeout: 1s } }\n"
                + "routes: [{ name: b, upstream: other, idempotency: { key: json:/id, ttl: 9d, required: true } }]";
        assertThat(refusals(routes("name: a, " + BY_ID), next)).isEmpty();
    }

    @Test
    void aRenameHidesNoChange() throws Exception {
        assertThat(refusals(
                        routes("name: a, match: { path: /pay }"), routes("name: b, match: { path: /pay }, " + BY_ID)))
                .containsExactly(
                        "route 'b' changes the key of POST /pay (until now on route 'a'), which would forget live keys; that needs a restart");
        assertThat(refusals(MINIMAL, Configs.guard("caller: none")))
                .singleElement()
                .asString()
                .contains("changes the caller");
    }

    @Test
    void followsRequestsFromOneRouteToAnother() throws Exception {
        String pay = "match: { path: \"/caf\u00e9/*/pay\", host: \"*.a.com\" }, " + BY_ID;
        String rest = "match: { path: \"/*/7/**\" }";
        assertThat(refusals(routes(pay, rest), routes(rest)))
                .as("removed")
                .singleElement()
                .asString()
                .contains("POST *.a.com/caf%C3%A9/7/pay");
        assertThat(refusals(routes(rest), routes(pay, rest)))
                .as("added in front")
                .hasSize(1);
        assertThat(refusals(routes(pay, rest), routes(rest, pay)))
                .as("reordered")
                .hasSize(1);
        assertThat(refusals(routes(pay, rest), routes(pay, rest)))
                .as("unchanged")
                .isEmpty();
        assertThat(refusals(routes(rest), routes(rest, pay))).as("added behind").isEmpty();
    }

    @Test
    void looksPastARouteThatTakesOnlySomeLengths() throws Exception {
        assertThat(refusals(
                        routes("match: { path: /a/** }"),
                        routes("match: { path: /a }", "match: { path: /a/* }", BY_ID)))
                .singleElement()
                .asString()
                .contains("POST /a/*/*");
    }

    @Test
    void allowsAChangeWhereNoKeyCanBeLive() throws Exception {
        assertThat(refusals(routes("idempotency: false"), routes(BY_ID))).isEmpty();
        assertThat(refusals(Configs.guard("mode: observe"), routes(BY_ID))).isEmpty();
        assertThat(refusals(routes("match: { methods: GET }"), routes(BY_ID))).isEmpty();
        assertThat(refusals(routes("match: { host: a.com }"), routes("match: { host: b.com }, " + BY_ID)))
                .isEmpty();
    }

    @Test
    void seesAKeyChangeUnderTheSameWords() throws Exception {
        String byPath = ", idempotency: { key: path:id }";
        assertThat(refusals(
                        routes("match: { path: \"/{id}/*\" }" + byPath),
                        routes("match: { path: \"/*/{id}\" }" + byPath)))
                .hasSize(1);
        assertThat(refusals(
                        Configs.guard("key: fingerprint"),
                        Configs.guard("key: fingerprint, fingerprint: { ignore: form:t }")))
                .hasSize(1);
    }

    @Test
    void aJwtCallerMayMoveItsKeysButNotItsClaim() throws Exception {
        String jwt = Configs.guard("caller: { jwt: { jwks: https://a/keys, issuer: i, audience: a, claim: sub } }");
        assertThat(refusals(jwt, jwt.replace("https://a", "https://b"))).isEmpty();
        assertThat(refusals(jwt, jwt.replace("claim: sub", "claim: tenant"))).hasSize(1);
    }
}
