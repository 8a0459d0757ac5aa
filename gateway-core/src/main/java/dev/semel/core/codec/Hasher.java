package dev.semel.core.codec;

import dev.semel.core.memory.ScratchMemory;
import io.netty.util.concurrent.FastThreadLocal;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Builds an unambiguous byte form of some values, and hashes it with SHA-256. Each value is tagged or has a length, and
 * long parts are folded into their own hash as they come, so the buffer grows only with the number of values.
 */
public final class Hasher {
    /** A longer value is added as its hash. */
    public static final int INLINE_BYTES = 250;

    private static final int DIGEST_BYTES = 32;

    private static final int LONG = 251;
    private static final int ABSENT = 252;
    private static final int WIDE_CHAR = 0xFF;
    private static final FastThreadLocal<MessageDigest> SHA_256 = new FastThreadLocal<>() {
        @Override
        protected MessageDigest initialValue() {
            return sha256();
        }
    };

    private byte[] buffer;
    private int size;

    public Hasher() {
        this(128);
    }

    public Hasher(int capacity) {
        buffer = new byte[capacity];
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** The plain SHA-256 of some bytes, as other programs work it out. */
    public static byte[] sha256Of(Bytes bytes) {
        return digest(bytes.array(), bytes.offset(), bytes.length());
    }

    public Hasher tag(int tag) {
        reserve(1);
        buffer[size++] = (byte) tag;
        return this;
    }

    public Hasher add(@Nullable String text) {
        return text == null ? tag(ABSENT) : add(text, 0, text.length());
    }

    public Hasher add(String text, int from, int to) {
        int start = size;
        tag(0).appendChars(text, from, to);
        int length = size - start - 1;
        buffer[start] = (byte) Math.min(length, LONG);
        if (length > INLINE_BYTES) {
            fold(start, LONG);
        }
        return this;
    }

    public Hasher add(long number) {
        tag(Long.BYTES);
        for (int shift = Long.SIZE - Byte.SIZE; shift >= 0; shift -= Byte.SIZE) {
            tag((int) (number >>> shift));
        }
        return this;
    }

    public Hasher add(byte[] bytes) {
        return add(bytes, 0, bytes.length);
    }

    public Hasher add(Bytes bytes) {
        return add(bytes.array(), bytes.offset(), bytes.length());
    }

    public Hasher add(byte[] array, int offset, int length) {
        if (length > INLINE_BYTES) {
            return tag(LONG).append(digest(array, offset, length), 0, DIGEST_BYTES);
        }
        return tag(length).append(array, offset, length);
    }

    public byte[] digest() {
        return digestFrom(0);
    }

    public String hexDigest() {
        return HexFormat.of().formatHex(digest());
    }

    private byte[] digestFrom(int start) {
        return digest(buffer, start, size - start);
    }

    public int size() {
        return size;
    }

    public void truncate(int newSize) {
        size = newSize;
    }

    /** Replaces everything from {@code start} on with a tag and its hash. */
    public void fold(int start, int tag) {
        byte[] folded = digestFrom(start);
        size = start;
        tag(tag).append(folded, 0, DIGEST_BYTES);
    }

    /** Appends a copy of an earlier range. */
    public void repeat(int from, int to) {
        reserve(to - from);
        append(buffer, from, to - from);
    }

    /** Removes a range, and closes the gap. */
    public void remove(int from, int to) {
        System.arraycopy(buffer, to, buffer, from, size - to);
        size -= to - from;
    }

    @SuppressWarnings("deprecation") // Keeping the low byte of each char is the point, and this does it in one copy.
    private void appendChars(String text, int from, int to) {
        int narrow = from;
        while (narrow < to && text.charAt(narrow) < WIDE_CHAR) {
            narrow++;
        }
        reserve(narrow - from);
        text.getBytes(from, narrow, buffer, size);
        size += narrow - from;
        for (int i = narrow; i < to; i++) {
            char c = text.charAt(i);
            if (c >= WIDE_CHAR) {
                tag(WIDE_CHAR).tag(c >> 8);
            }
            tag(c);
        }
    }

    private Hasher append(byte[] array, int offset, int length) {
        reserve(length);
        System.arraycopy(array, offset, buffer, size, length);
        size += length;
        return this;
    }

    private void reserve(int bytes) {
        if (bytes > buffer.length - size) {
            int capacity = Math.max(size + bytes, 2 * buffer.length);
            ScratchMemory.need((long) buffer.length + capacity);
            buffer = Arrays.copyOf(buffer, capacity);
        }
    }

    private static byte[] digest(byte[] array, int offset, int length) {
        MessageDigest sha256 = SHA_256.get();
        sha256.update(array, offset, length);
        return sha256.digest();
    }
}
