package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import dev.semel.server.testing.Ports;
import dev.semel.server.testing.TestGateway;
import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The console shows the whole service. The embedded store serves one process at a time, so there the others are predecessors. */
class ServiceConsoleTest extends BrowserFixture {
    private static final String MONEY = "capture: { amount: \"json:/amount\", currency: \"header:X-Currency\" }";

    @BeforeEach
    void replyAsAsked() {
        backend.onRequest(call -> call.reply(call.request().headers().getInt("X-Status", 201), ""));
    }

    @Test
    void anIdleGatewayShowsThatAnotherFailedAndWasKilled() throws Exception {
        KillableGateway failing = closing(new KillableGateway(folder, store(), yaml("", "")));
        for (int i = 0; i < 20; i++) {
            failing.order("key" + i, "X-Status: " + (i % 2 == 0 ? 500 : 201));
        }
        Await.until(
                "it has published its failures",
                () -> stored().values().stream()
                        .anyMatch(report ->
                                published(report, "backend_error") == 10 && published(report, "executed") == 10));
        failing.kill();

        signIn(start("", ""));
        browser.awaitText("#failing", "50%");
        browser.awaitText("#liveness", "Requests failing");
        browser.awaitText("#notices", kind == Kind.EMBEDDED ? "died" : "has been silent");
        assertThat(browser.text("#notices")).contains("The service is failing", "10 of 20 requests failed");
        assertThat(browser.text("#gateways tbody tr:last-child")).contains("last seen", "20 requests, 50% failed");
        assertThat(browser.text("#gateways tbody tr:first-child")).contains("this one", "0 requests");
    }

    @Test
    void trafficSavingsAndSettingsAreThoseOfAllGateways() throws Exception {
        TestGateway first = start("", MONEY + ", ttl: 2h");
        for (int i = 0; i < 3; i++) {
            first.order("euros", "X-Currency: eur");
            first.order("declined", "X-Currency: eur", "X-Status: 402");
        }
        if (kind == Kind.EMBEDDED) {
            first.close();
        }
        TestGateway second = start("", MONEY);
        second.order("euros", "X-Currency: eur");
        second.order("yen", "X-Currency: JPY");
        second.order("yen", "X-Currency: JPY");
        Await.until(
                "all are in the store",
                () -> second.admin("GET", "/savings", "", AdminFixture.BEARER)
                                .json()
                                .at("/totals/0/stopped")
                                .asInt()
                        == 6);

        signIn(second);
        browser.awaitText("#savings", "all 6 stopped 300 EUR + 100 JPY");
        browser.awaitText("#legend", "Executed 3 Replayed 6");
        browser.awaitText("#gateways tbody tr:last-child", kind == Kind.EMBEDDED ? "stopped" : "differs");
        assertThat(browser.text("#store-state-note").contains("% of its room")).isEqualTo(kind == Kind.EMBEDDED);

        // The table is redrawn between the press and the release.
        browser.holdMouse("#gateways tbody tr:last-child button");
        second.order("more", "X-Currency: eur");
        browser.awaitText("#legend", "Executed 4");
        browser.releaseMouse();
        browser.awaitText("#gateway-settings tbody tr:first-child", "routes[all].idempotency.ttl 2h");
        assertThat(browser.text("#gateway-settings"))
                .contains("admin.token (hidden)")
                .doesNotContain(TestGateway.ADMIN_TOKEN);
        assertThat(stored().values()).noneMatch(value -> value.contains(TestGateway.ADMIN_TOKEN));
        browser.click("#gateway-details footer button");

        first.close();
        browser.awaitText("#gateways tbody tr:last-child", "stopped");
        browser.awaitText("#liveness", "Ready");
    }

    @Test
    void aReplayedErrorIsAReplayAndADeadUpstreamIsAnOutage() throws Exception {
        TestGateway gateway = start("retry: { attempts: 1 }", "");
        for (int i = 0; i < 11; i++) {
            assertThat(gateway.order("failed", "X-Status: 500").status()).isEqualTo(500);
        }
        signIn(gateway);
        browser.awaitText("#legend", "Replayed 10");
        assertThat(browser.text("#legend")).contains("Backend errors 1 ");

        Files.writeString(
                gateway.file(),
                yaml("retry: { attempts: 1 }", "").replace(backend.url(), "http://127.0.0.1:" + Ports.free()));
        gateway.gateway().reload(gateway.source().load());
        for (int i = 0; i < 19; i++) {
            assertThat(gateway.order("key" + i).summary()).isEqualTo("502 upstream_unreachable");
        }
        browser.awaitText("#legend", "Refused 0 Could not be sent 19");
        assertThat(browser.text("#upstreams")).contains("unreachable").doesNotContain("closed");
        assertThat(browser.text("#notices")).contains("Every target of upstream shop is down");
    }

    /** The count of an outcome in a report as it is stored. */
    private static int published(String report, String outcome) {
        Matcher row = Pattern.compile("\\[\"traffic\",\"" + outcome + "\",\"\\d+\",\"([\\d ]+)\"")
                .matcher(report);
        return row.find()
                ? Stream.of(row.group(1).split(" ")).mapToInt(Integer::parseInt).sum()
                : 0;
    }
}
