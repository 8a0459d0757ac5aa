package dev.semel.core.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.fake.Identities;
import dev.semel.core.fake.PolicyBuilder;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.Headers;
import dev.semel.core.http.PathPattern;
import dev.semel.core.key.IdempotencyKey;
import dev.semel.core.key.KeyReader;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.ResponseCipher;
import dev.semel.core.record.ResponseCodec;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.record.UnreadableRecordException;
import dev.semel.core.select.BodyDocument;
import dev.semel.core.select.Selector;
import dev.semel.core.select.SelectorPlan;
import dev.semel.core.select.Template;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** What must hold for any bytes at all. {@link Fuzzing} looks for inputs, and {@link FuzzFindingsTest} keeps them. */
final class FuzzTargets {
    private static final Identities BY_HEADER = Identities.ignoring();
    private static final List<Selector> SELECTORS =
            PolicyBuilder.selectors("json:/id", "json:/a/0", "xml:/r/id", "xml:/r/@id", "form:id");
    private static final SelectorPlan PLAN =
            new SelectorPlan(SELECTORS, PolicyBuilder.selectors("json:/ts", "xml:/r/ts", "form:ts"));
    private static final ResponseCodec CODEC = new ResponseCodec(new ResponseCipher(List.of("old secret")));
    /** With the forms that the manual allows beyond RFC 8259. */
    private static final JsonFactory JSON = new JsonFactoryBuilder()
            .enable(
                    JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
                    JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
                    JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER,
                    JsonReadFeature.ALLOW_JAVA_COMMENTS,
                    JsonReadFeature.ALLOW_TRAILING_COMMA,
                    JsonReadFeature.ALLOW_SINGLE_QUOTES,
                    JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
            .build();

    private FuzzTargets() {}

    static void keys(byte[] input) {
        String text = Bytes.of(input).octets();
        assertThat(KeyReader.unquote('"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"'))
                .isEqualTo(text);
        List<String> key = BY_HEADER.key(RequestBuilder.keyed("k")
                .header("Idempotency-Key", text)
                .header("Cookie", text)
                .header("Host", text));
        if (!text.startsWith("\"") && !text.contains("\0")) {
            assertThat(key)
                    .isEqualTo(text.isEmpty() || text.length() > IdempotencyKey.MAX_BYTES ? null : List.of(text));
        } else if (key != null) {
            assertThat(key.get(0)).hasSizeBetween(1, IdempotencyKey.MAX_BYTES);
        }
    }

    /** The input is both a setting that a user wrote, and a body that selectors read. */
    static void selectors(byte[] input) {
        String text = Bytes.of(input).octets();
        ifAccepted(() -> Selector.parse(text), selector -> {
            assertThat(Selector.parse(selector.toString())).isEqualTo(selector);
            new SelectorPlan(List.of(selector), List.of());
        });
        ifAccepted(
                () -> Template.parse(text),
                template -> assertThat(template.literals())
                        .hasSize(template.selectors().size() + 1));
        for (String type : List.of("text/plain", "multipart/form-data; boundary=b", text)) {
            assertThat(read(Bytes.ofOctets("\"}<" + text + "\"}>").slice(3, 3 + input.length), type))
                    .isEqualTo(read(Bytes.of(input), type));
        }
        BodyDocument document = new BodyDocument(Bytes.of(input), EmptyHttpHeaders.INSTANCE, PLAN);
        if (document.parsesAs(Selector.Source.JSON)
                && PercentEncoding.octets(PercentEncoding.text(text)).equals(text)) {
            agreesWithTextParser(document, PercentEncoding.text(text).replaceFirst("^\uFEFF", ""));
        }
    }

    static void records(byte[] input) {
        CRC32C crc = new CRC32C();
        crc.update(input);
        try {
            KeyRecord record = KeyRecord.decode(ByteBuffer.allocate(input.length + 4)
                    .put(input)
                    .putInt((int) crc.getValue())
                    .array());
            assertThat(KeyRecord.decode(record.encode()).state()).isEqualTo(record.state());
            if (record.state() instanceof KeyRecord.Completed completed) {
                StoredResponse answer = CODEC.decode(completed, "name");
                assertThat(CODEC.decode(CODEC.encode(answer, "name"), "name").size())
                        .isEqualTo(answer.size());
            }
        } catch (UnreadableRecordException refused) {
            assertThat(refused.reason()).isNotBlank();
        }
    }

    static void paths(byte[] input) {
        String target = "/" + Bytes.of(input).octets();
        CanonicalPath path = CanonicalPath.of(target);
        assertThat(path.segments()).doesNotContain("", ".", "..");
        assertThat(List.of(
                        path.toString(),
                        "/x/.." + target,
                        "/." + target,
                        target + (target.contains("?") ? "/x" : "/?x")))
                .map(CanonicalPath::of)
                .containsOnly(path);
        assertThat(PercentEncoding.decode(PercentEncoding.encode(target))).isEqualTo(target);
        ifAccepted(
                () -> PathPattern.parse(target),
                pattern -> assertThat(pattern.matches(CanonicalPath.of(PercentEncoding.octets(target))))
                        .isTrue());
    }

    private static List<String> read(Bytes body, String type) {
        BodyDocument document = new BodyDocument(body, Headers.unchecked().set("Content-Type", type), PLAN);
        Hasher hasher = new Hasher();
        document.addCanonical(hasher);
        return Stream.concat(
                        SELECTORS.stream().map(document::text),
                        Stream.of(HexFormat.of().formatHex(hasher.digest())))
                .toList();
    }

    private static void agreesWithTextParser(BodyDocument document, String json) {
        try (JsonParser parser = JSON.createParser(json)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                boolean isId = token.isScalarValue()
                        && parser.getParsingContext().pathAsPointer().toString().equals("/id");
                if (isId && parser.getTextLength() < 1000 && UTF_8.newEncoder().canEncode(parser.getText())) {
                    assertThat(document.text(SELECTORS.get(0))).isEqualTo(PercentEncoding.octets(parser.getText()));
                }
            }
        } catch (IOException malformed) {
            throw new AssertionError("malformed JSON has a canonical form", malformed);
        }
    }

    private static <T> void ifAccepted(Supplier<T> parsing, Consumer<T> check) {
        T parsed;
        try {
            parsed = parsing.get();
        } catch (IllegalArgumentException refused) {
            assertThat(refused)
                    .isExactlyInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("'");
            return;
        }
        check.accept(parsed);
    }
}
