package dev.semel.server.admin.keys;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.UnknownReason;
import dev.semel.core.record.UnreadableRecordException;
import dev.semel.server.admin.api.AdminResponses;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes what an operator sees of a record. That never includes its response, which belongs to the caller. */
final class KeyJson {
    private KeyJson() {}

    static String state(KeyAdmin.Entry entry) {
        return entry instanceof KeyAdmin.Known known ? known.state().code() : KeyFilter.UNREADABLE;
    }

    static String key(KeyAdmin.Entry entry, String soughtKey) {
        return entry instanceof KeyAdmin.Known known && !known.key().isEmpty() ? known.key() : soughtKey;
    }

    /** {@code soughtKey} is the text by which the record was found, or empty. A restored record may lack its own. */
    static void writeMembers(JsonGenerator json, KeyAdmin.Entry entry, String soughtKey) throws IOException {
        writeLoggableMembers(json, entry, soughtKey);
        if (entry instanceof KeyAdmin.Known known) {
            writeCaptured(json, known);
        }
    }

    /** Leaves out the captured values, because they could not be erased from a log. */
    static void writeLoggableMembers(JsonGenerator json, KeyAdmin.Entry entry, String soughtKey) throws IOException {
        json.writeStringField("id", entry.name());
        json.writeStringField("state", state(entry));
        if (entry instanceof KeyAdmin.Known known) {
            KeyRecord record = known.found().record();
            json.writeStringField("key", key(entry, soughtKey));
            json.writeStringField("route", known.route());
            json.writeStringField("method", record.summary().method());
            json.writeStringField("path", PercentEncoding.text(record.summary().path()));
            AdminResponses.writeTime(json, "claimedAt", known.claimedAt());
            AdminResponses.writeTime(json, "updatedAt", record.updatedAt());
            AdminResponses.writeTime(json, "expiresAt", record.expiresAt());
            json.writeStringField("gateway", known.gateway());
            writeIfPresent(json, "caller", known.caller());
            writeIfPresent(json, "requestId", known.attribute(RecordAttributes.Tag.REQUEST_ID));
            writeIfPresent(json, "traceId", known.attribute(RecordAttributes.Tag.TRACE_ID));
            writeIfPresent(json, "target", known.attribute(RecordAttributes.Tag.TARGET));
            if (known.isIn(KeyState.UNKNOWN)) {
                writeIfPresent(
                        json,
                        "unknownReason",
                        known.isAbandoned()
                                ? UnknownReason.ofAbandoned(record.claim()).code()
                                : known.attribute(RecordAttributes.Tag.UNKNOWN_REASON));
            }
            if (record.summary().isRestored()) {
                json.writeBooleanField("restored", true);
            }
            if (record.state() instanceof KeyRecord.Completed completed) {
                json.writeNumberField("status", completed.status());
            }
        } else {
            json.writeStringField("damage", ((KeyAdmin.Unreadable) entry).reason());
        }
    }

    static void writeTexts(JsonGenerator json, String name, List<String> texts) throws IOException {
        json.writeFieldName(name);
        json.writeArray(texts.toArray(String[]::new), 0, texts.size());
    }

    private static void writeCaptured(JsonGenerator json, KeyAdmin.Known known) throws IOException {
        Map<String, String> captured;
        try {
            captured = known.captured();
        } catch (UnreadableRecordException otherSecret) {
            json.writeStringField("capturedError", otherSecret.reason());
            return;
        }
        if (!captured.isEmpty()) {
            json.writeObjectFieldStart("captured");
            for (Map.Entry<String, String> capture : captured.entrySet()) {
                json.writeStringField(capture.getKey(), PercentEncoding.text(capture.getValue()));
            }
            json.writeEndObject();
        }
    }

    private static void writeIfPresent(JsonGenerator json, String name, String value) throws IOException {
        if (!value.isEmpty()) {
            json.writeStringField(name, value);
        }
    }
}
