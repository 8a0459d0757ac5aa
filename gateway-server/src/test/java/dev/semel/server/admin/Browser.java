package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.Ports;
import dev.semel.server.testing.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Headless Chromium, driven through {@code chromedriver}. On a machine that has none, it installs the system's packages. */
final class Browser {
    private static final ObjectMapper JSON = new ObjectMapper();

    private static final String INSTALL_IF_MISSING = """
            command -v chromedriver && exit
            [ "$(id -u)" = 0 ] || sudo='sudo -n'
            $sudo apt-get update
            $sudo env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120 install -y \
              --no-install-recommends chromium chromium-driver fonts-dejavu-core""";

    private static Browser shared;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String base;

    /** The one browser of this JVM, since starting one takes longer than most tests do. */
    static synchronized Browser shared() throws IOException {
        if (shared == null) {
            shared = new Browser();
            Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
        }
        return shared;
    }

    private Browser() throws IOException {
        assertThat(Processes.install(INSTALL_IF_MISSING))
                .withFailMessage("Could not install Chromium. Put chromedriver and its browser on the PATH.")
                .isTrue();
        int port = Ports.free();
        driver = new ProcessBuilder("chromedriver", "--port=" + port)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        base = "http://127.0.0.1:" + port;
        List<String> arguments = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync"));
        if (System.getProperty("user.name").equals("root")) {
            arguments.add("--no-sandbox");
        }
        var wanted =
                Map.of("goog:chromeOptions", Map.of("args", arguments), "goog:loggingPrefs", Map.of("browser", "ALL"));
        try {
            Await.until(
                    "chromedriver is ready",
                    () -> call("GET", "/status", null).path("ready").asBoolean());
            base += "/session/"
                    + call("POST", "/session", Map.of("capabilities", Map.of("alwaysMatch", wanted)))
                            .path("sessionId")
                            .asText();
        } catch (IOException | AssertionError failure) {
            driver.destroy();
            throw failure;
        }
    }

    void open(String url) throws IOException {
        call("POST", "/url", Map.of("url", url));
    }

    void click(String selector) {
        Await.until(
                selector + " takes a click",
                () -> call("GET", find(selector) + "/enabled", null).asBoolean()
                        && call("POST", find(selector) + "/click", Map.of()).isNull());
    }

    void type(String selector, String text) {
        Await.until(
                selector + " takes text",
                () -> call("POST", find(selector) + "/clear", Map.of()).isNull()
                        && call("POST", find(selector) + "/value", Map.of("text", text))
                                .isNull());
    }

    void awaitText(String selector, String text) {
        Await.until(selector + " shows " + text, () -> {
            String shown = text(selector);
            if (!shown.contains(text)) {
                throw new IOException("it shows: " + shown);
            }
            return true;
        });
    }

    /** The visible text, with each run of white space as one space. */
    String text(String selector) throws IOException {
        return run(
                        "const node = document.querySelector(arguments[0]); return node.checkVisibility() ? node.innerText : ''",
                        selector)
                .asText()
                .replaceAll("\\s+", " ");
    }

    /** Sends keys to an element without clearing it first. For a file input, the text is a path. */
    void press(String selector, String keys) {
        Await.until(
                selector + " takes keys",
                () -> call("POST", find(selector) + "/value", Map.of("text", keys))
                        .isNull());
    }

    JsonNode run(String script, Object... arguments) throws IOException {
        return call("POST", "/execute/sync", Map.of("script", script, "args", arguments));
    }

    /** Sets the size of the page. A real window cannot be as narrow as a phone. */
    void resize(int width, int height) throws IOException {
        devTools(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    void screenshot(Path file) throws IOException {
        Files.write(file, call("GET", "/screenshot", null).binaryValue());
    }

    void reload() throws IOException {
        call("POST", "/refresh", Map.of());
    }

    void downloadTo(Path folder) throws IOException {
        devTools("Browser.setDownloadBehavior", Map.of("behavior", "allow", "downloadPath", folder.toString()));
    }

    /** Presses the mouse on an element, and keeps it down until {@link #releaseMouse}. */
    void holdMouse(String selector) throws IOException {
        JsonNode target = call("POST", "/element", Map.of("using", "css selector", "value", selector));
        mouse(List.of(
                Map.of("type", "pointerMove", "origin", target, "x", 0, "y", 0, "duration", 0),
                Map.of("type", "pointerDown", "button", 0)));
    }

    void releaseMouse() throws IOException {
        mouse(List.of(Map.of("type", "pointerUp", "button", 0)));
    }

    int count(String selector) throws IOException {
        return call("POST", "/elements", Map.of("using", "css selector", "value", selector))
                .size();
    }

    /** What the browser has complained of: script errors, refusals of the CSP and failed requests. */
    List<String> complaints() throws IOException {
        return call("POST", "/se/log", Map.of("type", "browser"))
                .valueStream()
                .filter(line -> line.path("level").asText().equals("SEVERE"))
                .map(line -> line.path("message").asText())
                .toList();
    }

    private void close() {
        try {
            call("DELETE", "", null);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } finally {
            driver.destroy();
        }
    }

    private void mouse(List<Map<String, Object>> actions) throws IOException {
        call(
                "POST",
                "/actions",
                Map.of("actions", List.of(Map.of("type", "pointer", "id", "mouse", "actions", actions))));
    }

    private void devTools(String command, Map<String, Object> parameters) throws IOException {
        call("POST", "/goog/cdp/execute", Map.of("cmd", command, "params", parameters));
    }

    private String find(String selector) throws IOException {
        return "/element/"
                + call("POST", "/element", Map.of("using", "css selector", "value", selector))
                        .elements()
                        .next()
                        .asText();
    }

    private JsonNode call(String method, String path, Object body) throws IOException {
        var content = HttpRequest.BodyPublishers.ofString(body == null ? "" : JSON.writeValueAsString(body));
        var request = HttpRequest.newBuilder(URI.create(base + path))
                .method(method, content)
                .build();
        var response =
                http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
        if (response.statusCode() != 200) {
            throw new IOException(response.body());
        }
        return JSON.readTree(response.body()).path("value");
    }
}
