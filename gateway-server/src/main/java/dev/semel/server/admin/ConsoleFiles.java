package dev.semel.server.admin;

import static java.util.Objects.requireNonNull;

import dev.semel.core.codec.Bytes;
import dev.semel.core.http.Response;
import dev.semel.server.admin.api.AdminResponses;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** The console's files. They hold no data, so they need no token: the page asks for it. */
final class ConsoleFiles {
    private static final Map<String, String> TYPES_BY_EXTENSION = Map.of(
            "html", "text/html; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "svg", "image/svg+xml");

    static final List<String> PATHS = List.of(
            "/",
            "/console/console.css",
            "/console/overview.css",
            "/console/icon.svg",
            "/console/main.js",
            "/console/page.js",
            "/console/api.js",
            "/console/overview.js",
            "/console/gateways.js",
            "/console/upstreams.js",
            "/console/savings.js",
            "/console/chart.js",
            "/console/records.js",
            "/console/lookup.js",
            "/console/unknown.js",
            "/console/export.js",
            "/console/settle.js",
            "/console/changes.js",
            "/console/report.js",
            "/console/history.js",
            "/console/observe.js");

    private ConsoleFiles() {}

    /** Blocks, so it must not be called on an event loop. */
    static Response read(String path) {
        String name = path.equals("/") ? "console/index.html" : path.substring(1);
        try (InputStream in = requireNonNull(ConsoleFiles.class.getResourceAsStream(name), name)) {
            return AdminResponses.of(
                    HttpResponseStatus.OK,
                    requireNonNull(TYPES_BY_EXTENSION.get(name.substring(name.lastIndexOf('.') + 1))),
                    Bytes.of(in.readAllBytes()));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
