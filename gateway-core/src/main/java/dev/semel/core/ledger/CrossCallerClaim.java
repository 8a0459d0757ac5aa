package dev.semel.core.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordHashes;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.store.Store;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one request from running under two sets of credentials, where its record is named by its caller. Overflow records
 * and those of format 1 are.
 *
 * <p>It is named by the key and the fingerprint, and points at a record. It counts only while that record exists with
 * that fingerprint, so nothing has to remove it when a key is released. Whoever finds a stale one takes it over by
 * compare-and-swap, even when it points at their own record, because a rival may have just found that record absent.
 */
public final class CrossCallerClaim {
    private final Ledger ledger;
    private final String name;
    private final String recordName;
    private final Bytes fingerprint;

    public CrossCallerClaim(Ledger ledger, String recordName, Bytes fingerprint) {
        this.ledger = ledger;
        this.recordName = recordName;
        this.fingerprint = fingerprint;
        name = ledger.names().crossCaller(recordName, fingerprint);
    }

    /** Another caller's record of the same request, if there is one. */
    public CompletableFuture<Optional<StoredRecord>> findRival() {
        return ledger.store().get(name).thenCompose(this::rival);
    }

    /** Points it at this record, whose claim must be in the store already, and says whether that was allowed. */
    CompletableFuture<Boolean> acquire(RecordVersion claim, long ttlMillis) {
        return ledger.store()
                .update(
                        name,
                        existing -> rival(existing)
                                .thenApply(
                                        rival -> rival.isPresent() ? null : new Store.Write(value(claim), ttlMillis)));
    }

    /** Points it at this record, whoever holds it. */
    CompletableFuture<Boolean> seize(RecordVersion claim, long ttlMillis) {
        return ledger.store().update(name, existing -> completedFuture(new Store.Write(value(claim), ttlMillis)));
    }

    /** Changes how long it lives, if it is still this claim's; 0 ends it. */
    CompletableFuture<Boolean> keep(RecordVersion claim, long ttlMillis) {
        byte[] value = value(claim);
        if (ttlMillis > 0) {
            return ledger.store().replace(name, value, value, ttlMillis);
        }
        // A claim that was paused may have taken it from a later one under the same name, which still needs it.
        return ledger.store()
                .head(recordName, Store.VERSION_BYTES)
                .thenCompose(
                        later -> later == null ? ledger.store().replace(name, value, value, 1) : completedFuture(true));
    }

    private CompletableFuture<Optional<StoredRecord>> rival(byte @Nullable [] value) {
        if (value == null || RecordVersion.isFormat1Block(value)) {
            return completedFuture(Optional.empty());
        }
        String holder = ledger.reporting(
                name,
                () -> StoreNames.sibling(
                        recordName,
                        RecordVersion.payload(value, RecordVersion.Kind.CROSS_CALLER)
                                .raw(RecordHashes.BYTES)));
        return holder.equals(recordName)
                ? completedFuture(Optional.empty())
                : ledger.read(holder).thenApply(found -> found.filter(other -> isNamedBy(other.summary())));
    }

    private boolean isNamedBy(RequestSummary other) {
        return fingerprint.equals(other.hashes().canonical())
                || (fingerprint.equals(other.attributes().get(RecordAttributes.Tag.SENDER)) && !other.givesWay());
    }

    private byte[] value(RecordVersion claim) {
        return claim.as(RecordVersion.Kind.CROSS_CALLER).with(StoreNames.idOf(recordName));
    }
}
