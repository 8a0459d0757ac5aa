package dev.semel.core.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One loop's view of the shared store. It is called on that loop, and its futures complete there, within the store's
 * timeout. They fail with a {@link StoreException}, or with an {@code overloaded} refusal when a large value is there
 * but cannot be fetched in time. A write that succeeds is as durable as the store can make it.
 *
 * <p>A name is short ASCII text that starts with a group in braces, such as {@code {Zm9vYmFy}r…}. Calls on names of one
 * group take effect in the order made, except that a large value may be read later.
 * The <em>version</em> of a value is its first {@link #VERSION_BYTES} bytes; a
 * {@code version} argument is any array that starts with them, usually the value as it was read. No caller changes an
 * array after passing or receiving it.
 */
public interface Store {
    int VERSION_BYTES = 16;

    /** How much of each value a scan returns. */
    int HEAD_BYTES = 4096;

    /** A time to live for values that never expire. */
    long FOREVER = 0;

    /** The value, or null when there is none. */
    CompletableFuture<byte @Nullable []> get(String name);

    /** Like {@link #get}, but a long value may be cut off after this many bytes, so that the rest is not fetched. */
    CompletableFuture<byte @Nullable []> head(String name, int bytes);

    /**
     * Stores the value and gives null, or gives the value that is already there. This is the only call that a store
     * short of room refuses, and it does so only when the name is absent.
     */
    CompletableFuture<byte @Nullable []> putIfAbsent(String name, byte[] value, long ttlMillis);

    /**
     * Stores the value if the present one has this version. It also does so if the present one has the new value's
     * version, so that a call whose reply was lost can be repeated.
     */
    CompletableFuture<Boolean> replace(String name, byte[] version, byte[] value, long ttlMillis);

    /** Like {@link #replace}, but stores the value when the name is absent too. */
    CompletableFuture<Boolean> upsert(String name, byte[] version, byte[] value, long ttlMillis);

    /** Removes the value if it has this version, and says whether it did. */
    CompletableFuture<Boolean> delete(String name, byte[] version);

    /** Removes whatever value is there now, and says whether it did. */
    default CompletableFuture<Boolean> deleteAny(String name) {
        return get(name).thenCompose(value -> value == null ? completedFuture(false) : delete(name, value));
    }

    /**
     * Replaces the value, or its absence, by what {@code change} makes of it, and starts again if another wrote in between.
     * It gives false, and writes nothing, if the change gives null.
     */
    default CompletableFuture<Boolean> update(
            String name, Function<byte @Nullable [], CompletableFuture<@Nullable Write>> change) {
        return get(name)
                .thenCompose(present -> change.apply(present)
                        .thenCompose(write -> write == null
                                ? completedFuture(false)
                                : upsert(name, present == null ? write.value : present, write.value, write.ttlMillis)
                                        .thenCompose(
                                                written -> written ? completedFuture(true) : update(name, change))));
    }

    /**
     * One bounded step through the values whose name starts with {@code namePrefix} and whose bytes start with one of
     * {@code valuePrefixes}. A page may be empty before the end, and an entry may come twice.
     *
     * @param cursor null to start, and then the last page's {@link Page#next}
     */
    CompletableFuture<Page> scan(String namePrefix, List<byte[]> valuePrefixes, @Nullable String cursor);

    /**
     * Removes every trace of replaced and deleted values from the store's files, where Semel owns those. It reads the
     * whole file, at about a second for each gigabyte, so it may outlast the store's timeout. Other calls go on meanwhile.
     */
    default CompletableFuture<Void> purgeDeleted() {
        return CompletableFuture.allOf();
    }

    /** Whether a value of this size can be stored without the store evicting others or running full. */
    boolean hasRoomFor(String name, int bytes);

    /** How full the name's server is, from 0 to 1. At 1 it refuses new names. It is 0 when no limit is known. */
    default double fillRatio(String name) {
        return 0;
    }

    /**
     * Counts restarts and failovers, after which confirmed writes may be missing. It rises before any loop's call is sent
     * to such a server, and has the same value on all loops. A new connection to the same running server does not count.
     */
    default long serverChanges() {
        return 0;
    }

    /** Rises, on all loops, whenever the store is seen to have dropped values before their time. */
    default long evictions() {
        return 0;
    }

    /**
     * How many values the store's servers have dropped since they started. Unlike {@link #evictions}, two gateways can
     * compare it. It never shows an eviction before that count does.
     */
    default long totalEvictions() {
        return 0;
    }

    /** For how long the store has run without a restart or a failover. It is 0 if that is not known. */
    default long uptimeMillis() {
        return 0;
    }

    /** The store's own clock, in milliseconds since 1970, which all gateways share. */
    long nowMillis();

    /** Whether other gateways can use this store at the same time. */
    boolean isShared();

    /** Whether groups are spread over servers that can each lose their data alone. */
    boolean isSharded();

    /** A value to be stored. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Write(byte[] value, long ttlMillis) {}

    /** Part of a scan; {@code next} is null at its end. */
    record Page(List<Entry> entries, @Nullable String next) {}

    /** A name with the first {@link #HEAD_BYTES} of its value. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too hot to copy.
    record Entry(String name, byte[] head) {}
}
