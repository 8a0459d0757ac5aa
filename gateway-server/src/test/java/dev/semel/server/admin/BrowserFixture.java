package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.promise.OnEachStore;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A test of the console in Chromium, on each kind of store. It fails if a script of the page does. */
abstract class BrowserFixture extends OnEachStore {
    static final String ESCAPE = "\uE00C";
    static final String ENTER = "\uE007";

    Browser browser;

    @BeforeEach
    final void openBrowser() throws IOException {
        browser = Browser.shared();
        browser.resize(1280, 1400);
    }

    @AfterEach
    final void noScriptFailed() throws IOException {
        browser.open("about:blank");
        assertThat(browser.complaints()).allMatch(line -> line.contains("Failed to load resource"));
    }

    final AdminFixture openShop() throws Exception {
        return closing(new AdminFixture(folder, store()));
    }

    /** Makes the page's next call that changes keys, after {@code passing} others, wait for {@link #letChangeGo}. */
    final void holdChange(int passing) throws IOException {
        browser.run("""
            let passing = arguments[0];
            const send = window.fetch;
            window.letGo = null;
            window.fetch = async (target, options) => {
              if (options.body?.includes('"confirmations"') && passing-- === 0) await new Promise(go => { window.letGo = go; });
              return send(target, options);
            };""", passing);
    }

    final void awaitHeldChange() {
        Await.until(
                "the change is held",
                () -> browser.run("return window.letGo !== null").asBoolean());
    }

    final void letChangeGo() throws IOException {
        awaitHeldChange();
        browser.run("window.letGo()");
    }

    final void enterToken(TestGateway gateway, String token) throws IOException {
        browser.open("http://127.0.0.1:" + gateway.gateway().adminAddress().getPort() + "/");
        browser.type("#token", token + ENTER);
    }

    final void signIn(TestGateway gateway) throws IOException {
        enterToken(gateway, TestGateway.ADMIN_TOKEN);
        browser.awaitText("#identity", "admin (settle)");
    }
}
