package dev.semel.server.admin.keys;

import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.reconcile.IndexedKey;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.UnreadableRecordException;
import dev.semel.server.admin.api.AdminApiException;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Selects records. A part that is null matches every record. */
record KeyFilter(
        @Nullable String state,
        @Nullable String route,
        @Nullable String gateway,
        @Nullable String caller,
        @Nullable CapturedValue captured) {
    static final String UNREADABLE = "unreadable";
    static final KeyFilter ALL = new KeyFilter(null, null, null, null, null);
    static final List<String> NAMES = List.of("state", "route", "gateway", "caller", "captured");

    private static final List<String> STATES = List.of("unknown", "processing", "completed", UNREADABLE);

    /** Reads the parts from a query or a JSON object. */
    static KeyFilter of(Function<String, @Nullable String> parts) {
        String state = lowerCase(parts.apply("state"));
        AdminApiException.require(
                state == null || STATES.contains(state), "state is one of " + String.join(", ", STATES) + ".");
        String captured = parts.apply("captured");
        return new KeyFilter(
                state,
                parts.apply("route"),
                hexId(parts, "gateway", 16),
                hexId(parts, "caller", 12),
                captured == null ? null : CapturedValue.exactly(captured));
    }

    KeyFilter in(KeyState wanted) {
        return new KeyFilter(wanted.code(), route, gateway, caller, captured);
    }

    /** For look-ups only, since a change must not select more than was typed. */
    KeyFilter inAnySpelling() {
        return captured == null ? this : new KeyFilter(state, route, gateway, caller, captured.inAnySpelling());
    }

    /** The state to ask the store for; null for all. */
    @Nullable
    KeyState keyState() {
        return state == null || state.equals(UNREADABLE) ? null : KeyState.valueOf(state.toUpperCase(Locale.ROOT));
    }

    boolean mayMatch(IndexedKey indexed) {
        return matches(route, indexed.route()) && matches(gateway, indexed.gateway());
    }

    boolean matches(KeyAdmin.Entry entry) {
        if (!matches(state, KeyJson.state(entry))) {
            return false;
        }
        if (!(entry instanceof KeyAdmin.Known known)) {
            return route == null && gateway == null && caller == null && captured == null;
        }
        return matches(route, known.route())
                && matches(gateway, known.gateway())
                && (caller == null || caller.equals(known.caller()))
                && (captured == null || hasCaptured(known, captured));
    }

    private static boolean hasCaptured(KeyAdmin.Known known, CapturedValue wanted) {
        try {
            return known.captured().entrySet().stream()
                    .anyMatch(capture -> wanted.matches(capture.getKey(), capture.getValue()));
        } catch (UnreadableRecordException otherSecret) {
            // Skipping the record would let an erasure report success, and leave it there.
            throw AdminApiException.badRequest(
                    "The captured values of " + known.name() + " cannot be searched: " + otherSecret.reason() + ".");
        }
    }

    private static boolean matches(@Nullable String wanted, String actual) {
        return wanted == null || wanted.equals(actual);
    }

    private static @Nullable String hexId(Function<String, @Nullable String> parts, String name, int digits) {
        String id = lowerCase(parts.apply(name));
        AdminApiException.require(
                id == null || id.matches("[0-9a-f]{" + digits + "}"),
                name + " is an id of " + digits + " hexadecimal digits, as 'keys show' prints it.");
        return id;
    }

    private static @Nullable String lowerCase(@Nullable String text) {
        return text == null ? null : text.toLowerCase(Locale.ROOT);
    }
}
