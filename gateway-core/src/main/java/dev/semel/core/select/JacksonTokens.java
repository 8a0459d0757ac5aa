package dev.semel.core.select;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.PercentEncoding;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The tokens of any document that a {@link JsonStrictness} accepts, as Jackson finds them. */
final class JacksonTokens extends JsonTokens {
    /** Keeps a name that is given as it was written apart from any decoded one. */
    private static final char AS_WRITTEN = '\uFFFF';

    private final JsonStrictness dialect;
    private final JsonParser parser;

    /** How deep the input lies in a larger document. */
    private final int baseDepth;

    private boolean nameIsAsWritten;

    private JacksonTokens(Bytes input, JsonStrictness dialect, JsonParser parser, int baseDepth) {
        super(input);
        this.dialect = dialect;
        this.parser = parser;
        this.baseDepth = baseDepth;
    }

    /** Like {@link JsonTokens#read}, for a text with no byte order mark. */
    static <T> T readText(Bytes text, JsonStrictness loosest, Pass<T> pass, T otherwise) throws UnreadableException {
        try {
            return readAs(JsonStrictness.STRICT, text, pass, otherwise);
        } catch (UnreadableException notStrict) {
            return readAs(loosest, text, pass, otherwise);
        }
    }

    private static <T> T readAs(JsonStrictness dialect, Bytes text, Pass<T> pass, T otherwise)
            throws UnreadableException {
        try (JsonParser parser = dialect.parser(text)) {
            JsonToken first = parser.nextToken();
            return first == null || first.isScalarValue()
                    ? otherwise
                    : pass.read(new JacksonTokens(text, dialect, parser, 0), first);
        } catch (StreamConstraintsException tooMuch) {
            throw UnreadableException.pastLimit("JSON over " + JsonStrictness.MAX_DEPTH + " deep, a name over "
                    + JsonStrictness.MAX_NAME_BYTES + " bytes, over " + BoundedJsonFactory.MAX_TABLE_BYTES
                    + " bytes in different names or a number over " + JsonStrictness.MAX_DECODED_BYTES + " bytes");
        } catch (IOException malformed) {
            throw UnreadableException.malformed("a body that is not valid JSON");
        }
    }

    @Override
    JsonToken next() throws IOException {
        return parser.nextToken();
    }

    @Override
    @Nullable
    Name nextName() throws IOException {
        String name = parser.nextFieldName();
        nameIsAsWritten = dialect == JsonStrictness.LENIENT && name != null && name.indexOf(JsonStrictness.MASK) >= 0;
        if (!nameIsAsWritten) {
            return name == null ? null : new Name(name);
        }
        byte first = input.at(offset());
        return new Name(AS_WRITTEN + (first == '"' || first == '\'' ? quotedText() : literal()).octets());
    }

    @Override
    SelectorPlan.Step step(SelectorPlan.Step parent, Name name) {
        return nameIsAsWritten ? parent.child(PercentEncoding.text(name.text.substring(1))) : super.step(parent, name);
    }

    @Override
    int offset() {
        return (int) parser.currentTokenLocation().getByteOffset();
    }

    @Override
    int literalEnd() throws IOException {
        return offset() + parser.getTextLength();
    }

    @Override
    int plainStringEnd() {
        int start = offset();
        int end = input.findEither(input.at(start), '\\', start + 1);
        return end < input.length() && input.at(end) == '\\' ? -1 : end;
    }

    @Override
    @Nullable
    String decode() throws IOException {
        return dialect == JsonStrictness.STRICT ? parser.getText() : super.decode();
    }

    @Override
    <T> T readAgain(int start, Pass<T> pass) throws IOException {
        Bytes container = input.slice(start, offset() + 1);
        try (JsonParser again = dialect.parser(container)) {
            return pass.read(new JacksonTokens(container, dialect, again, depth()), again.nextToken());
        }
    }

    @Override
    int depth() {
        return baseDepth + parser.getParsingContext().getNestingDepth();
    }

    @Override
    void skipChildren() throws IOException {
        parser.skipChildren();
    }
}
