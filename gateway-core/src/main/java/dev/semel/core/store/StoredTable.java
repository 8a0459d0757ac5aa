package dev.semel.core.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.async.Loop;
import dev.semel.core.codec.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/**
 * A small table of strings under one name in the store, which any gateway can change by compare-and-swap.
 *
 * <p>The stored value is a random version followed by a JSON array of rows. A later release may add cells at the end
 * of a row. A value that cannot be parsed reads as an empty table, and the next write replaces it.
 */
public record StoredTable(Store store, Loop loop, String name) {
    private static final JsonFactory JSON = new JsonFactory();
    private static final byte FORMAT = 2;
    private static final byte KIND = 'X';

    /** The table as it was read. The version is empty if the name had no value. */
    public record Snapshot(Bytes version, List<List<String>> rows, int sizeBytes) {
        public static final Snapshot ABSENT = new Snapshot(Bytes.EMPTY, List.of(), 0);

        public boolean exists() {
            return version.length() > 0;
        }
    }

    public CompletableFuture<Snapshot> read() {
        return store.get(name).thenApply(value -> value == null ? Snapshot.ABSENT : decode(value));
    }

    /** Replaces the rows, and returns false if the table has changed since it was read. No rows deletes it. */
    public CompletableFuture<Boolean> compareAndSet(Snapshot expected, List<List<String>> rows, long ttlMillis) {
        if (rows.isEmpty()) {
            return expected.exists() ? store.delete(name, expected.version.array()) : completedFuture(true);
        }
        byte[] value = encode(newVersion(loop), rows);
        // Unlike putIfAbsent, upsert still works when the store refuses new keys for lack of room.
        return expected.exists()
                ? store.replace(name, expected.version.array(), value, ttlMillis)
                : store.upsert(name, value, value, ttlMillis);
    }

    /** Applies a change to the current rows, and starts again if another gateway wrote in between. */
    public CompletableFuture<Void> update(UnaryOperator<List<List<String>>> change, long ttlMillis) {
        return read().thenCompose(current -> compareAndSet(current, change.apply(current.rows), ttlMillis))
                .thenCompose(written -> written ? completedFuture(null) : update(change, ttlMillis));
    }

    /** Writes a table that has only one writer, which keeps one {@link #newVersion version} for it. */
    public CompletableFuture<Boolean> overwrite(byte[] version, List<List<String>> rows, long ttlMillis) {
        return store.upsert(name, version, encode(version, rows), ttlMillis);
    }

    /** A version that no other value has. */
    public static byte[] newVersion(Loop loop) {
        byte[] version = new byte[Store.VERSION_BYTES];
        loop.random().nextBytes(version);
        version[0] = FORMAT;
        version[1] = KIND;
        return version;
    }

    private static byte[] encode(byte[] version, List<List<String>> rows) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(version);
        try (JsonGenerator json = JSON.createGenerator(out)) {
            json.writeStartArray();
            for (List<String> row : rows) {
                json.writeArray(row.toArray(String[]::new), 0, row.size());
            }
            json.writeEndArray();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return out.toByteArray();
    }

    public static Snapshot decode(byte[] value) {
        int start = Math.min(Store.VERSION_BYTES, value.length);
        List<List<String>> rows = new ArrayList<>();
        try (JsonParser json = JSON.createParser(value, start, value.length - start)) {
            json.nextToken();
            while (json.nextToken() == JsonToken.START_ARRAY) {
                List<String> row = new ArrayList<>();
                while (json.nextToken() == JsonToken.VALUE_STRING) {
                    row.add(json.getText());
                }
                rows.add(row);
            }
        } catch (IOException damaged) {
            rows.clear();
        }
        return new Snapshot(Bytes.of(Arrays.copyOf(value, start)), rows, value.length);
    }
}
