package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The console's history and its observe report. */
class ConsoleReportsTest extends BrowserFixture {
    @Test
    void theObserveReportSaysWhatToChangeAndTheHistoryIsPagedAndSearched() throws Exception {
        AdminFixture shop = openShop();
        shop.gateway.send("POST", "/observed", "{}");
        for (String body : List.of("{\"ts\":1}", "{\"ts\":2}")) {
            shop.gateway.send("POST", "/observed", body, "Idempotency-Key: k");
            Await.until(
                    "the request is counted",
                    () -> shop.get("/observe").text().contains(body.contains("1") ? "executed" : "json:/ts"));
        }
        shop.unknown("oldest");
        shop.post("/keys/release", "{'keys':['oldest'],'reason':'Ticket 88'}");
        shop.manyUnknown("/orders", "order", 120);
        shop.post("/keys/release", "{'state':'unknown','reason':'an outage'}");
        signIn(shop.gateway);
        browser.awaitText("#observe", "1 json:/ts: if it is harmless, put it in fingerprint.ignore");
        assertThat(browser.text("#observe"))
                .contains(
                        "This route guards nothing",
                        "1 passed: had no key, so even enforcing would not guard them",
                        "first make the changes below");

        browser.awaitText("#history-range", "1 to 100");
        assertThat(browser.text("#history")).doesNotContain("oldest");
        browser.click("#older");
        browser.awaitText("#history-range", "101 to 121");
        assertThat(browser.text("#history tbody tr:last-child")).contains("oldest");
        assertThat(browser.count("#older:disabled")).isOne();
        browser.type("#history-search", "ticket 88" + ENTER);
        Await.until("one entry is left", () -> browser.count("#history tbody tr") == 1);
        browser.reload();
        browser.awaitText("#history", "oldest");
    }
}
