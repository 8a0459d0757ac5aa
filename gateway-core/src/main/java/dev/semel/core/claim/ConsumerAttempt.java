package dev.semel.core.claim;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.ledger.ClaimGate;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecordLinks;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordHashes;
import dev.semel.core.record.RecordWriter;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoredRecord;
import io.netty.util.AsciiString;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One delivery of a message, as its {@code Semel-Attempt} header names it. It may ask for its claim any number of times. */
public final class ConsumerAttempt {
    private static final AsciiString HEADER = AsciiString.cached("Semel-Attempt");
    private static final int MIN_CHARS = 16;
    private static final int MAX_CHARS = 255;

    private ConsumerAttempt() {}

    /** Refuses a header that two deliveries could well share, such as a counter. Both would do the work. */
    public static void check(Request request) {
        List<String> values = request.headers().getAll(HEADER);
        if (values.size() > 1
                || (values.size() == 1
                        && (values.get(0).length() < MIN_CHARS || values.get(0).length() > MAX_CHARS))) {
            throw new Refusal(
                    Outcome.BAD_REQUEST,
                    "Semel-Attempt is one random value of 16 to 255 characters, such as a UUID, and is new for each delivery.");
        }
    }

    /** Whether the request repeats the one that made this claim. */
    public static boolean made(StoredRecord found, Request request) {
        Bytes stored = found.summary().attributes().get(RecordAttributes.Tag.ATTEMPT);
        return stored != null
                && stored.length() > 1
                && stored.slice(1, stored.length()).equals(hash(request));
    }

    /**
     * Grants a claim to the attempt that made it, and says whether it could. The gateway that wrote the record may never
     * have granted it, so this makes the same checks, and then renews it, which keeps that gateway from withdrawing it.
     */
    public static CompletableFuture<Boolean> grantAgain(
            Ledger ledger, KeyLookup lookup, StoredRecord found, Duration settleTimeout) {
        ClaimGate.Pass pass = ledger.claimPass();
        if (pass == null) {
            return completedFuture(false);
        }
        return new RecordLinks(
                        ledger, found.name(), found.summary(), found.record().claim())
                .acquireCrossCaller(found.record().ttlMillisAt(ledger.nowMillis()))
                .thenCompose(acquired -> acquired ? lookup.hasNoRival(found.name()) : completedFuture(false))
                .thenCompose(
                        alone -> alone ? new ConsumerClaim(ledger, found).renew(settleTimeout) : completedFuture(false))
                .thenApply(renewed -> renewed && ledger.isGateOpenSince(pass));
    }

    static RequestSummary addTo(RequestSummary summary, Request request, Claim.Origin origin) {
        Bytes value = new RecordWriter(1 + RecordHashes.BYTES)
                .u8(origin == Claim.Origin.UNKNOWN ? 1 : 0)
                .raw(hash(request))
                .bytes();
        return summary.with(summary.attributes().with(RecordAttributes.Tag.ATTEMPT, value));
    }

    /** Whether an earlier claim of the key may have done the work. */
    static boolean followsUnknown(RequestSummary summary) {
        Bytes stored = summary.attributes().get(RecordAttributes.Tag.ATTEMPT);
        return stored != null && stored.at(0) != 0;
    }

    private static Bytes hash(Request request) {
        String attempt = request.headers().get(HEADER);
        return attempt == null
                ? Bytes.EMPTY
                : new Bytes(new Hasher().add(attempt).digest(), 0, RecordHashes.BYTES);
    }
}
