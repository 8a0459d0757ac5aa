package dev.semel.core.select;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.Bytes;
import dev.semel.core.memory.ScratchMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A 64-bit hash that is equal for the same documents as {@link JsonDigest}, at about half its cost. An object's hash
 * comes from the sum of its members' hashes, so nothing is sorted or copied.
 *
 * <p>It is not cryptographic, and serves only to compare requests under one key. A forged match needs the first request's
 * key and caller, and gains only its replay.
 */
final class JsonChecksum {
    private static final Hasher64 XXH3 = Hashing.xxh3_64();

    // Added to each kind of value, so that "1" and 1, or {} and [], differ.
    private static final long LITERAL = 1;
    private static final long OBJECT = 2;
    private static final long ARRAY = 3;
    private static final long IGNORED = 4;

    private final JsonTokens tokens;

    /** The hashes of the names read so far of each object that is still open. */
    private long[] names = new long[16];

    private int openMembers;

    private JsonChecksum(JsonTokens tokens) {
        this.tokens = tokens;
    }

    /** The hash of a document less its ignored parts, or null if it has no canonical form. */
    static @Nullable Bytes ofDocument(JsonTokens tokens, JsonToken first, SelectorPlan.Step root) throws IOException {
        long hash = new JsonChecksum(tokens).container(first, root);
        return tokens.hasCanonicalForm()
                ? Bytes.of(ByteBuffer.allocate(Long.BYTES).putLong(hash).array())
                : null;
    }

    private long value(JsonToken token, SelectorPlan.Step step) throws IOException {
        if (token == JsonToken.VALUE_STRING) {
            int end = tokens.plainStringEnd();
            return end < 0 ? hash(tokens.string()) : hash(tokens.offset() + 1, end);
        }
        return token.isStructStart() ? container(token, step) : hash(tokens.offset(), tokens.literalEnd()) + LITERAL;
    }

    private long container(JsonToken token, SelectorPlan.Step step) throws IOException {
        Bytes skipped = tokens.skipIfTooDeep();
        if (skipped != null) {
            return hash(skipped);
        }
        return token == JsonToken.START_OBJECT ? object(step) : array(step);
    }

    private long object(SelectorPlan.Step step) throws IOException {
        int first = openMembers;
        long sum = 0;
        long seen = 0;
        boolean mayRepeat = false;
        for (JsonTokens.Name name = tokens.nextName(); name != null; name = tokens.nextName()) {
            SelectorPlan.Step child = tokens.step(step, name);
            long nameHash = name.hash();
            long member = XXH3.hashLongLongToLong(nameHash, value(tokens.next(), child));
            sum += child.ignored ? 0 : member;
            keep(nameHash);
            // The low bits of the hashes show that most objects have no name twice, and spare them the sorting.
            mayRepeat |= (seen & (1L << nameHash)) != 0;
            seen |= 1L << nameHash;
        }
        if (mayRepeat) {
            findDuplicates(first);
        }
        openMembers = first;
        return XXH3.hashLongLongToLong(OBJECT, sum);
    }

    private void findDuplicates(int first) {
        Arrays.sort(names, first, openMembers);
        for (int i = first + 1; i < openMembers; i++) {
            if (names[i] == names[i - 1]) {
                tokens.noteDuplicateName();
            }
        }
    }

    private void keep(long nameHash) {
        if (!tokens.admitsMember(openMembers)) {
            return;
        }
        if (openMembers == names.length) {
            ScratchMemory.need(3L * Long.BYTES * openMembers);
            names = Arrays.copyOf(names, 2 * openMembers);
        }
        names[openMembers++] = nameHash;
    }

    private long array(SelectorPlan.Step step) throws IOException {
        long hash = ARRAY;
        int index = 0;
        for (JsonToken token = tokens.next(); token != JsonToken.END_ARRAY; token = tokens.next()) {
            SelectorPlan.Step child = step.element(index++);
            long element = value(token, child);
            hash = XXH3.hashLongLongToLong(hash, child.ignored ? IGNORED : element);
        }
        return XXH3.hashLongLongToLong(ARRAY, hash);
    }

    /** Hashes a range of the input, without an object for each value. */
    private long hash(int from, int to) {
        return XXH3.hashBytesToLong(tokens.input.array(), tokens.input.offset() + from, to - from);
    }

    private static long hash(Bytes bytes) {
        return XXH3.hashBytesToLong(bytes.array(), bytes.offset(), bytes.length());
    }
}
