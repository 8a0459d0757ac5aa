package dev.semel.server.copy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.semel.core.store.Store;
import dev.semel.server.storage.BlockingStore;
import dev.semel.server.storage.ReservedNames;
import io.netty.util.collection.LongObjectHashMap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The hashes of all entries that copies from one source have written to a destination. It is kept in the destination, in
 * chunks that expire after the entries that they list, so a later pass can run from any machine.
 */
final class CopyJournal {
    private static final byte[] HEADER = "copy journal 1  ".getBytes(US_ASCII);
    /** A scan returns a whole chunk. */
    private static final int CHUNK_HASHES = (Store.HEAD_BYTES - Store.VERSION_BYTES) / Long.BYTES;

    private static final long MARGIN_MILLIS = Duration.ofDays(1).toMillis();

    private final BlockingStore destination;
    private final String namePrefix;
    private final LongObjectHashMap<Boolean> hashes = new LongObjectHashMap<>();

    /** Reads what earlier passes have recorded. */
    CopyJournal(BlockingStore destination, String source) throws IOException {
        this.destination = destination;
        namePrefix = ReservedNames.COPY_JOURNAL + Long.toHexString(EntryHash.ofName(source)) + "-";
        String cursor = null;
        do {
            String from = cursor;
            Store.Page page = destination.call(store -> store.scan(namePrefix, List.of(HEADER), from));
            for (Store.Entry chunk : page.entries()) {
                var listed =
                        ByteBuffer.wrap(chunk.head()).position(HEADER.length).asLongBuffer();
                while (listed.hasRemaining()) {
                    hashes.put(listed.get(), Boolean.TRUE);
                }
            }
            cursor = page.next();
        } while (cursor != null);
    }

    boolean contains(long entryHash) {
        return hashes.containsKey(entryHash);
    }

    /** Call it before writing the entries, so that a break in between leaves none unrecorded. */
    void record(List<HashedEntry> entries) throws IOException {
        var unlisted = entries.stream().filter(entry -> !contains(entry.hash())).toList();
        var chunks = new ArrayList<List<HashedEntry>>();
        for (int from = 0; from < unlisted.size(); from += CHUNK_HASHES) {
            chunks.add(unlisted.subList(from, Math.min(unlisted.size(), from + CHUNK_HASHES)));
        }
        destination.callForEach(chunks, (store, chunk) -> {
            var value = ByteBuffer.allocate(HEADER.length + chunk.size() * Long.BYTES)
                    .put(HEADER);
            chunk.forEach(entry -> value.putLong(entry.hash()));
            long longestTtl =
                    chunk.stream().mapToLong(HashedEntry::ttlMillis).max().orElseThrow();
            String name = namePrefix + Long.toHexString(EntryHash.of("", value.array()));
            return store.upsert(name, HEADER, value.array(), longestTtl + MARGIN_MILLIS);
        });
        unlisted.forEach(entry -> hashes.put(entry.hash(), Boolean.TRUE));
    }
}
