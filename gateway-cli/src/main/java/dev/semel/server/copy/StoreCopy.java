package dev.semel.server.copy;

import dev.semel.core.ledger.RecordTransfer;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import dev.semel.server.store.BlockingStore;
import dev.semel.server.store.ReservedNames;
import dev.semel.server.store.StoreDriver;
import dev.semel.server.store.StoreExport;
import dev.semel.server.wire.NettyLoop;
import io.netty.util.collection.LongObjectHashMap;
import java.io.IOException;
import java.util.ArrayList;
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
 * check that each has arrived. A pass can be broken off or repeated at any point, in either direction.
 *
 * <p>The invariant: a key that either store holds is held in the destination, in the later of its two states, unless one
 * store is known to have released it. {@link Precedence} says which is later.
 *
 * <p>The source's journals and history come in among its entries. So an entry that needs them is put off, and the source is
 * read a second time for those.
 */
public final class StoreCopy {
    /** Two stores' times to live may differ by this much through rounding and drift. */
    private static final long TOLERANCE_MILLIS = 2000;
    /** A copy expires a little after its original. A record that is this close to its end is not worth a mention. */
    private static final long EXPIRING_MILLIS = 60_000;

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
        /** An earlier pass set out to write it, or this one has put it off. */
        NONE,
        WRITTEN,
        /** It was read back, or there was nothing to write. */
        CHECKED
    }

    /** What is known of one entry of the source. */
    private static final class Expected {
        final long hash;
        /** The earliest moment at which it may expire. */
        final long expiresAt;

        CopyResult result = CopyResult.UNCHANGED;
        Evidence evidence = Evidence.NONE;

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
    private final NettyLoop loop;
    private final BlockingStore store;
    private final Destination destination;
    private final CopyJournal journal;
    private final Releases releasedInSource = new Releases();
    private final Releases releasedInDestination;
    private final Mode mode;
    private final Progress progress;
    private final LongObjectHashMap<Expected> byId = new LongObjectHashMap<>();
    private final List<HashedEntry> directories = new ArrayList<>();
    private final Map<CopyResult, Long> counts = new EnumMap<>(CopyResult.class);
    private boolean hasReadSource;
    private boolean hasErased;

    /** {@code sourceName} must be the same in every pass from one source. {@code secrets} may be empty. */
    public StoreCopy(
            String sourceName, StoreDriver driver, List<String> secrets, NettyLoop loop, Mode mode, Progress progress)
            throws IOException {
        this.driver = driver;
        this.loop = loop;
        this.mode = mode;
        this.progress = progress;
        store = new BlockingStore(driver, loop);
        destination = new Destination(driver.on(loop), loop, secrets);
        journal = new CopyJournal(store, sourceName);
        releasedInDestination = Releases.readFrom(store, loop);
    }

    /** How many entries had each result. It is empty, and nothing has changed, if the source has no entries. */
    public Map<CopyResult, Long> run(Source source) throws IOException {
        forEachPage(source, "Copying", this::copyChanged);
        hasReadSource = true;
        merge(directories);
        if (byId.isEmpty() && counts.isEmpty()) {
            return Map.of();
        }
        forEachPage(driver::export, "Checking", page -> {
            tickOff(page);
            removeReleased(page);
        });
        copyRest(source);
        for (Expected entry : byId.values()) {
            count(mode == Mode.WRITE && entry.isOnly(Evidence.WRITTEN) ? CopyResult.MISSING : entry.result);
        }
        if (mode == Mode.WRITE) {
            // A sweep then adds to the index the unknown keys that were renamed.
            store.call(view -> view.deleteAny(ReservedNames.SWEEP_SCHEDULE));
            if (hasErased) {
                store.call(Store::purgeDeleted);
            }
        }
        return counts;
    }

    private void forEachPage(Source from, String phase, PageReader.Handler handler) throws IOException {
        try (StoreExport export = from.export()) {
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
        var changed = new ArrayList<HashedEntry>();
        var listed = new ArrayList<HashedEntry>();
        for (HashedEntry entry : page.entries()) {
            journal.addFromSource(entry);
            if (LogMerge.isLog(entry.name())
                    || RuleMerge.isRules(entry.name())
                    || SavingsMerge.isSavings(entry.name())) {
                releasedInSource.addFrom(entry);
                // A value must be written before a directory lists it.
                boolean isDirectory = LogMerge.isDirectory(entry.name()) || RuleMerge.isIndex(entry.name());
                (isDirectory ? directories : listed).add(entry);
            } else if (isCopiedAsItIs(entry) && journal.contains(entry.hash())) {
                // A scan may give an entry twice, and the first result counts.
                byId.putIfAbsent(entry.id(), new Expected(entry, page.requestedAt()));
            } else if (isCopiedAsItIs(entry)) {
                changed.add(entry);
            }
        }
        copy(changed, page.requestedAt());
        merge(listed);
    }

    /** Copies the entries that were put off, and those that a broken pass had journaled and not written. */
    private void copyRest(Source source) throws IOException {
        Set<Long> rest = new HashSet<>();
        byId.forEach((id, entry) -> {
            if (entry.isOnly(Evidence.NONE)) {
                rest.add(id);
            }
        });
        if (!rest.isEmpty()) {
            rest.forEach(byId::remove);
            forEachPage(
                    source,
                    "Copying",
                    page -> copy(
                            page.entries().stream()
                                    .filter(entry -> rest.contains(entry.id()))
                                    .toList(),
                            page.requestedAt()));
            forEachPage(driver::export, "Checking", this::tickOff);
        }
    }

    private void copy(List<HashedEntry> entries, long readAt) throws IOException {
        var places = new ArrayList<Destination.Place>();
        store.callForEach(entries, (view, entry) -> destination.findPlace(entry).thenAccept(places::add));
        var shared = new ArrayList<HashedEntry>();
        var toWrite = new ArrayList<Map.Entry<Destination.Place, Expected>>();
        for (Destination.Place place : places) {
            var expected = new Expected(place.source(), readAt);
            byId.put(place.source().id(), expected);
            CopyResult result = decide(place);
            if (result == null) {
                continue;
            }
            boolean writes = result == CopyResult.ADDED || result == CopyResult.UPDATED;
            expected.evidence = writes ? Evidence.WRITTEN : Evidence.CHECKED;
            expected.result = result;
            if (writes || result == CopyResult.UNCHANGED) {
                expected.result = place.dropsResponse() ? CopyResult.RESPONSE_DROPPED : result;
                shared.add(place.source());
            }
            if (writes) {
                shared.add(place.target());
                toWrite.add(Map.entry(place, expected));
                hasErased |= place.erases();
            }
        }
        if (mode == Mode.WRITE) {
            journal.record(shared);
            store.callForEach(
                    toWrite,
                    (view, write) -> destination.write(write.getKey()).thenAccept(written -> {
                        if (!written) {
                            write.getValue().result = CopyResult.KEPT_DESTINATIONS_OWN;
                        }
                    }));
        }
    }

    /** Null puts the entry off until the whole source has been read, and its released keys have been removed. */
    private @Nullable CopyResult decide(Destination.Place place) {
        HashedEntry source = place.source();
        boolean wasReleased = place.found().isEmpty() && releasedInDestination.covers(source);
        boolean hasOwnEntry = place.found().stream()
                .anyMatch(found -> !journal.contains(found.hash()) && found.hash() != source.hash());
        if (!hasReadSource && (wasReleased || hasOwnEntry || place.isRenamed())) {
            return null;
        }
        if (place.found().isEmpty()) {
            return wasReleased && journal.isShared(source) ? CopyResult.KEPT_LATER : CopyResult.ADDED;
        }
        return place.found().stream()
                .map(found ->
                        Precedence.decide(place.target(), journal.isShared(source), found, journal.isShared(found)))
                .filter(result -> result != CopyResult.UPDATED)
                .findFirst()
                .orElse(CopyResult.UPDATED);
    }

    private void merge(List<HashedEntry> entries) throws IOException {
        store.callForEach(entries, (view, entry) -> merge(entry, view).thenAccept(this::count));
    }

    private CompletableFuture<CopyResult> merge(HashedEntry entry, Store view) {
        if (RuleMerge.isRules(entry.name())) {
            return RuleMerge.merge(entry, view, mode);
        }
        StoredTable table = new StoredTable(view, loop, entry.name());
        return SavingsMerge.isSavings(entry.name())
                ? SavingsMerge.merge(entry, table, mode)
                : LogMerge.merge(entry, table, mode);
    }

    /** Notes which entries a page of the destination has, and prolongs those that the source has prolonged. */
    private void tickOff(PageReader.Page page) throws IOException {
        var toProlong = new ArrayList<HashedEntry>();
        for (HashedEntry entry : page.entries()) {
            Expected expected = byId.get(entry.id());
            if (expected == null || (expected.hash != entry.hash() && expected.evidence == Evidence.NONE)) {
                continue;
            }
            expected.evidence = Evidence.CHECKED;
            if (expected.hash == entry.hash()
                    && expiresAt(entry, page.receivedAt()) < expected.expiresAt - TOLERANCE_MILLIS) {
                expected.result = CopyResult.UPDATED;
                long ttl =
                        expected.expiresAt == Long.MAX_VALUE ? Store.FOREVER : expected.expiresAt - page.receivedAt();
                toProlong.add(HashedEntry.of(entry.name(), entry.value(), ttl));
            }
        }
        if (mode == Mode.WRITE) {
            store.callForEach(
                    toProlong,
                    (view, entry) -> view.upsert(entry.name(), entry.value(), entry.value(), entry.ttlMillis()));
        }
    }

    /** Finds the entries in a page of the destination that the source has had, and no longer has. */
    private void removeReleased(PageReader.Page page) throws IOException {
        var released = new ArrayList<HashedEntry>();
        for (HashedEntry entry : page.entries()) {
            if (entry.name().startsWith(ReservedNames.LEFT_MEMORY)) {
                released.add(entry); // It is older than the copied records, and a restore from it would undo them.
            } else if (!byId.containsKey(entry.id()) && journal.isShared(entry) && isCopiedAsItIs(entry)) {
                if (wasReleasedInSource(entry)) {
                    count(CopyResult.REMOVED);
                    released.add(entry);
                } else if (entry.ttlMillis() > EXPIRING_MILLIS) {
                    count(CopyResult.KEPT_UNRELEASED);
                }
            }
        }
        if (mode == Mode.WRITE) {
            store.callForEach(released, (view, entry) -> view.delete(entry.name(), entry.value()));
        }
    }

    /** A gateway releases its locks, and a claim that it is still processing, without a line in the history. */
    private boolean wasReleasedInSource(HashedEntry entry) {
        boolean wasProcessing = entry.record() != null
                && entry.record().version().kind() == RecordVersion.Kind.PROCESSING
                && journal.contains(entry.hash());
        return wasProcessing || !RecordTransfer.isRecord(entry.name()) || releasedInSource.covers(entry);
    }

    /** Logs and savings are merged, and a record's links are made anew, since both stores may have added to them. */
    private static boolean isCopiedAsItIs(HashedEntry entry) {
        return !ReservedNames.isReserved(entry.name())
                && !LogMerge.isLog(entry.name())
                && !SavingsMerge.isSavings(entry.name())
                && !RecordTransfer.isLink(entry.value());
    }

    private void count(CopyResult result) {
        counts.merge(result, 1L, Long::sum);
    }

    private static long expiresAt(HashedEntry entry, long readAt) {
        return entry.ttlMillis() == Store.FOREVER ? Long.MAX_VALUE : readAt + entry.ttlMillis();
    }
}
