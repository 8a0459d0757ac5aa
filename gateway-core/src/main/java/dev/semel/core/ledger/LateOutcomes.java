package dev.semel.core.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.Request;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordReader;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RecordWriter;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Finds responses that arrive for a key which was settled meanwhile. Each is evidence of a wrong decision.
 *
 * <p>A missing record may have been released or lost, so whoever settles a claim whose gateway may still be working on it
 * first leaves a note. The claim reads that only if its record is not as it left it.
 */
public final class LateOutcomes {
    private static final long NOTE_MILLIS = TimeUnit.DAYS.toMillis(1);

    /** How the claim was settled. The codes are part of the stored format. */
    enum Decision {
        RELEASED(0),
        COMPLETED(1);

        final int code;

        Decision(int code) {
            this.code = code;
        }
    }

    private final Ledger ledger;

    public LateOutcomes(Ledger ledger) {
        this.ledger = ledger;
    }

    /** To be completed before the record is changed. */
    CompletableFuture<Boolean> note(StoredRecord settled, Decision decision) {
        KeyRecord record = settled.record();
        boolean mayBeRunning = record.version().kind() == RecordVersion.Kind.PROCESSING
                || (!settled.isCompleted() && record.claim().isConsumers())
                || record.isMarkedAbandoned();
        if (!mayBeRunning) {
            return completedFuture(false);
        }
        RecordWriter payload = new RecordWriter(1).u8(decision.code);
        if (record.claim().isConsumers()) {
            // The gateway that gets a consumer's outcome knows nothing else of its claim.
            RequestSummary summary = record.summary().with(RecordAttributes.NONE);
            payload.text(settled.name())
                    .raw(Bytes.of(new KeyRecord(record.claim(), summary, record.updatedAt(), record.state()).encode()));
        }
        byte[] value = record.claim().as(RecordVersion.Kind.SETTLEMENT).with(payload.bytes());
        return ledger.store().upsert(StoreNames.settlement(settled.name(), record.claim()), value, value, NOTE_MILLIS);
    }

    /** Reports the outcome if the claim was settled by another, unless both agree that the backend did not act. */
    public CompletableFuture<Void> check(StoredRecord claim, RememberedClaim outcome, Request request) {
        return ledger.store()
                .get(StoreNames.settlement(claim.name(), outcome.claim()))
                .thenAccept(note -> {
                    if (note == null || !ledger.isLive()) {
                        return;
                    }
                    boolean wasReleased = RecordVersion.payload(note, RecordVersion.Kind.SETTLEMENT)
                                    .u8()
                            == Decision.RELEASED.code;
                    boolean acted = outcome.state().isCompleted();
                    if (acted || !wasReleased) {
                        report(
                                claim,
                                request,
                                wasReleased,
                                acted
                                        ? "the backend responded with status " + outcome.status()
                                        : "the backend turned out not to have acted");
                    }
                });
    }

    /** Like {@link #check}, for a consumer's call that was refused. */
    public CompletableFuture<Void> checkConsumer(String group, RecordVersion claim, boolean acted, Request request) {
        return ledger.store().get(StoreNames.settlement(group, claim)).thenAccept(note -> {
            if (note == null) {
                return;
            }
            RecordReader in = RecordVersion.payload(note, RecordVersion.Kind.SETTLEMENT);
            boolean wasReleased = in.u8() == Decision.RELEASED.code;
            if (acted == wasReleased && in.hasMore()) {
                StoredRecord settled = new StoredRecord(in.text(), KeyRecord.decodeHead(in.rest()));
                request.setRoute(PercentEncoding.text(settled.summary().route()));
                request.stats().key = settled.summary().key();
                report(settled, request, wasReleased, acted ? "its consumer completed it" : "its consumer released it");
            }
        });
    }

    private void report(StoredRecord claim, Request request, boolean wasReleased, String outcome) {
        String detail = (wasReleased ? "was released, then " : "was completed, then ") + outcome;
        ledger.events().lateOutcome(request, detail);
        ledger.listener().lateOutcome(ledger, claim, detail);
    }
}
