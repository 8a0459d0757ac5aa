package dev.semel.server.admin.keys;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.Locale;

/** What a settle request did to one record. */
enum SettleResult {
    RELEASED(Effect.CHANGED, "The next request with this key will run."),
    COMPLETED(Effect.CHANGED, "Repeats get the given response."),
    ERASED(Effect.CHANGED, "Its response and captured values are gone, and the key still holds."),
    WOULD_ERASE(Effect.UNCHANGED, "This is a dry run."),
    UNREADABLE(Effect.UNCHANGED, "The record cannot be read, so it can only be removed whole, by a forced release."),
    WOULD_RELEASE(Effect.UNCHANGED, "This is a dry run."),
    WOULD_COMPLETE(Effect.UNCHANGED, "This is a dry run."),
    NOT_FOUND(Effect.UNCHANGED, "No record matches."),
    STILL_PROCESSING(Effect.UNCHANGED, "Its request is still running."),
    NOT_UNKNOWN(Effect.UNCHANGED, "Only an unknown key can be completed."),
    NEEDS_FORCE(Effect.UNCHANGED, "Its request ran, or may have. Releasing it lets that run again, and needs force."),
    SEVERAL_RECORDS(
            Effect.UNCHANGED, "Several callers or paths have this key. Name one record by its id, or ask for all."),
    KEY_MISMATCH(Effect.UNCHANGED, "The row's id belongs to this key, but the row names another."),
    CLAIMED_LATER(Effect.UNCHANGED, "It was claimed after the given time, so this is a later run."),
    NOT_IN_DRY_RUN(Effect.UNCHANGED, "The dry run did not show this change to this record. Look at it again."),
    CHANGED_MEANWHILE(Effect.UNCHANGED, "The record changed during this call. Look at it again."),
    NO_ROOM(Effect.UNCHANGED, "The store has no room for the response."),
    STORE_FAILED(Effect.UNCHANGED, "The store was not available. Try again."),
    IN_DOUBT(Effect.IN_DOUBT, "The store did not confirm the change. Look at the key again."),
    GATEWAY_FAILED(Effect.IN_DOUBT, "The gateway failed, and its log says why. Look at the key again.");

    /** The total that a result counts towards. */
    enum Effect {
        CHANGED,
        UNCHANGED,
        IN_DOUBT
    }

    final Effect effect;
    private final String detail;

    SettleResult(Effect effect, String detail) {
        this.effect = effect;
        this.detail = detail;
    }

    void writeMembers(JsonGenerator json) throws IOException {
        json.writeStringField("result", name().toLowerCase(Locale.ROOT));
        json.writeStringField("detail", detail);
    }
}
