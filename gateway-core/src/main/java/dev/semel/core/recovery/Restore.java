package dev.semel.core.recovery;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.event.RestoreReport;
import dev.semel.core.http.Refusal;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecentClaims;
import dev.semel.core.ledger.RecordMerger;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.ledger.Settlements;
import dev.semel.core.store.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Writes remembered entries back, newest first, a slice at a time. It keeps its place, and comes back to entries that
 * failed once it has tried the others. What cannot be written though the store is up is skipped, so it always ends.
 */
final class Restore {
    /** After this long the store is checked again, which is this gateway's sign of life. */
    static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final int LARGEST_BATCH = 2048;
    private static final int SMALLEST_BATCH = 16;
    private static final int MAX_STALLED_SLICES = 20;
    private static final int MAX_LOGGED = 10;

    private final Ledger ledger;
    private final Settlements settlements;
    private final RecentClaims.Snapshot entries;
    private final Set<RememberedClaim.State> states;
    private final BitSet left = new BitSet();
    private final long startedNanos;
    private int cursor;
    private int batchSize = LARGEST_BATCH;
    private int stalledSlices;
    private @Nullable Throwable lastFailure;
    private long added;
    private long corrected;
    private long skipped;

    /** Only the entries in these states are written. */
    Restore(Ledger ledger, Settlements settlements, RecentClaims.Snapshot entries, Set<RememberedClaim.State> states) {
        this.ledger = ledger;
        this.settlements = settlements;
        this.entries = entries;
        this.states = states;
        left.set(0, entries.size());
        startedNanos = ledger.loop().nanoTime();
    }

    /** Works for one slice, and gives the pause that should follow. It is to be called only while the store is up. */
    CompletableFuture<Long> advance() {
        int before = left.cardinality();
        cursor = left.nextSetBit(cursor) < 0 ? 0 : cursor;
        return nextBatch(ledger.loop().nanoTime() + SLICE_NANOS).thenApply(ended -> {
            stalledSlices = left.cardinality() < before || isDone() ? 0 : stalledSlices + 1;
            if (stalledSlices == MAX_STALLED_SLICES) {
                ((BitSet) left.clone()).stream().forEach(index -> skip(index, requireNonNull(lastFailure)));
            }
            return stalledSlices == 0 ? 0 : SLICE_NANOS;
        });
    }

    /** Failures say nothing about single entries while the store fails other calls too. */
    void noteOutage() {
        stalledSlices = 0;
    }

    boolean isDone() {
        return left.isEmpty();
    }

    /** Whether any key had no record at all. */
    boolean foundKeysMissing() {
        return added > 0;
    }

    RestoreReport report() {
        RecentClaims recent = ledger.gateway().recent();
        return new RestoreReport(
                ledger.nowMillis(),
                added + corrected,
                skipped,
                recent.oldestClaimTime(),
                recent.isComplete(),
                Duration.ofNanos(ledger.loop().nanoTime() - startedNanos));
    }

    private CompletableFuture<Void> nextBatch(long untilNanos) {
        List<CompletableFuture<Boolean>> batch = new ArrayList<>();
        for (int index = left.nextSetBit(cursor);
                index >= 0 && batch.size() < batchSize;
                index = left.nextSetBit(cursor)) {
            cursor = index + 1;
            RememberedClaim fact = entries.get(index, states);
            if (fact == null) {
                left.clear(index);
            } else {
                batch.add(write(index, fact));
            }
        }
        if (batch.isEmpty()) {
            return completedFuture(null);
        }
        return ledger.loop().resumeAfter(Futures.all(batch)).thenCompose(written -> {
            // Failures may come from asking too much at once.
            batchSize = written.contains(false)
                    ? Math.max(SMALLEST_BATCH, batchSize / 2)
                    : Math.min(LARGEST_BATCH, batchSize * 2);
            return ledger.loop().nanoTime() - untilNanos < 0 ? nextBatch(untilNanos) : completedFuture(null);
        });
    }

    /** Never fails, and says whether the entry is done with. */
    private CompletableFuture<Boolean> write(int index, RememberedClaim fact) {
        return completedFuture(fact)
                .thenCompose(same -> RecordMerger.restore(ledger, settlements, fact))
                .thenCompose(result -> {
                    if (fact.state() == RememberedClaim.State.PROCESSING) {
                        return catchUp(index, fact);
                    }
                    added += result == RecordMerger.Result.ADDED ? 1 : 0;
                    corrected += result == RecordMerger.Result.CORRECTED ? 1 : 0;
                    return completedFuture(null);
                })
                .handle((done, failure) -> {
                    if (failure == null) {
                        left.clear(index);
                    } else {
                        noteFailure(index, Failures.cause(failure));
                    }
                    return !left.get(index);
                });
    }

    /** If the claim has ended while it was being written back, its own last write may have come before that. */
    private CompletableFuture<Void> catchUp(int index, RememberedClaim wasProcessing) {
        RememberedClaim now = requireNonNull(entries.get(index, states));
        if (now.state() == RememberedClaim.State.PROCESSING) {
            return completedFuture(null);
        }
        return RecordMerger.restore(ledger, settlements, now)
                .thenCompose(merged -> now.state() == RememberedClaim.State.UNKNOWN
                        ? completedFuture(null)
                        : RecordMerger.unlock(ledger, wasProcessing));
    }

    private void noteFailure(int index, Throwable failure) {
        if (!(failure instanceof StoreException || failure instanceof Refusal)) {
            skip(index, failure); // Another try would end alike.
            return;
        }
        if (lastFailure == null) {
            ledger.events().restoreDelayed(String.valueOf(failure.getMessage()));
        }
        lastFailure = failure;
    }

    private void skip(int index, Throwable failure) {
        left.clear(index);
        RememberedClaim fact = entries.get(index, states);
        if (fact != null && ++skipped <= MAX_LOGGED) {
            ledger.events().recordNotRestored(fact.name(), failure);
        }
    }
}
