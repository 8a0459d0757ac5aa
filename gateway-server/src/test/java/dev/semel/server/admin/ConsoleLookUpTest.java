package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Backend;
import dev.semel.server.testing.Wire;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Looking up a key or a captured value in the console. */
class ConsoleLookUpTest extends BrowserFixture {
    @Test
    void findsPastedTextAndFollowsItsKey() throws Exception {
        AdminFixture shop = openShop();
        shop.completed("order 7");
        shop.unknownNote("spaced ");
        shop.unknownAt("/orders?customer=Ann+O%27Neil", "lost", "X-Request-Id: req-7");
        signIn(shop.gateway);
        for (String typed : List.of("“order\u00A07”", "spaced ", "\u00A0‘order 7’ ")) {
            browser.type("#key", typed + ENTER);
            browser.awaitText("#found", typed.contains("order") ? "completed 201" : "spaced");
        }

        shop.backend.onRequest(call -> {});
        int number = shop.backend.runs() + 1;
        try (Wire client = shop.gateway.begin("POST", "/orders", ORDER, "Idempotency-Key: busy")) {
            Backend.Call call = shop.backend.await(number);
            browser.type("#key", "busy" + ENTER);
            browser.awaitText("#found", "processing");
            call.reply(201, "");
            browser.awaitText("#found", "completed 201");
        }

        browser.click("#look-up-by option[value=captured]");
        browser.type("#key", "customer=“Ann\u00A0O’Neil”" + ENTER);
        browser.awaitText("#found", "unclear response");
        browser.reload();
        browser.click("#found button.key");
        assertThat(browser.text("#details"))
                .contains("captured customer Ann O'Neil", "requestId req-7", "expiresAt 20");
        browser.press("#details button", ENTER);
        shop.post("/keys/complete", "{'keys':['lost'],'reason':'a colleague','answer':{'status':200}}");
        browser.awaitText("#found", "completed 200");
    }

    @Test
    void saysWhyAKeyMayBeMissingAndOutlastsAnOutage() throws Exception {
        AdminFixture shop = openShop();
        shop.gateway.send("POST", "/observed", ORDER, "Idempotency-Key: watched");
        shop.completed("remembered");
        signIn(shop.gateway);
        browser.type("#key", "watched" + ENTER);
        browser.awaitText("#found-note", "on the route observed, in observe mode. That guards nothing");
        browser.type("#key", "forgotten" + ENTER);
        browser.awaitText("#found-note", "does not prove that a request never ran");
        assertThat(browser.text("#found-note")).doesNotContain("The store lost data");

        try (AutoCloseable outage = outage()) {
            browser.awaitText("#found-note", "The store is not available.");
        }
        browser.awaitText("#found-note", "No record matches.");

        // The embedded store has nothing restored to it: once its file has lost data, it refuses all new keys.
        if (kind != Kind.EMBEDDED) {
            loseData();
            browser.awaitText("#found-note", "The store lost data before 20");
            browser.type("#key", "remembered" + ENTER);
            browser.awaitText("#found", "remembered Written back after the store lost data");
        }
    }
}
