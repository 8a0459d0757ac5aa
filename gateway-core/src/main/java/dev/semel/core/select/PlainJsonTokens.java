package dev.semel.core.select;

import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.Bytes;
import io.netty.util.concurrent.FastThreadLocal;
import java.io.IOException;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * The tokens of the JSON that nearly all clients send: RFC 8259, with names in unescaped ASCII. Every new key's body is
 * read once, and this takes about half of Jackson's time for it, because it only finds where each token lies. It gives up
 * on any other document, and on every error, so {@link JacksonTokens} alone decides what those mean.
 */
final class PlainJsonTokens extends JsonTokens {
    private static final int MAX_NUMBER_BYTES = 1000;
    private static final int NAME_SLOT_BITS = 9;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
    private static final Bytes TRUE = Bytes.utf8("true");
    private static final Bytes FALSE = Bytes.utf8("false");
    private static final Bytes NULL = Bytes.utf8("null");

    /** It has no stack trace, since it is no fault. */
    private static final class NotPlainException extends IOException {
        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }

    /** A name that this thread has met, with its bytes packed into two numbers. */
    private record KnownName(long front, long back, Name name) {}

    private static final FastThreadLocal<@Nullable KnownName[]> KNOWN_NAMES = new FastThreadLocal<>() {
        @Override
        protected @Nullable KnownName[] initialValue() {
            return new KnownName[1 << NAME_SLOT_BITS];
        }
    };

    private final @Nullable KnownName[] knownNames = KNOWN_NAMES.get();

    private final byte[] array;
    private final int base;
    private final int length;

    /** A bit for each open container, the innermost lowest. It is set for an array. */
    private long arrays;

    private int depth;
    private int tokenStart;
    private int tokenEnd;
    private boolean needsComma;
    private boolean hasEscape;

    private PlainJsonTokens(Bytes input) {
        super(input);
        array = input.array();
        base = input.offset();
        length = input.length();
    }

    /** The result of the pass, or null if the text is not a plain object or array. */
    static <T> @Nullable T read(Bytes text, Pass<T> pass) {
        // A longer text could pass the limit on the size of its names.
        if (text.length() > BoundedJsonFactory.MAX_TABLE_BYTES) {
            return null;
        }
        try {
            PlainJsonTokens tokens = new PlainJsonTokens(text);
            JsonToken first = tokens.next();
            return first.isStructStart() ? pass.read(tokens, first) : null;
        } catch (IOException notPlain) {
            return null;
        }
    }

    @Override
    JsonToken next() throws IOException {
        int first = advance();
        if (isInArray()) {
            if (first == ']') {
                close();
                return JsonToken.END_ARRAY;
            }
            first = afterComma(first);
        }
        needsComma = true;
        return switch (first) {
            case '"' -> scanString();
            case '{' -> open(JsonToken.START_OBJECT);
            case '[' -> open(JsonToken.START_ARRAY);
            case 't' -> scanWord(TRUE, JsonToken.VALUE_TRUE);
            case 'f' -> scanWord(FALSE, JsonToken.VALUE_FALSE);
            case 'n' -> scanWord(NULL, JsonToken.VALUE_NULL);
            default -> scanNumber();
        };
    }

    @Override
    @Nullable
    Name nextName() throws IOException {
        int first = advance();
        if (first == '}') {
            close();
            return null;
        }
        require(afterComma(first) == '"');
        int start = tokenEnd;
        int end = start;
        long front = 0;
        long back = 0;
        for (int c = at(end); c != '"'; c = at(++end)) {
            require(c >= ' ' && c < JsonStrictness.MASK && c != '\\');
            front = (front << Byte.SIZE) | (back >>> (Long.SIZE - Byte.SIZE));
            back = back << Byte.SIZE | c;
        }
        tokenEnd = end + 1;
        require(advance() == ':' && end - start <= JsonStrictness.MAX_NAME_BYTES);
        return end - start <= 2 * Long.BYTES ? shortName(front, back, start, end) : name(start, end);
    }

    @Override
    int offset() {
        return tokenStart;
    }

    @Override
    int literalEnd() {
        return tokenEnd;
    }

    @Override
    int plainStringEnd() {
        return hasEscape ? -1 : tokenEnd - 1;
    }

    @Override
    <T> T readAgain(int start, Pass<T> pass) throws IOException {
        PlainJsonTokens again = new PlainJsonTokens(input.slice(start, tokenEnd));
        return pass.read(again, again.next());
    }

    @Override
    int depth() {
        return depth;
    }

    @Override
    void skipChildren() throws IOException {
        for (int outer = depth - 1; depth > outer; ) {
            if (isInArray() || nextName() != null) {
                next();
            }
        }
    }

    private Name shortName(long front, long back, int start, int end) {
        int slot = (int) (((front + back) * GOLDEN_RATIO) >>> (Long.SIZE - NAME_SLOT_BITS));
        KnownName known = knownNames[slot];
        if (known == null || known.front != front || known.back != back) {
            known = new KnownName(front, back, name(start, end));
            knownNames[slot] = known;
        }
        return known.name;
    }

    private Name name(int start, int end) {
        return new Name(input.slice(start, end).octets());
    }

    /** Makes the next byte that is not white space the current token, and gives it. */
    private int advance() {
        int start = tokenEnd;
        int first = at(start);
        while (isWhiteSpace(first)) {
            first = at(++start);
        }
        tokenStart = start;
        tokenEnd = start + 1;
        return first;
    }

    private int afterComma(int first) throws IOException {
        if (!needsComma) {
            return first;
        }
        require(first == ',');
        return advance();
    }

    private boolean isInArray() {
        return (arrays & 1) != 0;
    }

    private JsonToken open(JsonToken start) throws IOException {
        require(++depth <= Long.SIZE);
        arrays = arrays << 1 | (start == JsonToken.START_ARRAY ? 1 : 0);
        needsComma = false;
        return start;
    }

    private void close() {
        depth--;
        arrays >>>= 1;
        needsComma = true;
    }

    /** Like the lenient dialect, it takes any bytes between the quotes. */
    private JsonToken scanString() throws IOException {
        int end = input.findEither('"', '\\', tokenEnd);
        hasEscape = at(end) != '"';
        while (at(end) != '"') {
            end = input.findEither('"', '\\', afterEscape(end));
        }
        tokenEnd = end + 1;
        return JsonToken.VALUE_STRING;
    }

    private int afterEscape(int backslashAt) throws IOException {
        int kind = at(backslashAt + 1);
        require("\"\\/bfnrtu".indexOf(kind) >= 0);
        int end = backslashAt + (kind == 'u' ? 6 : 2);
        for (int digit = backslashAt + 2; digit < end; digit++) {
            require(HexFormat.isHexDigit(at(digit)));
        }
        return end;
    }

    private JsonToken scanWord(Bytes word, JsonToken token) throws IOException {
        require(input.hasAt(tokenStart, word));
        tokenEnd = tokenStart + word.length();
        return token;
    }

    private JsonToken scanNumber() throws IOException {
        int start = at(tokenStart) == '-' ? tokenStart + 1 : tokenStart;
        int integerEnd = at(start) == '0' ? start + 1 : afterDigits(start);
        int end = at(integerEnd) == '.' ? afterDigits(integerEnd + 1) : integerEnd;
        if (at(end) == 'e' || at(end) == 'E') {
            end = afterDigits(at(end + 1) == '+' || at(end + 1) == '-' ? end + 2 : end + 1);
        }
        require(end - start <= MAX_NUMBER_BYTES);
        tokenEnd = end;
        return end == integerEnd ? JsonToken.VALUE_NUMBER_INT : JsonToken.VALUE_NUMBER_FLOAT;
    }

    private int afterDigits(int start) throws IOException {
        int end = start;
        while (at(end) >= '0' && at(end) <= '9') {
            end++;
        }
        require(end > start);
        return end;
    }

    /** Past the end it is 0, which no token has. */
    private int at(int index) {
        return index < length ? array[base + index] : 0;
    }

    private static void require(boolean isPlain) throws NotPlainException {
        if (!isPlain) {
            throw new NotPlainException();
        }
    }
}
