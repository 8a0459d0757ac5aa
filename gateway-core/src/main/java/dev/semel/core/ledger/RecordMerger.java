package dev.semel.core.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.store.Store;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Brings the store in line with one remembered fact, whatever it has in that place. It reads only the heads of records,
 * and every write compares versions, so it can be repeated and can run on several gateways at once.
 */
public final class RecordMerger {
    /** What the store needed. */
    public enum Result {
        UNCHANGED,
        /** It had an outdated record, which has been replaced or removed. */
        CORRECTED,
        /** It had no record. */
        ADDED
    }

    private final Ledger ledger;
    private final Store store;
    private final Settlements settlements;
    private final RememberedClaim fact;
    private final byte @Nullable [] original;

    private RecordMerger(Ledger ledger, Settlements settlements, RememberedClaim fact, byte @Nullable [] original) {
        this.ledger = ledger;
        this.settlements = settlements;
        this.fact = fact;
        this.original = original;
        store = ledger.store();
    }

    public static CompletableFuture<Result> restore(Ledger ledger, Settlements settlements, RememberedClaim fact) {
        return new RecordMerger(ledger, settlements, fact, null).merge();
    }

    /** For a claim that did not find its record as it had left it. {@code value} is null if it frees the key. */
    public static CompletableFuture<Result> settle(Ledger ledger, RememberedClaim outcome, byte @Nullable [] value) {
        RecordMerger merger = new RecordMerger(ledger, Settlements.NONE, outcome, value);
        return merger.merge()
                .thenCompose(result -> merger.removeOpenCopy(result).thenApply(removed -> result));
    }

    /** Frees the lock of a claim that was restored as processing, and has ended meanwhile. */
    public static CompletableFuture<Void> unlock(Ledger ledger, RememberedClaim wasProcessing) {
        return ledger.releaseLock(requireNonNull(wasProcessing.details()));
    }

    private CompletableFuture<Result> merge() {
        RememberedClaim.State state = fact.state();
        if (state == RememberedClaim.State.SUPERSEDED) {
            // The claim that followed replaces its record. Until then that record is all that guards the key.
            return completedFuture(Result.UNCHANGED);
        }
        // A gateway that froze in an earlier restore may have written the record back since another released it.
        boolean isReleased = settlements.releases(fact.claim(), state.isCompleted());
        if (!state.holdsKey() || isReleased || fact.hasExpired(ledger.nowMillis())) {
            // A restore may have given the claim an overflow record.
            return amend(fact.name())
                    .thenCompose(result -> isOverflow(fact.name())
                            ? completedFuture(result)
                            : amend(overflowName()).thenApply(other -> other == Result.UNCHANGED ? result : other));
        }
        return settlements.voids(fact.claim(), state.isCompleted())
                ? completedFuture(Result.UNCHANGED)
                : place(fact.name());
    }

    /** Removes or erases the record under this name, if it is of the claim and in a state that the fact names. */
    private CompletableFuture<Result> amend(String name) {
        return ledger.readHead(name).thenCompose(head -> {
            boolean isErasure = fact.state() == RememberedClaim.State.ERASED;
            boolean namesResponse = isErasure
                    ? fact.status() != 0
                    : fact.state() == RememberedClaim.State.FORCE_RELEASED
                            || settlements.releases(fact.claim(), /* isCompleted= */ true);
            // A response that was stored after an erasure, and in knowledge of it, stays.
            StoredRecord found = head.filter(stored -> stored.record().claim().equals(fact.claim())
                            && (namesResponse
                                    || !stored.isCompleted()
                                    || (isErasure && !stored.summary().isErased())))
                    .orElse(null);
            if (found == null) {
                return completedFuture(Result.UNCHANGED);
            }
            if (isErasure) {
                Result result = found.summary().isErased() ? Result.UNCHANGED : Result.CORRECTED;
                return new RecordEditor(ledger)
                        .writeErased(found)
                        .thenCompose(erased -> erased ? completedFuture(result) : amend(name));
            }
            return ledger.releaseLock(found.record())
                    .thenCompose(released -> store.delete(name, found.version()))
                    .thenCompose(deleted -> deleted ? completedFuture(Result.CORRECTED) : amend(name));
        });
    }

    /** A restore puts an open claim in an overflow record if its name is taken, and that name may be free by its end. */
    private CompletableFuture<Boolean> removeOpenCopy(Result merged) {
        if (original == null || isOverflow(fact.name())) {
            return completedFuture(false);
        }
        if (!fact.state().isCompleted() || merged == Result.UNCHANGED) {
            // An unknown copy may be all that guards the key, so only one that is running can go.
            return store.delete(overflowName(), fact.claim().encode());
        }
        return ledger.readHead(overflowName())
                .thenCompose(head -> head.filter(copy ->
                                !copy.isCompleted() && copy.record().claim().equals(fact.claim()))
                        .map(copy -> store.delete(copy.name(), copy.version()))
                        .orElse(completedFuture(false)));
    }

    private CompletableFuture<Result> place(String name) {
        KeyRecord record = record(name, null);
        return links(name, record)
                .restoreIndex(record.ttlMillisAt(ledger.nowMillis()))
                .thenCompose(entered -> write(name, record, record.version().encode()))
                .thenCompose(written -> written ? finish(name, record, Result.ADDED) : compare(name));
    }

    private CompletableFuture<Result> compare(String name) {
        // Most records that survive are just as they are remembered, which their version alone shows.
        boolean mayBeIntact = fact.state() == RememberedClaim.State.COMPLETED && !isOverflow(name);
        byte[] intact = fact.claim().as(RecordVersion.Kind.COMPLETED).encode();
        CompletableFuture<Boolean> isIntact = mayBeIntact
                ? store.head(name, Store.VERSION_BYTES)
                        .thenApply(head -> head != null && RecordVersion.sameVersion(head, intact))
                : completedFuture(false);
        return isIntact.thenCompose(same -> same
                ? completedFuture(Result.UNCHANGED)
                : ledger.readHead(name).thenCompose(head -> head.isEmpty() ? place(name) : placeOver(head.get())));
    }

    private CompletableFuture<Result> placeOver(StoredRecord found) {
        String name = found.name();
        KeyRecord stored = found.record();
        boolean isSameClaim = stored.claim().equals(fact.claim());
        boolean isVoid = settlements.voids(stored.claim(), found.isCompleted());
        if (!isVoid
                && !isOverflow(name)
                && !stored.summary().hashes().owner().equals(fact.hashes().owner())) {
            return place(overflowName());
        }
        if (!isVoid && !ClaimPrecedence.replaces(fact, original != null, stored)) {
            if (isSameClaim) {
                return finish(name, stored, Result.UNCHANGED);
            }
            return isOfAnotherRequest(found) ? place(overflowName()) : completedFuture(Result.UNCHANGED);
        }
        KeyRecord record = record(name, isSameClaim ? stored : null);
        // The store may have the lock again too. A claim that took over from another has a lock of its own.
        boolean endsLock = isSameClaim ? fact.state().isCompleted() : isVoid;
        boolean keepsStored = !isVoid
                && !isSameClaim
                && (isLaterUnknown(found)
                        || (isOfAnotherRequest(found) && !stored.summary().givesWay()));
        return (endsLock ? ledger.releaseLock(stored) : CompletableFuture.allOf())
                .thenCompose(released -> keepsStored ? copyToOverflow(found) : completedFuture(Result.UNCHANGED))
                .thenCompose(kept -> write(name, record, found.version()))
                .thenCompose(written -> written ? finish(name, record, Result.CORRECTED) : place(name));
    }

    private CompletableFuture<Result> copyToOverflow(StoredRecord found) {
        RememberedClaim.State state =
                found.isCompleted() ? RememberedClaim.State.COMPLETED : RememberedClaim.State.UNKNOWN;
        return new RecordMerger(ledger, settlements, RememberedClaim.of(state, found.name(), found.record()), null)
                .place(overflowName());
    }

    /** The fact may have been released, unknown to this restore. When it is removed again, the later claim must be there. */
    private boolean isLaterUnknown(StoredRecord found) {
        return original == null
                && !isOverflow(found.name())
                && found.record().version().kind() == RecordVersion.Kind.UNKNOWN
                && found.summary().claimedAt() > fact.claimedAt();
    }

    /** A caller's key can serve two requests while it is lost. Both have run, so neither may be forgotten. */
    private boolean isOfAnotherRequest(StoredRecord found) {
        return original == null
                && fact.state().isCompleted()
                && found.isCompleted()
                && !isOverflow(found.name())
                && !found.summary().hashes().canonical().equals(fact.hashes().canonical());
    }

    /** Unlike putIfAbsent, this is not refused by a store that is short of room. */
    private CompletableFuture<Boolean> write(String name, KeyRecord record, byte[] expected) {
        byte[] value = original != null && name.equals(fact.name()) ? original : record.encode();
        return store.upsert(name, expected, value, record.ttlMillisAt(ledger.nowMillis()));
    }

    /** Writes what belongs beside the record. That may be missing though the record is there, after a failed try. */
    private CompletableFuture<Result> finish(String name, KeyRecord record, Result result) {
        long now = ledger.nowMillis();
        RecordLinks links = links(name, record);
        CompletableFuture<?> linked = result == Result.UNCHANGED && !record.isWrittenBack()
                ? links.acquireCrossCaller(record.ttlMillisAt(now))
                : links.restoreCrossCaller(record.ttlMillisAt(now));
        if (!(record.state() instanceof KeyRecord.Open open) || original != null) {
            return linked.thenApply(done -> result);
        }
        long lockMillis = record.updatedAt() + open.settleMillis() - now;
        boolean isRestored = result != Result.UNCHANGED || record.isWrittenBack();
        return linked.thenCompose(done -> isRestored && lockMillis > 0
                        ? ledger.locks().restore(open.lock(), lockMillis)
                        : completedFuture(false))
                .thenCompose(locked -> record.isWrittenBack()
                        ? ledger.announceUnknown(new StoredRecord(name, record))
                        : completedFuture(null))
                .thenApply(announced -> result);
    }

    private KeyRecord record(String name, @Nullable KeyRecord earlier) {
        return original != null && name.equals(fact.name())
                ? KeyRecord.decodeHead(Bytes.of(original))
                : RestoredRecords.of(ledger, fact, name, earlier, settlements.erases(fact.claim()));
    }

    private RecordLinks links(String name, KeyRecord record) {
        return new RecordLinks(ledger, name, record.summary(), fact.claim());
    }

    private boolean isOverflow(String name) {
        return ledger.names().isOverflow(name);
    }

    private String overflowName() {
        return ledger.names()
                .overflow(StoreNames.groupOf(fact.name()), fact.hashes().owner());
    }
}
