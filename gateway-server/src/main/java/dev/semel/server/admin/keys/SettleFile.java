package dev.semel.server.admin.keys;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.semel.core.record.StoredResponse;
import dev.semel.server.admin.api.AdminApiException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.CharBuffer;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file with a decision for each key: CSV with a header row, or JSON lines.
 *
 * <p>The whole file is checked before any key is changed. A row without an action is skipped, and columns that are not
 * known are ignored, so an export can be filled in and handed back.
 */
public final class SettleFile {
    private static final List<String> COLUMNS =
            List.of("key", "id", "action", "status", "headers", "body", "bodyBase64", "claimedAt");

    /** ISO 8601, also as SQL databases print it. */
    private static final Pattern TIME =
            Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)[T ](\\d\\d:\\d\\d:\\d\\d)(\\.\\d+)? ?(Z|UTC|[+-][\\d:]+)?");

    /** The header must lie within this many characters. */
    private static final int START_CHARS = 256 * 1024;

    private static final int MAX_WARNINGS = 20;

    private final DecisionSpool rows = new DecisionSpool();
    private final List<String> warnings = new ArrayList<>();
    private int doubtful;
    private int skipped;

    private SettleFile() {}

    static SettleFile parse(String content) {
        try {
            return read(new StringReader(content));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    /** Throws an {@link IllegalArgumentException} whose message names the line and the fault. */
    public static SettleFile read(Reader content) throws IOException {
        var text = new BufferedReader(content);
        String start = peek(text);
        if (start.stripLeading().startsWith("[")) {
            throw new IllegalArgumentException(
                    "The file is a JSON array. Write one object on each line, as jq -c '.[]' does.");
        }
        var file = new SettleFile();
        var limited = new RowLimitedReader(text);
        BiConsumer<Long, Map<String, String>> consumer = (line, cells) -> {
            limited.endRow(line);
            file.add(line, cells);
        };
        try {
            if (start.stripLeading().startsWith("{")) {
                readJsonLines(limited, consumer);
            } else {
                KeyCsv.read(start, limited, SettleFile::column, consumer);
            }
        } catch (RowLimitedReader.SourceFailure unreadable) {
            throw unreadable.failure;
        }
        file.rows.finish();
        if (file.size() == 0) {
            throw new IllegalArgumentException(
                    "No row has an action. Write release or complete in the column 'action'.");
        }
        return file;
    }

    /** The rows that have an action, as JSON lines. Each part fits one call of the API. */
    public Stream<String> parts() {
        return rows.parts();
    }

    /** How many rows named a key but had no action. */
    public int skipped() {
        return skipped;
    }

    /** The first rows whose bodies seem meant as JSON and are not, and how many more there are. */
    public List<String> warnings() {
        return doubtful > warnings.size()
                ? Stream.concat(
                                warnings.stream(),
                                Stream.of("More rows with such a body: " + (doubtful - warnings.size()) + "."))
                        .toList()
                : warnings;
    }

    int size() {
        return rows.size();
    }

    List<Decision> namedKeys() {
        var named = new ArrayList<Decision>();
        parts().forEach(part -> readJsonLines(new StringReader(part), (line, cells) -> named.add(request(cells))));
        return named;
    }

    /** Skips a byte order mark, and gives the start of what follows without consuming it. */
    private static String peek(BufferedReader text) throws IOException {
        var start = CharBuffer.allocate(START_CHARS);
        text.mark(START_CHARS + 1);
        for (int read = 0; read >= 0 && start.hasRemaining(); ) {
            read = text.read(start);
        }
        text.reset();
        if (start.flip().hasRemaining() && start.charAt(0) == '\uFEFF') {
            start.position((int) text.skip(1));
        }
        return start.toString();
    }

    /** The column that a heading means, whatever its letter case and separators, or null. */
    private static @Nullable String column(String heading) {
        String bare = heading.replaceAll("[\\h_-]", "");
        return COLUMNS.stream().filter(bare::equalsIgnoreCase).findFirst().orElse(null);
    }

    private static void readJsonLines(Reader text, BiConsumer<Long, Map<String, String>> consumer) {
        ObjectReader reader = SettleRequest.JSON
                .readerFor(JsonNode.class)
                .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
        try (JsonParser parser = reader.createParser(text)) {
            while (parser.nextToken() != null) {
                long line = parser.currentLocation().getLineNr();
                Map<String, String> cells = new HashMap<>();
                reader.<JsonNode>readValue(parser).forEachEntry((name, value) -> {
                    String column = column(name);
                    if (column != null && !value.isNull()) {
                        cells.put(column, value.isContainerNode() ? value.toString() : value.asText());
                    }
                });
                consumer.accept(line, cells);
            }
        } catch (JsonProcessingException malformed) {
            String place = malformed.getLocation() == null
                    ? "The file"
                    : "Line " + malformed.getLocation().getLineNr();
            throw new IllegalArgumentException(
                    place + " is not valid JSON: " + malformed.getOriginalMessage(), malformed);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private void add(long line, Map<String, String> cells) {
        cells.values().removeIf(String::isEmpty);
        if (word(cells, "action").isEmpty()) {
            skipped += cells.containsKey("key") || cells.containsKey("id") ? 1 : 0;
            return;
        }
        try {
            Decision named = request(cells);
            String subject = named.id() == null ? "key " + named.key() : "id " + named.id();
            ObjectNode json = SettleRequest.JSON.createObjectNode();
            cells.forEach(json::put);
            rows.add(new DecisionSpool.Row((int) line, subject, decisionHash(named), json.toString()));
            if (named.action() instanceof SettleAction.Complete complete) {
                JsonBodies.fault(complete.response())
                        .ifPresent(fault -> warn("Line " + line + ": its body " + fault + "."));
            }
        } catch (AdminApiException invalid) {
            throw new IllegalArgumentException("Line " + line + ": " + invalid.getMessage(), invalid);
        }
    }

    private void warn(String warning) {
        if (doubtful++ < MAX_WARNINGS) {
            warnings.add(warning);
        }
    }

    private static Decision request(Map<String, String> cells) {
        String id = word(cells, "id").isEmpty() ? null : word(cells, "id");
        String key = cells.get("key");
        AdminApiException.require(id != null || key != null, "it has neither a key nor an id.");
        return new Decision(key, id, action(cells), claimedBy(word(cells, "claimedAt")));
    }

    /** A hash that is equal for rows that mean the same, however they are spelt. */
    private static int decisionHash(Decision named) {
        var decision = new StringBuilder(named.claimedBy() + " " + (named.id() == null ? "" : named.key()));
        if (named.action() instanceof SettleAction.Complete complete) {
            StoredResponse response = complete.response();
            decision.append('\n')
                    .append(response.status())
                    .append(response.headers().entries());
            decision.append('\n').append(requireNonNull(response.body()).bytes().octets());
        }
        return (int) DecisionSpool.hash(decision.toString());
    }

    private static String word(Map<String, String> cells, String column) {
        return cells.getOrDefault(column, "").replace('\u00A0', ' ').strip();
    }

    private static SettleAction action(Map<String, String> cells) {
        String action = word(cells, "action");
        return switch (action.toLowerCase(Locale.ROOT)) {
            case "release" -> new SettleAction.Release(/* force= */ false);
            case "complete" -> new SettleAction.Complete(OperatorResponseReader.of(response(cells)));
            default ->
                throw AdminApiException.badRequest("the action '" + action + "' is neither release nor complete.");
        };
    }

    private static JsonNode response(Map<String, String> cells) {
        // A column of numbers with gaps comes out of a data frame as 201.0.
        String status = word(cells, "status").replaceFirst("[.,]0+$", "");
        AdminApiException.require(
                status.matches("[2-5]\\d\\d"),
                "complete needs a status from 200 to 599, and the row has '" + status + "'.");
        ObjectNode response = SettleRequest.JSON.createObjectNode().put("status", Integer.parseInt(status));
        Stream.of("body", "bodyBase64").filter(cells::containsKey).forEach(name -> response.put(name, cells.get(name)));

        ObjectNode headers = headers(word(cells, "headers"));
        JsonToken body = JsonBodies.firstTokenIfJson(word(cells, "body"));
        String type = headers.propertyStream()
                .filter(header -> header.getKey().equalsIgnoreCase("Content-Type"))
                .map(header -> header.getValue().toString())
                .findFirst()
                .orElse(null);
        if (type == null && body != null && body.isStructStart()) {
            headers.put("Content-Type", "application/json");
        }
        AdminApiException.require(
                !JsonBodies.isJsonType(type) || !cells.containsKey("body") || body != null,
                "its Content-Type is JSON, but its body is not valid JSON. Look for curly quotes too.");
        return response.set("headers", headers);
    }

    private static ObjectNode headers(String cell) {
        if (jsonOrMissing(cell) instanceof ObjectNode object) {
            return object;
        }
        ObjectNode headers = SettleRequest.JSON.createObjectNode();
        for (String line : cell.lines().filter(text -> !text.isBlank()).toList()) {
            String[] parts = line.split(":", 2);
            AdminApiException.require(
                    parts.length == 2, "write headers as a JSON object, or as 'Name: value' on each line.");
            headers.withArrayProperty(parts[0].strip()).add(parts[1]);
        }
        return headers;
    }

    private static JsonNode jsonOrMissing(String text) {
        try {
            return SettleRequest.JSON.readTree(text);
        } catch (JsonProcessingException notJson) {
            return MissingNode.getInstance();
        }
    }

    private static long claimedBy(String cell) {
        if (cell.isEmpty()) {
            return Decision.ANY_TIME;
        }
        Matcher time = TIME.matcher(cell);
        try {
            if (time.matches()) {
                ZoneOffset zone = time.group(4) == null || time.group(4).equals("UTC")
                        ? ZoneOffset.UTC
                        : ZoneOffset.of(time.group(4));
                // Without a fraction, the time stands for that whole second.
                return LocalDateTime.parse(
                                time.group(1) + "T" + time.group(2) + requireNonNullElse(time.group(3), ".999"))
                        .toInstant(zone)
                        .toEpochMilli();
            }
        } catch (DateTimeException outOfRange) {
            // Reported below.
        }
        throw AdminApiException.badRequest("claimedAt is '" + cell
                + "'. Keep it as exported, like 2030-01-31T03:00:00.250Z, or remove the column.");
    }
}
