package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jwt.JWTClaimsSet;
import dev.semel.server.promise.EndToEndFixture;
import dev.semel.server.promise.Issuer;
import dev.semel.server.testing.Backend;
import dev.semel.server.testing.Message;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SignInTest extends EndToEndFixture {
    private static final String RELEASE = "{\"keys\":[\"lost\"],\"reason\":\"never ran\"}";

    private Issuer issuer;
    private TestGateway gateway;

    @BeforeEach
    void startWithSignIn() throws Exception {
        issuer = new Issuer(newBackend());
        gateway = start(yaml("", "") + """
            admin:
              signIn:
                jwt: { jwks: "%s", issuer: "%s", audience: %s, claim: email }
                settle: { realm.roles: [payments] }
                read: { groups: [support, sales] }
            """.formatted(issuer.jwks(), Issuer.NAME, Issuer.AUDIENCE));
        loseResponses();
        gateway.order("lost");
    }

    private static JWTClaimsSet.Builder settler(String email) {
        return Issuer.claims("4711")
                .claim("email", email)
                .claim("realm", Map.of("roles", List.of("staff", "payments")));
    }

    private String status(String... headers) throws IOException {
        Message response = gateway.admin("GET", "/status", "", headers);
        return response.status() == 200
                ? response.json().path("operator").asText() + " "
                        + response.json().path("role").asText()
                : response.summary();
    }

    @Test
    void theHistoryHasTheNameAndOtherSitesCannotActForIt() throws Exception {
        String zoe = issuer.sign(settler("zoë@example.com"));
        for (String[] forged : List.of(
                new String[] {zoe},
                new String[] {zoe, "Content-Type: text/plain; application/json"},
                new String[] {zoe, "Content-Type: application/x-www-form-urlencoded"},
                new String[] {zoe, JSON, "Sec-Fetch-Site: same-site"},
                new String[] {zoe, JSON, "Sec-Fetch-Site: cross-site"})) {
            assertThat(gateway.admin("POST", "/keys/release", RELEASE, forged).summary())
                    .isEqualTo("403 forbidden");
        }
        assertThat(gateway.admin("POST", "/keys/release", RELEASE, zoe, JSON, "Sec-Fetch-Site: same-origin")
                        .json()
                        .path("changed")
                        .asInt())
                .isOne();
        assertThat(gateway.admin("GET", "/history", "", zoe)
                        .json()
                        .at("/events/0/operator")
                        .asText())
                .isEqualTo("zoë@example.com");
    }

    @Test
    void onlyAValidTokenWithARoleGetsIn() throws Exception {
        String reader =
                issuer.sign(Issuer.claims("1").claim("email", "bo@example.com").claim("groups", "sales"));
        assertThat(status(reader)).isEqualTo("bo@example.com read");
        assertThat(gateway.admin("POST", "/keys/release", RELEASE, reader, JSON).summary())
                .isEqualTo("403 forbidden");
        assertThat(status(issuer.sign(settler("probe")))).isEqualTo("jwt:probe settle");
        assertThat(status(AdminFixture.BEARER)).isEqualTo("admin settle");
        assertThat(status()).isEqualTo("401 unauthorized");

        assertThat(status(issuer.sign(Issuer.claims("2").claim("email", "guest@example.com"))))
                .isEqualTo("403 forbidden");
        assertThat(status(issuer.sign(settler("ada@example.com").claim("email_verified", false))))
                .isEqualTo("403 forbidden");
        for (String invalid : List.of(
                issuer.forge("ada"),
                issuer.sign(settler("ada@example.com").audience("another app")),
                issuer.sign(settler("ada@example.com")
                        .expirationTime(Date.from(Instant.now().minusSeconds(60)))),
                issuer.sign(settler(null)))) {
            assertThat(status(invalid)).isEqualTo("401 sign_in_invalid");
        }
    }

    @Test
    void aReloadChangesTheHeaderAndRevokesARoleAtOnce() throws Exception {
        String ada = issuer.sign(settler("ada@example.com"));
        assertThat(status(ada)).isEqualTo("ada@example.com settle");
        Files.writeString(
                gateway.file(),
                Files.readString(gateway.file())
                        .replaceFirst("settle: .*", "header: X-Assertion")
                        .replaceFirst("read: .*", "read: any"));
        gateway.gateway().reload(gateway.source().load());

        assertThat(status(ada)).isEqualTo("401 unauthorized");
        assertThat(status(ada.replace("Authorization: Bearer", "X-Assertion:"))).isEqualTo("ada@example.com read");
    }

    @Test
    void behindAProxyTheConsoleAsksForNoToken() throws Exception {
        String ada = issuer.sign(settler("ada@example.com"));
        Backend proxy = newBackend();
        proxy.onRequest(call -> {
            Message response = gateway.admin("GET", call.request().startLine().split(" ", 3)[1], "", ada);
            call.reply(response.status(), response.text(), "Content-Type: " + response.header("Content-Type"));
        });
        Browser browser = Browser.shared();
        browser.open(proxy.url());
        browser.awaitText("#identity", "ada@example.com (settle)");
        assertThat(browser.text("#sign-out")).isEmpty();
        browser.open("about:blank");
    }

    @Test
    void signInWithoutAnyRoleIsRefusedWithAdvice() throws Exception {
        Files.writeString(gateway.file(), Files.readString(gateway.file()).replaceAll(" +(settle|read): .*\n", ""));
        assertThatThrownBy(() -> gateway.source().load()).hasMessageContaining("nobody could sign in");
    }
}
