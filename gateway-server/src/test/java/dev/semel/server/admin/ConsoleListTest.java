package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The console's list of unknown keys: its pages, its selection and its export. */
class ConsoleListTest extends BrowserFixture {
    @Test
    void thousandsAreSelectedExactlyAndAnOutageHalfWayIsCountedExactly() throws Exception {
        AdminFixture shop = openShop();
        shop.manyUnknown("/orders", "order", 2100);
        signIn(shop.gateway);
        browser.awaitText("#page-range", "1 to 100 of 2,100 keys");
        browser.click("#unknown tbody tr:last-child input");
        browser.click("#next-page");
        browser.awaitText("#page-range", "101 to 200");
        assertThat(browser.run("return document.getElementById('unknown').parentNode.scrollTop")
                        .asInt())
                .isZero();
        browser.click("#unknown tbody input");
        browser.click("#previous-page");
        browser.click("#release-selected");
        browser.awaitText("#settle-title", "Release 2 keys");
        browser.click("#dismiss");

        browser.click("#unknown thead input");
        browser.awaitText("#selection", "2,100 of 2,100");
        browser.click("#unknown tbody input");
        browser.awaitText("#selection", "2,099 of 2,100");
        String spared = browser.text("#unknown button.key");
        browser.click("#release-selected");
        browser.awaitText("#settle-title", "Release 2,099 keys");
        holdChange(1);
        browser.type("#reason", "the database was down" + ENTER);
        awaitHeldChange();
        try (AutoCloseable outage = outage()) {
            letChangeGo();
            browser.awaitText("#settle-title", "1,000 released");
        }
        Matcher rest = Pattern.compile("1000 released (\\d+) not changed (\\d+) in doubt")
                .matcher(browser.text("#settle-title").replace(",", ""));
        assertThat(rest.matches()).isTrue();
        int unchanged = Integer.parseInt(rest.group(1));
        assertThat(unchanged + Integer.parseInt(rest.group(2))).isEqualTo(1099);
        assertThat(unchanged).as("only the changes under way are in doubt").isGreaterThanOrEqualTo(1099 - 32);
        Await.until("the store is back", () -> shop.gateway.order("after").status() == 201);
        assertThat(shop.get("/keys/count?state=unknown").json().path("count").asInt())
                .isBetween(unchanged + 1, 1100);

        browser.click("#confirm");
        browser.awaitText("#dismiss:focus", "Close");
        assertThat(browser.text("#settle-title"))
                .matches("2,0\\d\\d released(, \\d+ settled meanwhile, 0 not changed, 0 in doubt)?");
        assertThat(shop.list("state=unknown")).containsExactly(spared + " unknown");
    }

    @Test
    void theListFollowsTheStoreAndLosesNoClickSelectionFocusOrFilter() throws Exception {
        AdminFixture shop = openShop();
        shop.unknown("mine", "theirs");
        shop.unknownAt("/refunds/1?customer=J%C3%BCrgen", "=refund");
        signIn(shop.gateway);
        browser.click("[aria-label='Select mine']");
        browser.click("[aria-label='Select theirs']");
        browser.holdMouse("[aria-label='Release mine']");
        shop.post("/keys/release", "{'keys':['theirs'],'reason':'a colleague'}");
        browser.run("document.getElementById('refresh').click()");
        browser.awaitText("#selection", "1 of 2");
        browser.releaseMouse();
        browser.awaitText("#settle-report", "would release");
        browser.press("#reason", ESCAPE);
        Await.until("the focus is back", () -> browser.count("[aria-label='Release mine']:focus") == 1);
        assertThat(browser.text("#unknown")).doesNotContain("theirs");

        assertThat(browser.run("return document.getElementById('route').value").asText())
                .isEmpty();
        browser.click("#route option[value=refunds]");
        browser.awaitText("#selection", "0 of 1");
        browser.reload();
        browser.awaitText("#selection", "0 of 1");
        assertThat(browser.run("return document.getElementById('route').value").asText())
                .isEqualTo("refunds");

        Path downloads = Files.createDirectory(folder.resolve("downloads"));
        browser.downloadTo(downloads);
        browser.click("#export");
        Await.until("the export is saved", () -> csvIn(downloads) != null);
        Path export = csvIn(downloads);
        assertThat(Files.readAllLines(export)).hasSize(2).last().asString().contains("\"'=refund\"", "Jürgen");
        Files.writeString(export, Files.readString(export).replaceFirst(",,,,,", ",release,,,,"));
        browser.press("#file", export.toString());
        browser.awaitText("#settle-report", "would release: 1 key =refund");

        shop.gateway.close();
        browser.type("#reason", "never ran" + ENTER);
        browser.awaitText("#settle-title", "0 not changed, 1 in doubt");
    }

    @Test
    void rowsCanBeToldApartAndTouchedOnAPhone() throws Exception {
        AdminFixture shop = openShop();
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
        browser.resize(390, 800);
        signIn(shop.gateway);
        browser.awaitText("#selection", "0 of 4");
        assertThat(browser.run("""
            return [...document.querySelectorAll('#unknown tbody tr')].map(row => row.cells[1].innerText + row.cells[2].innerText)""")).hasSize(4).doesNotHaveDuplicates();
        assertThat(browser.run("""
            return [...document.querySelectorAll('main :is(button, select, .tick)')].filter(control => {
              const { width, height, right } = control.getBoundingClientRect();
              return control.checkVisibility() && (width < 44 || height < 44 || right > 390);
            }).map(control => control.outerHTML)""")).isEmpty();
        assertThat(browser.run("return document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(390);
    }

    private static Path csvIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(".csv"))
                    .findAny()
                    .orElse(null);
        }
    }
}
