package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "history", description = "Show who settled or erased which key, when and why, oldest first.")
final class HistoryCommand extends AdminCommand {
    @Parameters(paramLabel = "KEY", arity = "0..1", description = "Only this key.")
    private @Nullable String key;

    @Option(order = 1, names = "--id", paramLabel = "ID", description = "Only this record.")
    private @Nullable String id;

    @Option(order = 2, names = "--route", paramLabel = "NAME", description = "Only keys of this route.")
    private @Nullable String route;

    @Option(
            order = 3,
            names = "--operator",
            paramLabel = "NAME",
            description = "Only what this operator did; probe and gateway are Semel itself.")
    private @Nullable String operator;

    @Option(
            order = 4,
            names = "--search",
            paramLabel = "TEXT",
            description = "Only entries with this text in any field, such as a word of the reason or a date.")
    private @Nullable String search;

    @Option(order = 5, names = "--limit", paramLabel = "N", description = "Only the newest N entries.")
    private @Nullable Long limit;

    @Option(
            order = 6,
            names = "--cursor",
            paramLabel = "CURSOR",
            description = "Go on to older entries, from where a call with --limit stopped.")
    private @Nullable String cursor;

    @Override
    int run(AdminClient client) throws IOException {
        Map<String, String> query = new LinkedHashMap<>();
        query.compute("key", (name, none) -> key);
        query.compute("id", (name, none) -> id);
        query.compute("route", (name, none) -> route);
        query.compute("operator", (name, none) -> operator);
        query.compute("search", (name, none) -> search);
        List<JsonNode> events = new ArrayList<>();
        do {
            query.compute("cursor", (name, former) -> cursor);
            query.compute("limit", (name, former) -> limit == null ? null : Long.toString(limit - events.size()));
            JsonNode page = client.get("/history", query);
            page.path("events").forEach(events::add);
            cursor = page.path("next").textValue();
        } while (cursor != null && (limit == null || events.size() < limit));
        Collections.reverse(events);
        events.sort(Comparator.comparing(event -> Instant.parse(event.path("at").asText())));
        new TablePrinter(out(), asJson, "at", "operator", "action", "key", "route", "detail", "reason").print(events);
        if (events.isEmpty()) {
            printNote("The history has no matching entry.");
        } else if (cursor != null) {
            printNote("For older entries, add --cursor " + TerminalEscaper.safe(cursor));
        }
        return 0;
    }
}
