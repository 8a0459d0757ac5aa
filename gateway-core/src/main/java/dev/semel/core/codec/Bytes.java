package dev.semel.core.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A range of an array that nobody changes any more. The collector frees it, so it needs no owner. */
public final class Bytes {
    public static final Bytes EMPTY = of(new byte[0]);

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EACH_BYTE = 0x0101010101010101L;

    private final byte[] array;
    private final int offset;
    private final int length;

    public Bytes(byte[] array, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, array.length);
        this.array = array;
        this.offset = offset;
        this.length = length;
    }

    public static Bytes of(byte[] array) {
        return new Bytes(array, 0, array.length);
    }

    public static Bytes utf8(String text) {
        return of(text.getBytes(UTF_8));
    }

    /** The bytes of a string that holds one in each char. */
    public static Bytes ofOctets(String octets) {
        return of(octets.getBytes(ISO_8859_1));
    }

    public byte[] array() {
        return array;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    public byte at(int index) {
        return array[offset + index];
    }

    public Bytes slice(int from, int to) {
        Objects.checkFromToIndex(from, to, length);
        return new Bytes(array, offset + from, to - from);
    }

    /** The same bytes in an array of their own. */
    public Bytes copy() {
        return of(Arrays.copyOfRange(array, offset, offset + length));
    }

    /** Where {@code part} first starts at or after {@code from}, or -1. It takes linear time on any input. */
    public int indexOf(Bytes part, int from) {
        int found = ByteBufUtil.indexOf(part.buffer(), slice(from, length).buffer());
        return found < 0 ? -1 : from + found;
    }

    /** Where the byte first is at or after {@code from}, or the length if it is nowhere. */
    public int find(char wanted, int from) {
        int at = from;
        while (at < length && at(at) != wanted) {
            at++;
        }
        return at;
    }

    /** Like {@link #find}, for the first of either of two ASCII bytes. It looks at eight bytes at a time. */
    public int findEither(int one, int other, int from) {
        int at = from;
        for (; at <= length - Long.BYTES; at += Long.BYTES) {
            long word = (long) LONGS.get(array, offset + at);
            long found = zeroBytes(word ^ (one * EACH_BYTE)) | zeroBytes(word ^ (other * EACH_BYTE));
            if (found != 0) {
                return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
            }
        }
        while (at < length && at(at) != one && at(at) != other) {
            at++;
        }
        return at;
    }

    /** Sets the top bit of the word's lowest zero byte, and of no byte below it. */
    private static long zeroBytes(long word) {
        return (word - EACH_BYTE) & ~word & (EACH_BYTE << 7);
    }

    public boolean hasAt(int index, Bytes part) {
        return index >= 0
                && index + part.length <= length
                && Arrays.equals(
                        array,
                        offset + index,
                        offset + index + part.length,
                        part.array,
                        part.offset,
                        part.offset + part.length);
    }

    /** A view, which need not be released. */
    public ByteBuf buffer() {
        return Unpooled.wrappedBuffer(array, offset, length);
    }

    public InputStream stream() {
        return new ByteArrayInputStream(array, offset, length);
    }

    /** A string with one of these bytes in each char. */
    public String octets() {
        return new String(array, offset, length, ISO_8859_1);
    }

    public String hex() {
        return HexFormat.of().formatHex(array, offset, offset + length);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bytes that
                && Arrays.equals(array, offset, offset + length, that.array, that.offset, that.offset + that.length);
    }

    @Override
    public int hashCode() {
        return ByteBuffer.wrap(array, offset, length).hashCode();
    }

    @Override
    public String toString() {
        return length + " bytes";
    }
}
