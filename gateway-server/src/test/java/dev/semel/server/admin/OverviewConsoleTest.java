package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.promise.EndToEndFixture;
import dev.semel.server.testing.Ports;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the overview says of troubles that are alike on every store, or that only Redis can be made to have. */
class OverviewConsoleTest extends EndToEndFixture {
    private Browser browser;

    @Override
    protected String store() {
        return redis().url();
    }

    @AfterEach
    void noScriptFailed() throws IOException {
        browser.open("about:blank");
        assertThat(browser.complaints()).allMatch(line -> line.contains("Failed to load resource"));
    }

    private void signIn(TestGateway gateway) throws IOException {
        browser = Browser.shared();
        browser.resize(1280, 1400);
        browser.open("http://127.0.0.1:" + gateway.gateway().adminAddress().getPort() + "/");
        browser.type("#token", TestGateway.ADMIN_TOKEN + BrowserFixture.ENTER);
    }

    @Test
    void failedResponsesAreNotShownAsExecutedAndAStoppedGatewayGreysThePage() throws Exception {
        TestGateway gateway = start("", "");
        backend.onRequest(call -> call.reply(call.request().headers().getInt("X-Status"), ""));
        int[] statuses = {201, 502, 201, 500, 201, 502, 500, 500, 502, 500};
        for (int i = 0; i < statuses.length; i++) {
            gateway.order("key" + i, "X-Status: " + statuses[i]);
        }
        signIn(gateway);
        browser.awaitText("#failing", "70%");
        browser.awaitText("#legend", "Executed 3");
        assertThat(browser.text("#legend")).contains("Backend errors 4", "May have run 3");
        assertThat(gateway.metric("semel_requests_total", "outcome=\"executed\"", "status=\"5xx\""))
                .isEqualTo(7);

        gateway.close();
        browser.awaitText("#notices", "This gateway does not respond");
        assertThat(browser.text("#liveness")).isEqualTo("No response");
        assertThat(browser.count("#console.stale")).isOne();
    }

    @Test
    void aStoreThatRefusesOrIsDownSaysSoInPlainWordsWithoutAnyRequest() throws Exception {
        TestGateway gateway = start("", "");
        signIn(gateway);
        browser.awaitText("#liveness", "Ready");
        redis().call("CONFIG", "SET", "min-replicas-to-write", 1);
        browser.awaitText("#notices", "The store is refusing");
        assertThat(browser.text("#notices")).doesNotContain("NOREPLICAS");
        assertThat(gateway.order("refused").summary()).isEqualTo("503 store_unavailable");
        browser.awaitText("#notices", "Requests refused in the last hour because of the store: 1.");

        redis().kill();
        browser.awaitText("#store-state", "Down");
        assertThat(browser.text("#store-state-note")).contains("new keys are refused");
        assertThat(browser.text("#liveness")).isEqualTo("Store down");
        redis().restart();
    }

    @Test
    void aStoreInsideItsHeadroomRefusesNewKeys() throws Exception {
        redis().call("CONFIG", "SET", "maxmemory", Long.parseLong(redis().info("used_memory")) * 120 / 100);
        signIn(start("", ""));
        browser.awaitText("#store-state", "Full");
        assertThat(browser.text("#store-state-note")).contains("new keys are refused");
        assertThat(browser.text("#liveness")).isEqualTo("Store full");
    }

    @Test
    void failingTargetsComeFirst() throws Exception {
        signIn(start("""
            x-alive: &alive { targets: ["%s"] }
            upstreams:
              a: *alive
              b: *alive
              dead: { targets: ["http://127.0.0.1:%d"], healthCheck: { path: /, interval: 50ms, failures: 1 } }
            routes: [{ upstream: a }]
            """.formatted(backend.url(), Ports.free())));
        browser.awaitText("#upstreams .upstream:first-child", "unhealthy");
        assertThat(browser.text("#upstreams .upstream:first-child")).startsWith("dead");
    }
}
