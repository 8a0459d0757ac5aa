package dev.semel.core.claim;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.http.Request;
import dev.semel.core.ledger.LateOutcomes;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecordMerger;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.store.Store;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The writes by which a claim changes its own record. Each can be repeated, and compares versions. */
final class ClaimWriter {
    private final Ledger ledger;
    private final Store store;
    private final Request request;
    private final String name;
    private final KeyRecord record;
    private final byte[] value;
    private boolean rewritten;
    private boolean checkedForLateOutcome;

    /** {@code value} is the record as it was first written. */
    ClaimWriter(Ledger ledger, Request request, String name, KeyRecord record, byte[] value) {
        this.ledger = ledger;
        this.request = request;
        this.name = name;
        this.record = record;
        this.value = value;
        store = ledger.store();
    }

    /** Whether the store may have had the record in another form than its first. */
    boolean wasRewritten() {
        return rewritten;
    }

    CompletableFuture<Boolean> renew(long ttlMillis) {
        rewritten = true;
        return store.replace(
                name,
                value,
                new KeyRecord(record.version(), record.summary(), store.nowMillis(), record.state()).encode(),
                ttlMillis);
    }

    CompletableFuture<Boolean> delete(RememberedClaim outcome) {
        return orElseMerge(store.delete(name, value), version -> store.delete(name, version), outcome, null);
    }

    /** For a claim that was never used. While this gateway was away, others may have marked or erased its record. */
    CompletableFuture<Boolean> deleteIfOpen() {
        return store.head(name, Store.VERSION_BYTES)
                .thenCompose(head -> head != null && isOpen(head) ? store.delete(name, head) : completedFuture(false));
    }

    CompletableFuture<Boolean> leaveUnknown(RememberedClaim outcome, byte[] unknown, long ttlMillis) {
        return store.replace(name, value, unknown, ttlMillis)
                .thenCompose(done -> done ? completedFuture(true) : merge(outcome, unknown));
    }

    CompletableFuture<Boolean> complete(RememberedClaim outcome, byte[] completed) {
        long ttlMillis = record.summary().ttlMillis();
        return orElseMerge(
                store.replace(name, value, completed, ttlMillis),
                version -> store.replace(name, version, completed, ttlMillis),
                outcome,
                completed);
    }

    /**
     * Goes on from a write that did not find the claim's record. Others mark the claims of a gateway that seems dead, but
     * one that was only paused still knows the outcome best. Otherwise the record was settled by another, or lost.
     */
    private CompletableFuture<Boolean> orElseMerge(
            CompletableFuture<Boolean> write,
            Function<byte[], CompletableFuture<Boolean>> writeOver,
            RememberedClaim outcome,
            byte @Nullable [] encoded) {
        return write.thenCompose(done -> {
            if (done) {
                return write;
            }
            rewritten = true;
            return writeOver
                    .apply(record.version().as(RecordVersion.Kind.UNKNOWN).encode())
                    .thenCompose(wasMarked -> wasMarked
                            ? completedFuture(true)
                            : checkForLateOutcome(outcome).thenCompose(checked -> merge(outcome, encoded)));
        });
    }

    private boolean isOpen(byte[] head) {
        return Stream.of(record.version(), record.version().as(RecordVersion.Kind.UNKNOWN))
                .flatMap(version -> Stream.of(version, version.erased()))
                .anyMatch(version -> RecordVersion.sameVersion(head, version.encode()));
    }

    private CompletableFuture<Void> checkForLateOutcome(RememberedClaim outcome) {
        return checkedForLateOutcome
                ? completedFuture(null)
                : new LateOutcomes(ledger)
                        .check(new StoredRecord(name, record), outcome, request)
                        .thenRun(() -> checkedForLateOutcome = true);
    }

    private CompletableFuture<Boolean> merge(RememberedClaim outcome, byte @Nullable [] encoded) {
        return RecordMerger.settle(ledger, outcome, encoded).thenApply(result -> true);
    }
}
