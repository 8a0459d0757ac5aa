package dev.semel.server.admin.keys;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.Request;
import dev.semel.core.http.Response;
import dev.semel.core.reconcile.KeyHistory;
import dev.semel.core.reconcile.ReconcileContext;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.admin.api.AdminResponses;
import dev.semel.server.admin.api.QueryParameters;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** {@code GET /history}, on one event loop. */
public record HistoryApi(ReconcileContext context) {
    public CompletableFuture<Response> list(Request request) {
        Map<String, String> query =
                QueryParameters.of(request, List.of("key", "id", "route", "operator", "search", "limit", "cursor"));
        List<String> keys = query.containsKey("key") ? Spellings.of(PercentEncoding.text(query.get("key"))) : List.of();
        List<String> sought = query.containsKey("search") ? Spellings.of(lowerCase(query.get("search"))) : List.of();
        Predicate<KeyHistory.Event> filter = event -> (keys.isEmpty() || keys.contains(event.key()))
                && query.getOrDefault("id", event.id()).equals(event.id())
                && query.getOrDefault("route", event.route()).equals(event.route())
                && query.getOrDefault("operator", event.actor()).equals(event.actor())
                && (sought.isEmpty() || sought.stream().anyMatch(searchedText(event)::contains));
        String cursor = query.get("cursor");
        AdminApiException.require(
                cursor == null || KeyHistory.isCursor(cursor), "cursor must be the 'next' of an earlier response.");
        return context.history()
                .list(filter, cursor, limit(query.get("limit")))
                .thenCompose(page -> AdminResponses.json(request, json -> {
                    json.writeStringField("next", page.next());
                    json.writeArrayFieldStart("events");
                    for (KeyHistory.Event event : page.events()) {
                        write(json, event);
                    }
                    json.writeEndArray();
                }));
    }

    /** A larger limit gives a full page, and a cursor for the rest. */
    private static int limit(@Nullable String text) {
        AdminApiException.require(text == null || text.matches("[1-9]\\d{0,17}"), "limit must be a number from 1.");
        return text == null
                ? KeyHistory.MAX_PAGE_EVENTS
                : (int) Math.min(KeyHistory.MAX_PAGE_EVENTS, Long.parseLong(text));
    }

    /** It has the time both as the API writes it and as the console does. */
    private static String searchedText(KeyHistory.Event event) {
        String time = Instant.ofEpochMilli(event.atMillis()).toString();
        return lowerCase(String.join(
                "\n",
                time,
                time.replace('T', ' '),
                event.actor(),
                event.action(),
                event.key(),
                event.id(),
                event.route(),
                event.detail(),
                event.reason()));
    }

    private static String lowerCase(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    private static void write(JsonGenerator json, KeyHistory.Event event) throws IOException {
        json.writeStartObject();
        AdminResponses.writeTime(json, "at", event.atMillis());
        json.writeStringField("operator", event.actor());
        json.writeStringField("action", event.action());
        json.writeStringField("key", event.key());
        json.writeStringField("id", event.id());
        json.writeStringField("route", event.route());
        json.writeStringField("detail", event.detail());
        json.writeStringField("reason", event.reason());
        json.writeEndObject();
    }
}
