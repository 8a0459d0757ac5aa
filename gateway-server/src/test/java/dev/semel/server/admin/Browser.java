package dev.semel.server.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Headless Chromium, through the {@code chromedriver} on the PATH and the few WebDriver calls that the check needs. */
final class Browser implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String base;

    Browser(Path profile) throws IOException {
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
                "--disable-sync",
                "--window-size=1280,1200",
                "--user-data-dir=" + profile));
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

    String url() throws IOException {
        return call("GET", "/url", null).asText();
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
        Await.until(
                selector + " shows " + text,
                () -> call("GET", find(selector) + "/text", null).asText().contains(text));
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

    @Override
    public void close() throws IOException {
        try {
            call("DELETE", "", null);
        } finally {
            driver.destroy();
        }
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
