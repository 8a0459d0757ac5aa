package dev.semel.server.admin;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.http.Request;
import dev.semel.core.http.Response;
import dev.semel.core.savings.Savings;
import dev.semel.core.savings.Savings.Kind;
import dev.semel.core.savings.SavingsBook;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.admin.api.AdminResponses;
import dev.semel.server.admin.api.QueryParameters;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** {@code GET /savings}: the duplicates that were stopped, for each day and route, and for each route over those days. */
record SavingsApi(SavingsBook book) {

    CompletableFuture<Response> read(Request request) {
        String asked = QueryParameters.of(request, List.of("days")).getOrDefault("days", "30");
        int days = asked.matches("[0-9]{1,3}") ? Integer.parseInt(asked) : 0;
        AdminApiException.require(
                days >= 1 && days <= SavingsBook.KEPT_DAYS, "days must be from 1 to " + SavingsBook.KEPT_DAYS + ".");
        return request.loop()
                .resumeAfter(book.read(days))
                .thenCompose(read -> AdminResponses.json(request, json -> write(json, read)));
    }

    private static void write(JsonGenerator json, NavigableMap<LocalDate, Savings> days) throws IOException {
        json.writeStringField("from", days.firstKey().toString());
        json.writeStringField("to", days.lastKey().toString());
        Savings all = new Savings();
        json.writeArrayFieldStart("days");
        for (Map.Entry<LocalDate, Savings> day : days.entrySet()) {
            writeRoutes(json, day.getKey(), day.getValue());
            all.add(day.getValue());
        }
        json.writeEndArray();
        json.writeArrayFieldStart("totals");
        writeRoutes(json, null, all);
        json.writeEndArray();
    }

    private static void writeRoutes(JsonGenerator json, @Nullable LocalDate day, Savings savings) throws IOException {
        for (String route : savings.routes()) {
            json.writeStartObject();
            if (day != null) {
                json.writeStringField("day", day.toString());
            }
            json.writeStringField("route", route);
            json.writeNumberField(
                    "stopped", savings.count(route, Kind.REPLAYED) + savings.count(route, Kind.IN_PROGRESS));
            json.writeNumberField("replayed", savings.count(route, Kind.REPLAYED));
            json.writeNumberField("inProgress", savings.count(route, Kind.IN_PROGRESS));
            json.writeArrayFieldStart("amounts");
            for (Map.Entry<String, BigDecimal> amount : savings.amounts(route).entrySet()) {
                json.writeStartObject();
                if (!amount.getKey().isEmpty()) {
                    json.writeStringField("currency", amount.getKey());
                }
                // As text, because most JSON parsers would round it.
                json.writeStringField("sum", amount.getValue().toPlainString());
                json.writeEndObject();
            }
            json.writeEndArray();
            json.writeNumberField("withoutAmount", savings.count(route, Kind.NO_AMOUNT));
            json.writeEndObject();
        }
    }
}
