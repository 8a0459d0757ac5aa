package dev.semel.server.admin;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.codec.Json;
import dev.semel.core.event.RestoreReport;
import dev.semel.core.fleet.Fleet;
import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.reconcile.UnknownKeyCount;
import dev.semel.core.store.Store;
import dev.semel.server.admin.api.AdminResponses;
import dev.semel.server.config.Operator;
import dev.semel.server.store.StoreDriver;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The response to {@code /status}, which is what the console shows of this gateway and of the whole service. */
record StatusReport(
        GatewayStatus gateway,
        Operator operator,
        boolean storeFull,
        @Nullable UnknownKeyCount unknown,
        Fleet fleet) implements Json.Members {
    /** Enough groups that each server of a sharded store is very likely to hold one. */
    private static final int SAMPLED_GROUPS = 64;

    /** Whether any of the store's servers refuses new keys for lack of room. It must be called on the store's loop. */
    static boolean isFull(Store store) {
        return IntStream.range(0, store.isSharded() ? SAMPLED_GROUPS : 1)
                .mapToObj(group -> "{" + group + "}")
                .anyMatch(name -> store.fillRatio(name) >= 1 || !store.hasRoomFor(name, 1));
    }

    @Override
    public void writeTo(JsonGenerator json) throws IOException {
        StoreDriver.Vitals vitals = gateway.driver().vitals();
        json.writeStringField(
                "gateway", GatewayInstance.nameOf(gateway.instance().id()));
        json.writeBooleanField("ready", gateway.isReady());
        json.writeStringField("operator", operator.name());
        json.writeStringField("role", operator.role().name().toLowerCase(Locale.ROOT));
        json.writeObjectFieldStart("store");
        json.writeStringField("name", gateway.config().store().toString());
        json.writeBooleanField("up", vitals.up());
        json.writeBooleanField("full", storeFull);
        json.writeBooleanField("refusesWrites", fleet.isWriteRefused());
        // A store whose limit is not known reads as wholly free.
        if (vitals.freeRatio() < 1) {
            json.writeNumberField("freeRatio", vitals.freeRatio());
        }
        writeRecovery(json, gateway.instance());
        json.writeEndObject();
        if (unknown != null) {
            write(json, unknown);
        }
        new FleetJson(fleet).writeTo(json);
    }

    private static void writeRecovery(JsonGenerator json, GatewayInstance instance) throws IOException {
        json.writeBooleanField("recovering", instance.isRecovering());
        writeTimeIfPresent(json, "remembersSince", instance.remembersSince());
        RestoreReport restore = instance.lastRestore().orElse(null);
        if (restore != null) {
            json.writeObjectFieldStart("lastRestore");
            AdminResponses.writeTime(json, "at", restore.at());
            json.writeNumberField("keys", restore.keys());
            json.writeBooleanField("complete", restore.complete());
            writeTimeIfPresent(json, "since", restore.since());
            json.writeEndObject();
        }
    }

    private static void writeTimeIfPresent(JsonGenerator json, String name, OptionalLong millis) throws IOException {
        if (millis.isPresent()) {
            AdminResponses.writeTime(json, name, millis.getAsLong());
        }
    }

    private static void write(JsonGenerator json, UnknownKeyCount unknown) throws IOException {
        json.writeNumberField("unknownKeys", unknown.total());
        json.writeStringField("unknownRevision", Long.toHexString(unknown.revision()));
        AdminResponses.writeTime(json, "countedAt", unknown.atMillis());
        json.writeArrayFieldStart("unknownGroups");
        for (Map.Entry<UnknownKeyCount.Group, Long> group : unknown.groups().entrySet()) {
            json.writeStartObject();
            json.writeStringField("route", group.getKey().route());
            json.writeStringField("gateway", group.getKey().gateway());
            json.writeNumberField("count", group.getValue());
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
