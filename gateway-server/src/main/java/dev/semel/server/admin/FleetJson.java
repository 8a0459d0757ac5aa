package dev.semel.server.admin;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.codec.Json;
import dev.semel.core.fleet.Fleet;
import dev.semel.core.fleet.GatewayReport;
import dev.semel.core.fleet.TargetHealth;
import dev.semel.core.fleet.Traffic;
import dev.semel.server.admin.api.AdminResponses;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** The members of {@code /status} that are about all gateways on the store. */
record FleetJson(Fleet fleet) implements Json.Members {

    @Override
    public void writeTo(JsonGenerator json) throws IOException {
        AdminResponses.writeTime(json, "asOf", fleet.asOf());
        json.writeBooleanField("gatewaysCurrent", fleet.isCurrent());
        json.writeArrayFieldStart("gateways");
        for (GatewayReport gateway : fleet.gateways()) {
            write(json, gateway);
        }
        json.writeEndArray();
        writeUpstreams(json, fleet.targets());
        json.writeNumberField("stepSeconds", Traffic.STEP_SECONDS);
        json.writeObjectFieldStart("outcomes");
        for (Map.Entry<String, long[]> series : fleet.traffic().series().entrySet()) {
            json.writeFieldName(series.getKey());
            json.writeArray(series.getValue(), 0, series.getValue().length);
        }
        json.writeEndObject();
    }

    private static void write(JsonGenerator json, GatewayReport gateway) throws IOException {
        json.writeStartObject();
        json.writeStringField("id", gateway.id());
        json.writeStringField("state", gateway.state().name().toLowerCase(Locale.ROOT));
        json.writeStringField("address", gateway.profile().address());
        json.writeStringField("version", gateway.profile().version());
        json.writeStringField("settings", gateway.profile().settingsDigest());
        AdminResponses.writeTime(json, "startedAt", gateway.startedAt());
        AdminResponses.writeTime(json, "seenAt", gateway.at());
        json.writeObjectFieldStart("lastMinute");
        for (Map.Entry<String, long[]> series : gateway.recent()
                .window(Traffic.MINUTE_STEPS, gateway.at())
                .series()
                .entrySet()) {
            json.writeNumberField(
                    series.getKey(), Arrays.stream(series.getValue()).sum());
        }
        json.writeEndObject();
        writeUpstreams(json, gateway.targets());
        json.writeEndObject();
    }

    private static void writeUpstreams(JsonGenerator json, List<TargetHealth> all) throws IOException {
        json.writeArrayFieldStart("upstreams");
        for (List<TargetHealth> targets : all.stream()
                .collect(Collectors.groupingBy(TargetHealth::upstream, LinkedHashMap::new, Collectors.toList()))
                .values()) {
            json.writeStartObject();
            json.writeStringField("name", targets.get(0).upstream());
            json.writeNumberField("retriesAvailable", targets.get(0).retriesAvailable());
            json.writeArrayFieldStart("targets");
            for (TargetHealth target : targets) {
                json.writeStartObject();
                json.writeStringField("address", target.address());
                json.writeStringField("breaker", target.breaker());
                json.writeBooleanField("healthy", target.healthy());
                json.writeBooleanField("unreachable", target.unreachable());
                json.writeNumberField("failuresInARow", target.failuresInARow());
                json.writeNumberField("inFlight", target.inFlight());
                json.writeEndObject();
            }
            json.writeEndArray();
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
