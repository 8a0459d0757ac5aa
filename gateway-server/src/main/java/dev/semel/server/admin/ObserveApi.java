package dev.semel.server.admin;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.http.Response;
import dev.semel.core.observe.ObserveReport;
import dev.semel.core.observe.ObserveReport.Section;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.server.admin.api.AdminResponses;
import dev.semel.server.admin.api.QueryParameters;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The calls under {@code /observe}. */
record ObserveApi(ObserveReport report, GatewayStatus gateway) {
    private static final Map<Section, String> MEMBERS = new EnumMap<>(Map.of(
            Section.WOULD,
            "would",
            Section.STOPPED,
            "stopped",
            Section.HURT,
            "hurt",
            Section.DIFFERED,
            "differed",
            Section.UNREAD_HEADER,
            "unreadKeyHeaders"));

    /** People are shown these only when they have lines. */
    private static final Set<Section> DETAILS = Set.of(Section.DIFFERED, Section.UNREAD_HEADER);

    CompletableFuture<Response> read(Request request) {
        QueryParameters.of(request, List.of());
        return request.loop()
                .resumeAfter(report.read())
                .thenCompose(totals -> AdminResponses.json(request, json -> write(json, totals)));
    }

    CompletableFuture<Response> reset(Request request) {
        QueryParameters.of(request, List.of());
        return request.loop().resumeAfter(report.reset()).thenCompose(done -> read(request));
    }

    private void write(JsonGenerator json, ObserveReport.Totals totals) throws IOException {
        if (totals.sinceMillis().isPresent()) {
            AdminResponses.writeTime(json, "since", totals.sinceMillis().getAsLong());
        }
        Set<String> observing = gateway.config().routes().stream()
                .filter(route ->
                        route.idempotency() != null && route.idempotency().observe())
                .map(RoutePolicy::name)
                .collect(Collectors.toSet());
        Map<String, List<Map.Entry<ObserveReport.Item, Long>>> byRoute = new TreeMap<>();
        observing.forEach(route -> byRoute.put(route, new ArrayList<>()));
        totals.counts().entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .forEach(count -> byRoute.computeIfAbsent(count.getKey().route(), route -> new ArrayList<>())
                        .add(count));

        json.writeArrayFieldStart("routes");
        for (var route : byRoute.entrySet()) {
            json.writeStartObject();
            json.writeStringField("route", route.getKey());
            json.writeBooleanField("observing", observing.contains(route.getKey()));
            Map<Section, Map<String, Long>> counts = new EnumMap<>(Section.class);
            MEMBERS.keySet().forEach(section -> counts.put(section, new LinkedHashMap<>()));
            route.getValue()
                    .forEach(count -> requireNonNull(counts.get(count.getKey().section()))
                            .put(count.getKey().name(), count.getValue()));
            for (var section : counts.entrySet()) {
                json.writeObjectFieldStart(MEMBERS.get(section.getKey()));
                for (var count : section.getValue().entrySet()) {
                    json.writeNumberField(count.getKey(), count.getValue());
                }
                json.writeEndObject();
            }
            writeText(json, observing.contains(route.getKey()), counts);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    /** The same counts as people read them. */
    private static void writeText(JsonGenerator json, boolean observing, Map<Section, Map<String, Long>> counts)
            throws IOException {
        Map<String, Long> requests = requireNonNull(counts.get(Section.WOULD));
        long withoutKey = requests.getOrDefault(Outcome.PASSED.code(), 0L);
        long hurt = total(requireNonNull(counts.get(Section.HURT)));
        json.writeStringField("summary", ObserveText.summary(observing, total(requests), withoutKey, hurt));
        json.writeArrayFieldStart("sections");
        for (var section : counts.entrySet()) {
            if (section.getValue().isEmpty() && DETAILS.contains(section.getKey())) {
                continue;
            }
            json.writeStartObject();
            json.writeStringField("title", ObserveText.title(section.getKey()));
            json.writeNumberField("total", total(section.getValue()));
            json.writeArrayFieldStart("lines");
            for (var count : section.getValue().entrySet()) {
                json.writeStartObject();
                json.writeStringField("name", count.getKey());
                json.writeNumberField("count", count.getValue());
                json.writeStringField("text", ObserveText.explanation(section.getKey(), count.getKey()));
                json.writeEndObject();
            }
            json.writeEndArray();
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private static long total(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
