package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import dev.semel.server.testing.Ports;
import dev.semel.server.testing.RedisServer;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The console in Chromium, as an operator meets it during an incident. One browser and one Redis serve all tests. */
class ConsoleTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String ESCAPE = "\uE00C";
    private static final String ENTER = "\uE007";

    private static Browser browser;
    private static RedisServer redis;

    @TempDir
    Path folder;

    private AdminFixture shop;

    @BeforeAll
    static void startBrowser() throws IOException {
        redis = RedisServer.start("appendonly yes");
        browser = Browser.shared();
    }

    @AfterAll
    static void stopRedis() {
        redis.close();
    }

    @BeforeEach
    void startGateway() throws Exception {
        redis.call("FLUSHALL");
        shop = new AdminFixture(folder, redis.url());
        browser.resize(1280, 1400);
    }

    @AfterEach
    void noScriptFailed() throws IOException {
        browser.open("about:blank");
        shop.close();
        assertThat(browser.complaints()).allMatch(line -> line.contains("Failed to load resource"));
    }

    private void signIn(String token) throws IOException {
        browser.open("http://" + shop.adminAddress() + "/");
        browser.type("#token", token + ENTER);
    }

    private void signIn() throws IOException {
        signIn(TestGateway.ADMIN_TOKEN);
        browser.awaitText("#identity", "admin (settle)");
    }

    @Test
    void anOperatorSettlesKeysAndTheHistorySaysWho() throws Exception {
        shop.unknown(MARKUP, "a", "b");
        shop.unknownAt("/refunds/<b>1</b>", "refund");
        shop.unknownNote("left\\u202eright");
        signIn("wrong");
        browser.awaitText("#sign-in-error", "does not accept");
        signIn(AdminFixture.SETTLER_TOKEN);
        browser.awaitText("#unknown", MARKUP);
        browser.awaitText("#unknown", "left\\u202eright");
        assertThat(browser.count("#unknown img, #unknown b")).isZero();

        browser.click("#route option[value=orders]");
        browser.awaitText("#selection", "0 of 3");
        browser.click("#unknown thead input");
        browser.click("#release-selected");
        browser.awaitText("#settle-report", "would release: 3 keys");
        browser.click("#confirm");
        assertThat(browser.count("#reason:invalid")).isOne();
        shop.post("/keys/complete", "{'keys':['b'],'reason':'a colleague','answer':{'status':200}}");
        browser.type("#reason", "never ran" + ENTER);
        browser.awaitText("#settle-report", "released: 2 keys");
        browser.awaitText("#settle-report", "needs force: 1 key");
        browser.click("#dismiss");

        browser.awaitText("#history", "never ran");
        assertThat(browser.text("#history")).contains("alice", "a colleague", MARKUP);
        assertThat(shop.list("state=unknown")).hasSize(2);
        browser.click("#sign-out");
        signIn(AdminFixture.READER_TOKEN);
        browser.awaitText("#unknown", "refund");
        assertThat(browser.text("#console")).doesNotContain("Release", "Complete");
    }

    @Test
    void findsAKeyThatIsPastedWithQuotesOrEndsInASpace() throws Exception {
        shop.completed("done");
        shop.unknownNote("spaced ");
        signIn();
        for (String typed : List.of("\"done\"", "spaced ", " done ")) {
            browser.type("#key", typed + ENTER);
            browser.awaitText("#found", typed.contains("done") ? "completed 201" : "spaced");
        }
    }

    @Test
    void failedResponsesAreNotShownAsExecuted() throws Exception {
        shop.backend.onRequest(call -> call.reply(call.request().headers().getInt("X-Status"), ""));
        int[] statuses = {201, 502, 201, 500, 201, 502, 500, 500, 502, 500};
        for (int i = 0; i < statuses.length; i++) {
            shop.gateway.order("key" + i, "X-Status: " + statuses[i]);
        }
        signIn();
        browser.awaitText("#failing", "70%");
        browser.awaitText("#liveness", "Requests failing");
        browser.awaitText("#legend", "Executed 3");
        assertThat(browser.text("#legend")).contains("Backend errors 4", "May have run 3");
        assertThat(shop.gateway.metric("semel_requests_total", "outcome=\"executed\"", "status=\"5xx\""))
                .isEqualTo(7);
    }

    @Test
    void theListFollowsTheStoreAndKeepsItsSelection() throws Exception {
        signIn();
        browser.awaitText("#list-note", "No key is unknown.");
        shop.unknown("mine", "theirs");
        browser.awaitText("#selection", "0 of 2");
        browser.click("[aria-label='Select mine']");
        shop.post("/keys/release", "{'keys':['theirs'],'reason':'a colleague'}");
        browser.awaitText("#selection", "1 of 1");
    }

    @Test
    void aStoreOutageIsShownAndLosesNoText() throws Exception {
        shop.unknown("lost");
        signIn();
        browser.click("#unknown button.complete");
        browser.awaitText("#settle-report", "would complete");
        browser.type("#body", "{\"id\":7");
        browser.type("#reason", "it ran" + ENTER);
        browser.awaitText("#settle-error", "not valid JSON");
        assertThat(shop.list("state=unknown")).hasSize(1);

        browser.type("#body", "{\"id\":7}");
        redis.kill();
        try {
            browser.click("#confirm");
            browser.awaitText("#settle-error", "The store is not available");
            browser.awaitText("#store-state", "Down");
            assertThat(browser.text("#store-state-note")).contains("new keys are refused");
            assertThat(browser.text("#liveness")).isEqualTo("Store down");
            browser.run("document.getElementById('refresh').click()"); // It is behind the dialog.
            browser.awaitText("#list-note", "The store is not available");
        } finally {
            redis.restart();
        }
        browser.awaitText("#unknown", "lost");
        assertThat(browser.text("#list-note")).isEmpty();
        browser.click("#confirm");
        browser.awaitText("#settle-report", "completed: 1 key");
        assertThat(shop.gateway.order("lost").text()).isEqualTo("{\"id\":7}");
    }

    @Test
    void nothingCanBeConfirmedWithoutItsDryRun() throws Exception {
        shop.unknown("lost");
        signIn();
        browser.awaitText("#unknown", "lost");
        shop.gateway.close();
        browser.click("#unknown button.release");
        browser.awaitText("#settle-error", "did not respond");
        assertThat(browser.count("#confirm:disabled")).isOne();
    }

    @Test
    void aStoreInsideItsHeadroomRefusesNewKeys() throws Exception {
        redis.call("CONFIG", "SET", "maxmemory", Long.parseLong(redis.info("used_memory")) * 115 / 100);
        try {
            signIn();
            browser.awaitText("#store-state-note", "new keys are refused");
            assertThat(browser.text("#liveness")).isEqualTo("Store full");
        } finally {
            redis.call("CONFIG", "SET", "maxmemory", 0);
        }
    }

    @Test
    void selectAllTakesAWholeRouteOfThousands() throws Exception {
        shop.manyUnknown("/orders", "order", 1500);
        shop.manyUnknown("/refunds/1", "refund", 1499);
        shop.unknownNote("the last");
        signIn();
        browser.awaitText("#route", "notes (1)");
        browser.click("#route option[value=refunds]");
        browser.awaitText("#page-range", "1 to 100 of 1,499 keys");
        browser.click("#next-page");
        browser.awaitText("#page-range", "101 to 200");
        browser.click("#unknown thead input");
        browser.awaitText("#selection", "1,499 of 1,499");
        browser.click("#release-selected");
        browser.awaitText("#settle-report", "would release: 1,499 keys");
        browser.type("#reason", "the refunds database was down" + ENTER);
        browser.awaitText("#settle-report", "released: 1,499 keys");
        assertThat(shop.list("state=unknown&route=refunds")).isEmpty();
        assertThat(shop.get("/keys/count?state=unknown").json().path("count").asInt())
                .isEqualTo(1501);
    }

    @Test
    void failingTargetsComeFirst() throws Exception {
        shop.gateway.close();
        try (TestGateway gateway = new TestGateway(folder, null, """
            x-alive: &alive { targets: ["%s"] }
            upstreams:
              a: *alive
              b: *alive
              c: *alive
              dead: { targets: ["http://127.0.0.1:%d"], healthCheck: { path: /, interval: 50ms, failures: 1 } }
            routes: [{ upstream: a }]
            """.formatted(shop.backend.url(), Ports.free()))) {
            browser.open("http://127.0.0.1:" + gateway.gateway().adminAddress().getPort());
            browser.type("#token", TestGateway.ADMIN_TOKEN + ENTER);
            browser.awaitText(".upstream:first-child", "unhealthy");
            assertThat(browser.text(".upstream:first-child h3")).isEqualTo("dead");
        }
    }

    @Test
    void rowsCanBeToldApartAndFitAPhone() throws Exception {
        String prefix = "k".repeat(200);
        shop.unknown(prefix + "-one", prefix + "-two");
        for (String caller : List.of("alice", "bob")) {
            shop.gateway.send(
                    "POST",
                    "/orders",
                    caller,
                    "Idempotency-Key: shared",
                    "X-Trace-Doubt: 1",
                    "Authorization: " + caller);
        }
        signIn();
        browser.awaitText("#selection", "0 of 4");
        assertThat(
                        browser.run(
                                "return [...document.querySelectorAll('#unknown tbody tr')].map(row => row.cells[1].innerText + row.cells[2].innerText)"))
                .hasSize(4)
                .doesNotHaveDuplicates();

        browser.resize(390, 800);
        assertThat(browser.run("""
            return [...document.querySelectorAll('#unknown :is(button, code)')]
              .map(part => part.getBoundingClientRect().right).filter(right => right > 390)""")).isEmpty();
        assertThat(browser.run("return document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(390);
    }

    @Test
    void oneEscapeClosesADialogAndTheFocusReturns() throws Exception {
        shop.unknown("lost");
        signIn();
        browser.press("#unknown button.release", ENTER);
        browser.awaitText("#settle-report", "would release");
        shop.unknown("redraws the table");
        browser.awaitText("#selection", "0 of 2");
        browser.press("#reason", ESCAPE);
        Await.until("the focus is back", () -> browser.count("[aria-label='Release lost']:focus") == 1);
        assertThat(browser.count("dialog[open]")).isZero();
    }

    @Test
    void showsWhatWasCapturedAndWhatWasObserved() throws Exception {
        shop.unknownAt("/orders?customer=c7", "lost", "X-Request-Id: req-7");
        for (String body : List.of("{\"ts\":1}", "{\"ts\":2}")) {
            shop.gateway.send("POST", "/observed", body, "Idempotency-Key: k");
            Await.until(
                    "the request is counted",
                    () -> shop.get("/observe").text().contains(body.contains("1") ? "executed" : "json:/ts"));
        }
        signIn();
        browser.awaitText("#observe", "1 json:/ts");
        browser.click("#look-up-by option[value=captured]");
        browser.type("#key", "c7" + ENTER);
        browser.awaitText("#found", "unclear response");
        browser.click("#found button.key");
        assertThat(browser.text("#details")).contains("captured customer c7", "requestId req-7", "expiresAt 20");
    }

    @Test
    void takesASettleFile() throws Exception {
        shop.unknown("ran", "never");
        Path file = Files.writeString(
                folder.resolve("rows.csv"),
                "\uFEFFKey;Action;Status;Body\r\nran;complete;201;order 7\r\nnever;release;;\r\n");
        signIn();
        browser.press("#file", file.toString());
        browser.awaitText("#settle-title", "Settle 2 keys");
        browser.type("#reason", "from the orders table" + ENTER);
        browser.awaitText("#settle-report", "released: 1 key");
        assertThat(shop.gateway.order("ran").text()).isEqualTo("order 7");
    }
}
