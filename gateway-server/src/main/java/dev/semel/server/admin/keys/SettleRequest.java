package dev.semel.server.admin.keys;

import static dev.semel.server.admin.api.AdminApiException.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.semel.core.codec.Bytes;
import dev.semel.core.record.KeyState;
import dev.semel.server.admin.api.AdminApiException;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An operator's request to change keys, either by name or by a filter.
 *
 * <p>A member that is misspelt, empty or of the wrong type is refused, because ignoring it could select more keys.
 *
 * @param named the keys that were named; they must match the filter too
 * @param filterAction what to do with every key that matches the filter; null when keys are named
 * @param before records claimed after this time are left alone
 * @param confirmations if not null, only these changes of a dry run are made; see {@link Confirmation}
 * @param file the file that named the keys, if one did
 */
public record SettleRequest(
        List<Decision> named,
        KeyFilter filter,
        @Nullable SettleAction filterAction,
        String reason,
        boolean dryRun,
        boolean allRecords,
        long before,
        @Nullable String cursor,
        @Nullable Set<String> confirmations,
        @Nullable SettleFile file) {
    public static final int MAX_BYTES = 4 << 20;
    static final int MAX_NAMED = 10_000;
    private static final int MAX_REASON_CHARS = 500;
    private static final List<String> COMMON_MEMBERS =
            List.of("before", "reason", "dryRun", "allRecords", "confirmations");

    static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    static SettleRequest parseRelease(Bytes body) {
        JsonNode json = object(body, "keys", "ids", "cursor", "force");
        boolean force = flag(json, "force");
        String state = filter(json).state();
        require(
                force || state == null || state.equals("unknown"),
                "Releasing " + state + " keys lets requests run a second time, so it needs force.");
        return selecting(json, new SettleAction.Release(force));
    }

    static SettleRequest parseComplete(Bytes body) {
        JsonNode json = object(body, "keys", "ids", "cursor", "answer");
        String state = filter(json).state();
        require(state == null || state.equals("unknown"), "Only unknown keys can be completed.");
        return selecting(json, new SettleAction.Complete(OperatorResponseReader.of(json.path("answer"))));
    }

    static SettleRequest parseErase(Bytes body) {
        return selecting(object(body, "keys", "ids", "cursor"), new SettleAction.Erase());
    }

    static SettleRequest parseFile(Bytes body) {
        JsonNode json = object(body, "file");
        require(!"".equals(json.path("file").textValue()), "The file is empty.");
        SettleFile file;
        try {
            file = SettleFile.parse(nonEmptyText(json.path("file"), "file"));
        } catch (IllegalArgumentException invalid) {
            throw AdminApiException.badRequest(String.valueOf(invalid.getMessage()));
        }
        require(
                file.size() <= MAX_NAMED,
                "The file has more than " + MAX_NAMED + " rows. Use semel keys settle, which sends it in parts.");
        return of(json, file.namedKeys(), filter(json), null, file);
    }

    boolean erases() {
        return firstAction() instanceof SettleAction.Erase;
    }

    /** Doubts about the given responses. They stop nothing, since any body is allowed. */
    List<String> warnings() {
        if (file != null) {
            return file.warnings();
        }
        return firstAction() instanceof SettleAction.Complete complete
                ? JsonBodies.fault(complete.response()).map(fault -> "The body " + fault + ".").stream()
                        .toList()
                : List.of();
    }

    private @Nullable SettleAction firstAction() {
        return named.isEmpty() ? filterAction : named.get(0).action();
    }

    private static SettleRequest selecting(JsonNode json, SettleAction action) {
        Set<String> keys = texts(json, "keys");
        Set<String> ids = texts(json, "ids");
        KeyFilter filter = filter(json);
        require(keys.isEmpty() || ids.isEmpty(), "Give keys or ids, not both.");
        if (keys.isEmpty() && ids.isEmpty()) {
            require(
                    !filter.equals(KeyFilter.ALL),
                    "Say which keys are meant: keys, ids, or a filter such as state or route.");
            boolean anyState = filter.state() != null || action instanceof SettleAction.Erase;
            return of(json, List.of(), anyState ? filter : filter.in(KeyState.UNKNOWN), action, null);
        }
        require(!json.has("cursor"), "A cursor goes with a filter, not with keys or ids.");
        List<Decision> named = Stream.concat(
                        keys.stream().map(key -> new Decision(key, null, action, Decision.ANY_TIME)),
                        ids.stream().map(id -> new Decision(null, id, action, Decision.ANY_TIME)))
                .toList();
        return of(json, named, filter, null, null);
    }

    private static SettleRequest of(
            JsonNode json,
            List<Decision> named,
            KeyFilter filter,
            @Nullable SettleAction filterAction,
            @Nullable SettleFile file) {
        String reason = requireNonNullElse(text(json, "reason"), "");
        boolean dryRun = flag(json, "dryRun");
        require(dryRun || !reason.isBlank(), "Give a reason. It is kept in the history of each key.");
        require(reason.length() <= MAX_REASON_CHARS, "The reason has more than " + MAX_REASON_CHARS + " characters.");
        return new SettleRequest(
                named,
                filter,
                filterAction,
                reason,
                dryRun,
                flag(json, "allRecords"),
                time(text(json, "before")),
                text(json, "cursor"),
                confirmations(json.path("confirmations")),
                file);
    }

    /** An empty list is allowed, and confirms nothing. */
    private static @Nullable Set<String> confirmations(JsonNode list) {
        if (list.isMissingNode()) {
            return null;
        }
        require(list.isArray(), "confirmations must be a list, with the 'confirmation' of each result of a dry run.");
        return list.valueStream()
                .map(item -> nonEmptyText(item, "Each of confirmations"))
                .collect(Collectors.toSet());
    }

    private static KeyFilter filter(JsonNode json) {
        KeyFilter filter = KeyFilter.of(name -> text(json, name));
        require(!"processing".equals(filter.state()), "A key that is still processing cannot be changed.");
        return filter;
    }

    private static JsonNode object(Bytes body, String... ownMembers) {
        JsonNode json;
        try {
            json = JSON.readTree(body.stream());
        } catch (JsonProcessingException malformed) {
            throw AdminApiException.badRequest("The body is not valid JSON: " + malformed.getOriginalMessage());
        } catch (IOException undecodable) {
            throw AdminApiException.badRequest("The body is not valid JSON: " + undecodable.getMessage());
        }
        require(json.isObject(), "The body must be a JSON object.");
        AdminApiException.requireKnownNames(
                json.fieldNames(),
                Stream.of(List.of(ownMembers), KeyFilter.NAMES, COMMON_MEMBERS)
                        .flatMap(List::stream)
                        .toList());
        return json;
    }

    private static @Nullable String text(JsonNode json, String name) {
        return json.has(name) ? nonEmptyText(json.get(name), name) : null;
    }

    private static String nonEmptyText(JsonNode value, String what) {
        require(value.isTextual() && !value.asText().isEmpty(), what + " must be a string that is not empty.");
        return value.asText();
    }

    private static Set<String> texts(JsonNode json, String name) {
        Set<String> texts = new LinkedHashSet<>();
        JsonNode list = json.path(name);
        require(
                list.isMissingNode() || (list.isArray() && !list.isEmpty() && list.size() <= MAX_NAMED),
                name + " must be a list of 1 to " + MAX_NAMED + " strings.");
        list.forEach(item -> texts.add(nonEmptyText(item, "Each of " + name)));
        return texts;
    }

    private static boolean flag(JsonNode json, String name) {
        require(!json.has(name) || json.get(name).isBoolean(), name + " must be true or false.");
        return json.path(name).booleanValue();
    }

    private static long time(@Nullable String text) {
        try {
            return text == null
                    ? Decision.ANY_TIME
                    : OffsetDateTime.parse(text).toInstant().toEpochMilli();
        } catch (DateTimeException | ArithmeticException malformed) {
            throw AdminApiException.badRequest("before must be a time with its zone, such as 2030-01-31T03:00:00Z.");
        }
    }
}
