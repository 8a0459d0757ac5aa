package dev.semel.core.record;

import static java.util.Objects.requireNonNullElse;

import dev.semel.core.async.Loop;
import dev.semel.core.codec.Bytes;
import dev.semel.core.http.ContentCoding;
import dev.semel.core.http.Headers;
import dev.semel.core.http.WholeBody;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.function.Function;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** Turns an response's headers and body into the bytes of a completed record, compressed and perhaps encrypted. */
public final class ResponseCodec {
    private static final int BODY_KEPT = 1;
    private static final int COMPRESSED = 2;
    private static final int ENCRYPTED = 4;
    private static final int MIN_COMPRESSED_BYTES = 256;
    /** LZ4 cannot shrink anything further, so a record that claims more is corrupt. */
    private static final int MAX_RATIO = 255;

    private static final LZ4Compressor COMPRESSOR = LZ4Factory.fastestInstance().fastCompressor();
    private static final LZ4SafeDecompressor DECOMPRESSOR =
            LZ4Factory.fastestInstance().safeDecompressor();
    private static final ThreadLocal<byte[]> SCRATCH = ThreadLocal.withInitial(() -> new byte[Loop.INLINE_BYTES]);

    private final ResponseCipher secrets;

    public ResponseCodec(ResponseCipher secrets) {
        this.secrets = secrets;
    }

    public KeyRecord.Completed encode(StoredResponse response, String recordName) {
        return encode(
                response,
                recordName,
                borrowed -> new KeyRecord.Completed(
                        borrowed.status(), borrowed.response().copy()));
    }

    /** Spares a copy of the body. What {@code use} is given lies in this thread's buffer, so it must not be kept. */
    public <T> T encode(StoredResponse response, String recordName, Function<KeyRecord.Completed, T> use) {
        WholeBody body = requireNonNullElse(response.body(), WholeBody.EMPTY);
        RecordWriter head = new RecordWriter(32 * response.headers().size() + 8)
                .u8((response.body() == null ? 0 : BODY_KEPT) | (secrets.encrypts() ? ENCRYPTED : 0))
                .varint(body.length());
        int clearBytes = head.bytes().length();
        writeLines(response.headers(), head);
        writeLines(body.trailers(), head);
        Bytes plain = join(head.bytes(), body.bytes(), ContentCoding.isCoded(response.headers()));
        if (!secrets.encrypts()) {
            return use.apply(new KeyRecord.Completed(response.status(), plain));
        }
        RecordWriter sealed = new RecordWriter(plain.length() + 32).raw(plain.slice(0, clearBytes));
        secrets.encrypt(plain.slice(clearBytes, plain.length()), recordName, sealed);
        return use.apply(new KeyRecord.Completed(response.status(), sealed.bytes()));
    }

    /** A response of which only the status is left: no flags, no body, no headers and no trailers. */
    public static KeyRecord.Completed notKept(int status) {
        return new KeyRecord.Completed(
                status, new RecordWriter(4).u8(0).varint(0).text("").text("").bytes());
    }

    /** The size of the body that {@link #decode} will give. */
    static long bodyLength(KeyRecord.Completed completed) {
        RecordReader in = new RecordReader(completed.response());
        in.u8();
        return in.varint();
    }

    public StoredResponse decode(KeyRecord.Completed completed, String recordName) {
        RecordReader in = new RecordReader(completed.response());
        int flags = in.u8();
        long length = in.varint();
        if (flags > (BODY_KEPT | COMPRESSED | ENCRYPTED)) {
            throw UnreadableRecordException.foreign(
                    "its response is in a form that this version of Semel does not know");
        }
        if ((flags & ENCRYPTED) != 0) {
            in = new RecordReader(secrets.decrypt(in, recordName));
        }
        HttpHeaders headers = readLines(in);
        HttpHeaders trailers = readLines(in);
        Bytes body = (flags & COMPRESSED) == 0 ? in.rest() : decompress(in.rest(), length);
        if (body.length() != length) {
            throw UnreadableRecordException.corrupt("its body has the wrong length");
        }
        return new StoredResponse(
                completed.status(), headers, (flags & BODY_KEPT) == 0 ? null : new WholeBody(body, trailers));
    }

    private static void writeLines(HttpHeaders headers, RecordWriter out) {
        for (var lines = headers.iteratorCharSequence(); lines.hasNext(); ) {
            var line = lines.next();
            if (!HttpHeaderNames.CONTENT_LENGTH.contentEqualsIgnoreCase(line.getKey())) {
                out.text(line.getKey().toString()).text(line.getValue().toString());
            }
        }
        out.text("");
    }

    private static HttpHeaders readLines(RecordReader in) {
        String name = in.text();
        HttpHeaders headers = name.isEmpty() ? EmptyHttpHeaders.INSTANCE : Headers.unchecked();
        for (; !name.isEmpty(); name = in.text()) {
            headers.add(name, in.text());
        }
        return headers;
    }

    /** The head, and then the shorter of the body and its compressed form. It is valid until this thread's next call. */
    private static Bytes join(Bytes head, Bytes body, boolean isCoded) {
        int start = head.length();
        int room = start + COMPRESSOR.maxCompressedLength(body.length());
        byte[] out = room <= Loop.INLINE_BYTES ? SCRATCH.get() : new byte[room];
        System.arraycopy(head.array(), head.offset(), out, 0, start);
        // LZ4 takes ever longer strides through bytes that do not shrink, so those cost little more than their copy.
        int length = isCoded || body.length() < MIN_COMPRESSED_BYTES
                ? body.length()
                : COMPRESSOR.compress(body.array(), body.offset(), body.length(), out, start);
        if (length < body.length()) {
            out[0] |= COMPRESSED;
            return new Bytes(out, 0, start + length);
        }
        System.arraycopy(body.array(), body.offset(), out, start, body.length());
        return new Bytes(out, 0, start + body.length());
    }

    private static Bytes decompress(Bytes packed, long length) {
        if (length > Math.min((long) MAX_RATIO * packed.length(), Integer.MAX_VALUE - 8)) {
            throw UnreadableRecordException.corrupt("its body has an impossible length");
        }
        byte[] body = new byte[(int) length];
        try {
            return new Bytes(
                    body, 0, DECOMPRESSOR.decompress(packed.array(), packed.offset(), packed.length(), body, 0));
        } catch (LZ4Exception malformed) {
            throw UnreadableRecordException.corrupt("its body does not decompress");
        }
    }
}
