package dev.semel.server.copy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.store.Store;
import dev.semel.server.storage.BlockingStore;
import dev.semel.server.storage.ReservedNames;
import dev.semel.server.storage.StoreDriver;
import dev.semel.server.storage.StoreExport;
import dev.semel.server.wire.NettyLoop;
import io.netty.util.collection.LongObjectHashMap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One pass of a copy from one store to another. It writes the source's entries, and then reads the whole destination to
 * check that each has arrived.
 *
 * <p>The invariant: it replaces or removes an entry only if that is, byte for byte, what an earlier pass from the same
 * source wrote. The {@link CopyJournal} knows those. So whatever a gateway has written to the destination stays, no two
 * stores' clocks are compared, and a pass can be broken off or repeated at any point.
 *
 * <p>A claim that the source has released is removed from the destination, where it would turn into an unknown outcome.
 * A response is never removed, because the source may have lost it rather than released it.
 */
public final class StoreCopy {
    /** Two stores' times to live may differ by this much through rounding and drift. */
    private static final long TOLERANCE_MILLIS = 2000;
    /** A copy expires a little after its original. A response that is this close to its end is not worth a mention. */
    private static final long EXPIRING_MILLIS = 60_000;
    /** The second byte of a record is its kind, in every format. */
    private static final byte COMPLETED = 'C';

    /** Whether the destination is written. */
    public enum Mode {
        WRITE,
        DRY_RUN
    }

    /** Hears how many entries a phase has done, and about how many there are. */
    public interface Progress {
        void update(String phase, long done, long total);
    }

    /** Starts a pass over the source's entries. */
    public interface Source {
        StoreExport export() throws IOException;
    }

    /** How sure it is that the destination has an entry. */
    private enum Evidence {
        /** An earlier pass set out to write it, so this one has not. */
        JOURNALED,
        WRITTEN,
        READ_BACK
    }

    /** What is known of one entry of the source. */
    private static final class Expected {
        final long hash;
        /** The earliest moment at which it may expire. */
        final long expiresAt;

        CopyResult result = CopyResult.UNCHANGED;
        Evidence evidence = Evidence.JOURNALED;

        Expected(HashedEntry entry, long readAt) {
            hash = entry.hash();
            expiresAt = expiresAt(entry, readAt);
        }

        /** Whether it is still live, and there is no better evidence than this. */
        boolean isOnly(Evidence weak) {
            return evidence == weak && expiresAt > PageReader.nowMillis() + TOLERANCE_MILLIS;
        }
    }

    private final StoreDriver driver;
    private final BlockingStore destination;
    private final CopyJournal journal;
    private final Mode mode;
    private final Progress progress;
    private final LongObjectHashMap<Expected> byNameHash = new LongObjectHashMap<>();
    private final Map<CopyResult, Long> counts = new EnumMap<>(CopyResult.class);

    /** {@code sourceName} must be the same in every pass from one source. */
    public StoreCopy(String sourceName, StoreDriver destination, NettyLoop loop, Mode mode, Progress progress)
            throws IOException {
        this.driver = destination;
        this.destination = new BlockingStore(destination, loop);
        this.journal = new CopyJournal(this.destination, sourceName);
        this.mode = mode;
        this.progress = progress;
    }

    /** How many entries had each result. It is empty, and nothing has changed, if the source has no entries. */
    public Map<CopyResult, Long> run(Source source) throws IOException {
        forEachPage(source, "Copying", this::copyChanged);
        if (byNameHash.isEmpty()) {
            return Map.of();
        }
        forEachPage(driver::export, "Checking", page -> {
            tickOff(page);
            removeReleased(page);
        });
        // An earlier pass may have broken off between the journal and the entries.
        Set<Long> unconfirmed = new HashSet<>();
        byNameHash.forEach((name, entry) -> {
            if (entry.isOnly(Evidence.JOURNALED)) {
                unconfirmed.add(name);
            }
        });
        if (!unconfirmed.isEmpty()) {
            unconfirmed.forEach(byNameHash::remove);
            forEachPage(
                    source,
                    "Copying",
                    page -> copy(
                            page.entries().stream()
                                    .filter(entry -> unconfirmed.contains(EntryHash.ofName(entry.name())))
                                    .toList(),
                            page.requestedAt()));
            forEachPage(driver::export, "Checking", this::tickOff);
        }
        for (Expected entry : byNameHash.values()) {
            count(mode == Mode.WRITE && entry.isOnly(Evidence.WRITTEN) ? CopyResult.MISSING : entry.result);
        }
        forgetFormats();
        return counts;
    }

    private void forEachPage(Source store, String phase, PageReader.Handler handler) throws IOException {
        try (StoreExport export = store.export()) {
            long total = export.estimateSize();
            var done = new AtomicLong();
            PageReader.forEachPage(export, page -> {
                handler.handle(page);
                progress.update(phase, done.addAndGet(page.entries().size()), total);
            });
        }
    }

    /** Entries that are in the journal are left to the check, which makes a repeated pass quick. */
    private void copyChanged(PageReader.Page page) throws IOException {
        if (byNameHash.isEmpty() && !page.entries().isEmpty()) {
            forgetFormats();
        }
        var changed = new ArrayList<HashedEntry>();
        for (HashedEntry entry : page.entries()) {
            if (journal.contains(entry.hash())) {
                // A scan may give an entry twice, and the first result counts.
                byNameHash.putIfAbsent(EntryHash.ofName(entry.name()), new Expected(entry, page.requestedAt()));
            } else {
                changed.add(entry);
            }
        }
        copy(changed, page.requestedAt());
    }

    private void copy(List<HashedEntry> entries, long readAt) throws IOException {
        if (mode == Mode.WRITE) {
            journal.record(entries);
        }
        destination.callForEach(
                entries,
                (store, entry) -> write(store, entry).thenAccept(result -> {
                    var expected = new Expected(entry, readAt);
                    expected.result = result;
                    expected.evidence = Evidence.WRITTEN;
                    byNameHash.put(EntryHash.ofName(entry.name()), expected);
                }));
    }

    private CompletableFuture<CopyResult> write(Store store, HashedEntry entry) {
        CompletableFuture<byte @Nullable []> existing = mode == Mode.WRITE
                ? store.putIfAbsent(entry.name(), entry.value(), entry.ttlMillis())
                : store.get(entry.name());
        return existing.thenCompose(found -> {
            if (found == null) {
                return completedFuture(CopyResult.ADDED);
            }
            if (Arrays.equals(found, entry.value())) {
                return completedFuture(CopyResult.UNCHANGED);
            }
            if (!journal.contains(EntryHash.of(entry.name(), found))) {
                return completedFuture(CopyResult.KEPT_DESTINATIONS_OWN);
            }
            return mode == Mode.DRY_RUN
                    ? completedFuture(CopyResult.UPDATED)
                    : store.upsert(entry.name(), found, entry.value(), entry.ttlMillis())
                            .thenApply(stored -> stored ? CopyResult.UPDATED : CopyResult.KEPT_DESTINATIONS_OWN);
        });
    }

    /** Notes which entries a page of the destination has, and prolongs those that the source has prolonged. */
    private void tickOff(PageReader.Page page) throws IOException {
        var toProlong = new ArrayList<HashedEntry>();
        for (HashedEntry entry : page.entries()) {
            Expected expected = byNameHash.get(EntryHash.ofName(entry.name()));
            if (expected == null || expected.evidence == Evidence.READ_BACK) {
                continue;
            }
            if (expected.hash != entry.hash() && expected.evidence == Evidence.JOURNALED) {
                if (journal.contains(entry.hash())) {
                    continue; // This is an older copy, so the entry has yet to be written.
                }
                expected.result = CopyResult.KEPT_DESTINATIONS_OWN;
            }
            expected.evidence = Evidence.READ_BACK;
            if (expected.hash == entry.hash()
                    && expiresAt(entry, page.receivedAt()) < expected.expiresAt - TOLERANCE_MILLIS) {
                expected.result = CopyResult.UPDATED;
                long ttl =
                        expected.expiresAt == Long.MAX_VALUE ? Store.FOREVER : expected.expiresAt - page.receivedAt();
                toProlong.add(new HashedEntry(entry.name(), entry.value(), ttl, entry.hash()));
            }
        }
        if (mode == Mode.WRITE) {
            destination.callForEach(
                    toProlong,
                    (store, entry) -> store.upsert(entry.name(), entry.value(), entry.value(), entry.ttlMillis()));
        }
    }

    /** Finds the copies in a page of the destination whose originals are gone. */
    private void removeReleased(PageReader.Page page) throws IOException {
        var released = new ArrayList<HashedEntry>();
        for (HashedEntry entry : page.entries()) {
            if (journal.contains(entry.hash()) && !byNameHash.containsKey(EntryHash.ofName(entry.name()))) {
                if (entry.value().length < 2 || entry.value()[1] != COMPLETED) {
                    count(CopyResult.REMOVED);
                    released.add(entry);
                } else if (entry.ttlMillis() > EXPIRING_MILLIS) {
                    count(CopyResult.KEPT_RESPONSE);
                }
            }
        }
        if (mode == Mode.WRITE) {
            destination.callForEach(released, (store, entry) -> store.delete(entry.name(), entry.value()));
        }
    }

    /** The copied records may have an older format than the destination's gateways have noted. */
    private void forgetFormats() throws IOException {
        if (mode == Mode.WRITE) {
            destination.call(store -> store.get(ReservedNames.FORMAT_NOTE)
                    .thenCompose(note ->
                            note == null ? completedFuture(false) : store.delete(ReservedNames.FORMAT_NOTE, note)));
        }
    }

    private void count(CopyResult result) {
        counts.merge(result, 1L, Long::sum);
    }

    private static long expiresAt(HashedEntry entry, long readAt) {
        return entry.ttlMillis() == Store.FOREVER ? Long.MAX_VALUE : readAt + entry.ttlMillis();
    }
}
