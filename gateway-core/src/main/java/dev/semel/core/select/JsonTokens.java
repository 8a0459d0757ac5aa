package dev.semel.core.select;

import com.dynatrace.hash4j.hashing.Hashing;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.memory.Footprint;
import dev.semel.core.memory.ScratchMemory;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The tokens of one JSON document. Strings without escapes are taken straight from the input and never decoded. */
abstract sealed class JsonTokens permits JacksonTokens, PlainJsonTokens {
    /** A document that is deeper or wider than these has no canonical form. */
    private static final int CANONICAL_DEPTH = 256;

    private static final int MAX_OPEN_MEMBERS = 200_000;
    private static final Bytes BYTE_ORDER_MARK = Bytes.utf8("\uFEFF");

    /** One pass over an object or an array, whose first token has been read. It may be broken off and begun again. */
    interface Pass<T> {
        T read(JsonTokens tokens, JsonToken first) throws IOException;
    }

    /** A member's name. One that comes again is often the same object, and is then hashed only once. */
    static final class Name {
        final String text;
        private long hash;

        Name(String text) {
            this.text = text;
        }

        long hash() {
            if (hash == 0) {
                hash = Hashing.xxh3_64().hashCharsToLong(text);
            }
            return hash;
        }
    }

    final Bytes input;
    private boolean ambiguous;

    JsonTokens(Bytes input) {
        this.input = input;
    }

    /** The first byte after any byte order mark and white space, or 0 if there is none. */
    static byte firstByte(Bytes body) {
        int at = valueStart(body);
        return at < body.length() ? body.at(at) : 0;
    }

    static int valueStart(Bytes body) {
        int at = textStart(body);
        while (at < body.length() && Character.isWhitespace(body.at(at))) {
            at++;
        }
        return at;
    }

    /** The offset of the partner of the quote at this offset, or one at or past the end if it has none. */
    static int closingQuote(Bytes text, int quoteAt) {
        byte quote = text.at(quoteAt);
        int end = text.findEither(quote, '\\', quoteAt + 1);
        while (end < text.length() && text.at(end) != quote) {
            end = text.findEither(quote, '\\', end + 2);
        }
        return end;
    }

    /** Reads the body strictly if it can, and otherwise in the given dialect. A lone scalar gives {@code otherwise}. */
    static <T> T read(Bytes body, JsonStrictness loosest, Pass<T> pass, T otherwise) throws UnreadableException {
        Bytes text = body.slice(textStart(body), body.length());
        T plain = loosest == JsonStrictness.LENIENT ? PlainJsonTokens.read(text, pass) : null;
        return plain != null ? plain : JacksonTokens.readText(text, loosest, pass, otherwise);
    }

    /** The next value, or the end of its array. */
    abstract JsonToken next() throws IOException;

    /** The next member's name, or null at the end of the object. */
    abstract @Nullable Name nextName() throws IOException;

    /** Where the current token starts. */
    abstract int offset();

    /** Where the current number, boolean or null ends. */
    abstract int literalEnd() throws IOException;

    /** Where the current string's closing quote is, or -1 if the string has an escape. */
    abstract int plainStringEnd();

    /** Makes another pass over the container that began at this offset, and has just ended. */
    abstract <T> T readAgain(int start, Pass<T> pass) throws IOException;

    /** How many containers of the whole document are open. */
    abstract int depth();

    /** Goes to the end of the container that has just begun. */
    abstract void skipChildren() throws IOException;

    /** Where the plan goes for the name that has just been read. */
    SelectorPlan.Step step(SelectorPlan.Step parent, Name name) {
        return parent.hasChildren() ? parent.child(name.text) : SelectorPlan.Step.ELSEWHERE;
    }

    /** The text of the current string, which has escapes. It is null if its bytes are not UTF-8. */
    @Nullable
    String decode() throws IOException {
        try (JsonParser parser = JsonStrictness.LENIENT.utf8Parser(input.slice(offset(), input.length()))) {
            return parser.nextTextValue();
        } catch (IOException notUtf8) {
            return null;
        }
    }

    /** The current string in UTF-8, or in whatever charset it came in. */
    final Bytes string() throws IOException {
        int end = plainStringEnd();
        return end < 0 ? escapedString() : input.slice(offset() + 1, end);
    }

    /** The current number, boolean or null, as it is written. */
    final Bytes literal() throws IOException {
        return input.slice(offset(), literalEnd());
    }

    /** Passes over a container that is too deep for a canonical form, and gives its text. It is null for any other. */
    final @Nullable Bytes skipIfTooDeep() throws IOException {
        if (depth() <= CANONICAL_DEPTH) {
            return null;
        }
        ambiguous = true;
        int start = offset();
        skipChildren();
        return input.slice(start, offset());
    }

    /** Whether a canonical form may have another member, when the objects that are still open have this many. */
    final boolean admitsMember(int openMembers) {
        boolean fits = openMembers < MAX_OPEN_MEMBERS;
        ambiguous |= !fits;
        return fits;
    }

    final void noteDuplicateName() {
        ambiguous = true;
    }

    /**
     * Whether the document, which has just ended, has a canonical form. One that is too deep or too wide has none. Nor
     * has one with a duplicate name or with text after its end, because backends differ on what those mean.
     */
    final boolean hasCanonicalForm() {
        for (int at = offset() + 1; at < input.length(); at++) {
            if (!isWhiteSpace(input.at(at))) {
                return false;
            }
        }
        return !ambiguous;
    }

    static boolean isWhiteSpace(int c) {
        return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
    }

    /** What lies between the current token's quotes. */
    final Bytes quotedText() {
        int quoteAt = offset();
        return input.slice(quoteAt + 1, Math.min(closingQuote(input, quoteAt), input.length()));
    }

    private Bytes escapedString() throws IOException {
        Bytes written = quotedText();
        if (written.length() <= JsonStrictness.MAX_DECODED_BYTES) {
            ScratchMemory.need(Footprint.ofText(written.length()));
            String text = decode();
            if (text != null && !hasLoneSurrogate(text)) {
                return Bytes.utf8(text);
            }
        }
        // Too long to decode, not UTF-8, or half a surrogate pair. The prefix keeps the hash apart from any UTF-8 text.
        return Bytes.ofOctets('\u00FF' + new Hasher().add(written).hexDigest());
    }

    private static boolean hasLoneSurrogate(String text) {
        int at = 0;
        while (at < text.length()) {
            int point = text.codePointAt(at);
            if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
                return true;
            }
            at += Character.charCount(point);
        }
        return false;
    }

    private static int textStart(Bytes body) {
        return body.hasAt(0, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
    }
}
