package dev.semel.server.admin.keys;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.record.StoredResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a body that an operator wrote. Clients will get it as it is, for as long as its key is kept. */
final class JsonBodies {
    private static final Pattern JSON_TYPE = Pattern.compile("(?i)[/+]json(?![\\w-])");
    private static final Pattern JSON_START =
            Pattern.compile("^[\\s\\h\\p{Cf}\\p{Pi}\\p{Pf}\"']*[{\\[]|^\\s*\"[^\"]*\"\\s*:");

    private JsonBodies() {}

    static boolean isJsonType(@Nullable String contentType) {
        return contentType != null && JSON_TYPE.matcher(contentType).find();
    }

    /** Checks the text without building a tree, which can be a hundred times its size. */
    static @Nullable JsonToken firstTokenIfJson(String text) {
        try (JsonParser parser = SettleRequest.JSON.createParser(text)) {
            JsonToken first = parser.nextToken();
            return parser.skipChildren().nextToken() == null ? first : null;
        } catch (IOException notJson) {
            return null;
        }
    }

    /** What is wrong with a body that seems meant as JSON, in words that follow "the body". */
    static Optional<String> fault(StoredResponse response) {
        String type = response.headers().get("Content-Type");
        if ((type != null && !isJsonType(type)) || response.headers().contains("Content-Encoding")) {
            return Optional.empty();
        }
        String text =
                PercentEncoding.text(requireNonNull(response.body()).bytes().octets());
        if (text.isEmpty() || firstTokenIfJson(text) != null) {
            return Optional.empty();
        }
        if (Spellings.hasCurlyQuote(text)) {
            return Optional.of("has curly quotes, and is not valid JSON");
        }
        if (type == null && !JSON_START.matcher(text).find()) {
            return Optional.empty();
        }
        return Optional.of(
                text.contains("\u00A0") ? "has a no-break space, and is not valid JSON" : "is not valid JSON");
    }
}
