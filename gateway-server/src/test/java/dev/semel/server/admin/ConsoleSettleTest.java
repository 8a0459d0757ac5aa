package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Releasing and completing keys in the console's dialog. */
class ConsoleSettleTest extends BrowserFixture {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @Test
    void anOperatorSettlesKeysAndTheHistorySaysWho() throws Exception {
        AdminFixture shop = openShop();
        shop.unknown(MARKUP, "a", "b", "again");
        shop.unknownAt("/refunds/<b>1</b>", "refund");
        shop.unknownNote("left\\u202eright");
        enterToken(shop.gateway, "wrong");
        browser.awaitText("#sign-in-error", "does not accept");
        browser.type("#token", AdminFixture.SETTLER_TOKEN + ENTER);
        browser.awaitText("#unknown", MARKUP);
        browser.awaitText("#unknown", "left\\u202eright");
        assertThat(browser.count("#unknown img, #unknown b")).isZero();

        browser.click("#route option[value=orders]");
        browser.awaitText("#selection", "0 of 4");
        browser.click("#unknown thead input");
        browser.click("#release-selected");
        browser.awaitText("#settle-report", "would release: 4 keys");
        browser.click("#confirm");
        assertThat(browser.count("#reason:invalid")).isOne();
        shop.post("/keys/complete", "{'keys':['b'],'reason':'a colleague','answer':{'status':200}}");
        shop.post("/keys/release", "{'keys':['again'],'reason':'a colleague'}");
        shop.unknown("again");
        browser.type("#reason", "never ran" + ENTER);
        browser.awaitText("#settle-title", "2 released, 2 not changed, 0 in doubt");
        assertThat(browser.text("#settle-report")).contains("needs force: 1 key", "not in dry run: 1 key");
        browser.click("#dismiss");

        browser.awaitText("#history", "never ran");
        assertThat(browser.text("#history")).contains("alice", "a colleague", MARKUP);
        assertThat(shop.list("state=unknown&route=orders")).containsExactly("again unknown");
        browser.click("#sign-out");
        enterToken(shop.gateway, AdminFixture.READER_TOKEN);
        browser.awaitText("#unknown", "unclear response");
        assertThat(browser.text("#console")).doesNotContain("Release", "Complete");
    }

    @Test
    void aSlowResultLeavesANewerFormAloneAndNothingIsConfirmedWithoutItsDryRun() throws Exception {
        AdminFixture shop = openShop();
        shop.unknown("slow", "ran", "left");
        signIn(shop.gateway);
        holdChange(0);
        browser.click("[aria-label='Release slow']");
        browser.awaitText("#settle-report", "would release");
        browser.type("#reason", "never ran" + ENTER);
        browser.click("#dismiss");
        browser.click("[aria-label='Complete ran']");
        browser.awaitText("#settle-report", "would complete");
        browser.type("#body", "{“id”:7}");

        letChangeGo();
        browser.awaitText("#finished", "1 released.");
        assertThat(browser.text("#settle"))
                .contains("Complete 1 key", "would complete")
                .doesNotContain("released");
        browser.type("#reason", "it ran" + ENTER);
        browser.awaitText("#settle-error", "not valid JSON (it has curly quotes)");
        browser.type("#body", "{\"id\":7}");
        browser.click("#confirm");
        browser.awaitText("#settle-title", "1 completed");
        assertThat(shop.gateway.order("ran").text()).isEqualTo("{\"id\":7}");

        browser.click("#dismiss");
        browser.awaitText("#selection", "0 of 1");
        browser.holdMouse("[aria-label='Release left']");
        shop.gateway.close();
        Await.until("a notice has moved the table", () -> browser.count(".stale #notices li") > 0);
        browser.releaseMouse();
        browser.awaitText("#settle-error", "did not respond");
        assertThat(browser.count("#confirm:disabled")).isOne();
    }

    @Test
    void aFileIsCheckedReadAgainAndHeldToItsDryRun() throws Exception {
        AdminFixture shop = openShop();
        shop.unknown("ran", "never", "undecided");
        shop.unknownAt("/orders/a", "shared", "Authorization: alice");
        shop.unknownAt("/orders/b", "shared", "Authorization: bob");
        String rows =
                "\uFEFFKey;Action;Status;Body\r\nran;complete;201;%s\r\nshared;complete;201;%s\r\nnever;%s;;\r\nundecided;;;\r\n";
        Path file = Files.writeString(folder.resolve("rows.csv"), rows.formatted("", "", "relase"));
        signIn(shop.gateway);
        browser.press("#file", file.toString());
        browser.awaitText("#settle-error", "Line 4: the action 'relase'");

        chooseAgain(Files.writeString(file, rows.formatted("{“id”:7}", "{\"id\":8", "release")));
        browser.awaitText("#body-warnings", "Line 2: its body has curly quotes");
        assertThat(browser.text("#body-warnings")).contains("Line 3: its body is not valid JSON");

        chooseAgain(Files.writeString(file, rows.formatted("{\"id\":7}", "for alice", "release")));
        browser.awaitText("#settle-title", "Settle 2 keys");
        assertThat(browser.text("#settle"))
                .contains("no action: 1 row", "several records: 2 keys")
                .doesNotContain("Warning");

        // The row's key now names only bob's record.
        String alices = shop.get("/keys?key=shared").json().at("/keys/0/id").asText();
        shop.post("/keys/release", "{'ids':['" + alices + "'],'reason':'a colleague'}");
        browser.type("#reason", "from the orders table" + ENTER);
        browser.awaitText("#settle-title", "1 released, 1 completed, 2 not changed");
        assertThat(shop.list("state=unknown")).containsExactlyInAnyOrder("undecided unknown", "shared unknown");
        assertThat(shop.gateway.order("ran").text()).isEqualTo("{\"id\":7}");
    }

    /** The driver cannot work the system's file chooser, so this checks that the button asks for one, and stands in for it. */
    private void chooseAgain(Path file) throws IOException {
        browser.run(
                "window.asked = false; document.getElementById('file').onclick = event => { asked = true; event.preventDefault(); }");
        browser.click("#check-again");
        assertThat(browser.run("return window.asked").asBoolean()).isTrue();
        browser.press("#file", file.toString());
    }
}
