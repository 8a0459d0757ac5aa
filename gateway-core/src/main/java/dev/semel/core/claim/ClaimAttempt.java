package dev.semel.core.claim;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.Request;
import dev.semel.core.ledger.ClaimGate;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.LockLease;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordHashes;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoredRecord;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One try at claiming a key. A claim is granted only when all of these hold, and is withdrawn otherwise:
 *
 * <ol>
 *   <li>the store has confirmed its record;
 *   <li>a read after that write found no rival under another name;
 *   <li>it is among the {@link RecentClaims}, and the {@link ClaimGate} has been open since before the write.
 * </ol>
 *
 * <p>A claim whose reply was lost is never used, and is withdrawn even if it lands late.
 */
public final class ClaimAttempt {
    /** How the attempt ended. */
    public sealed interface Result {}

    /** The request may be sent. */
    public record Granted(Claim claim) implements Result {}

    /** Something else was there first. This is what the store holds now, and it may be free again. */
    public record Lost(KeyLookup.Result found) implements Result {}

    private final Ledger ledger;
    private final KeyLookup lookup;
    private final RecordHashes hashes;
    private final long settleMillis;
    private final long ttlMillis;
    private final LockLease lock;
    private final ClaimGate.@Nullable Pass pass;

    /** The lock passes to the claim, or is released if there is none. */
    public ClaimAttempt(
            Ledger ledger, KeyLookup lookup, Bytes fingerprint, Duration ttl, Duration settleTimeout, LockLease lock) {
        this.ledger = ledger;
        this.lookup = lookup;
        this.lock = lock;
        hashes = lookup.matcher.hashes(fingerprint);
        ttlMillis = ttl.toMillis();
        settleMillis = settleTimeout.toMillis();
        pass = ledger.claimPass();
    }

    /** Claims a key that has no record. */
    public CompletableFuture<Result> claim(KeyLookup.Free free) {
        if (pass == null) {
            return lock.release().thenCompose(released -> lookAgain());
        }
        return free == KeyLookup.Free.FIRST ? claimFirst() : claimOverflow();
    }

    /** Claims a key whose record is unknown, or is a double click's whose window has ended. */
    public CompletableFuture<Result> takeOver(StoredRecord old) {
        RequestSummary before = old.summary();
        // The name of an older record may depend on its hashes, so those are kept.
        boolean sameHashes = before.hashes().owner().equals(hashes.owner());
        RequestSummary summary = sameHashes
                ? summary(before.flags() & RequestSummary.HAS_CROSS_CALLER_CLAIM)
                : before.claimedAgainAt(ledger.nowMillis());
        Claim claim = prepare(
                old.name(),
                old.record().version().format(),
                summary,
                old.isCompleted() ? Claim.Origin.NEW : Claim.Origin.UNKNOWN);
        CompletableFuture<Boolean> replaced = claim.links
                .enterIndex(claim.lifetimeMillis())
                .thenCompose(entered ->
                        ledger.store().replace(old.name(), old.version(), claim.value, claim.lifetimeMillis()));
        return abandonIfFailed(claim, replaced).thenCompose(written -> {
            if (!written) {
                return claim.neverWritten().thenCompose(released -> lookAgain());
            }
            claim.replaced(old);
            return confirm(
                    claim,
                    claim.links.acquireCrossCaller(claim.lifetimeMillis()).thenApply(acquired -> true));
        });
    }

    private CompletableFuture<Result> claimFirst() {
        Claim claim = prepare(ledger.names().first(lookup.group), RecordVersion.FORMAT, summary(0), Claim.Origin.NEW);
        CompletableFuture<byte @Nullable []> written =
                ledger.store().putIfAbsent(claim.name, claim.value, claim.lifetimeMillis());
        // Calls on one group take effect in order, so the usual check shares the write's round trip.
        boolean isUsual = !lookup.format1.mayExist() && !lookup.identity.isDoubleClick();
        CompletableFuture<Boolean> early = isUsual ? lookup.hasNoRival(claim.name) : null;
        return abandonIfFailed(claim, written).thenCompose(existing -> {
            if (existing != null && isAnothers(existing, claim)) {
                return claim.neverWritten()
                        .<KeyLookup.Result>thenCompose(
                                released -> lookup.findGiven(Optional.of(ledger.decode(claim.name, existing))))
                        .thenApply(Lost::new);
            }
            return confirm(claim, early != null ? early : lookup.hasNoRival(claim.name));
        });
    }

    private CompletableFuture<Result> claimOverflow() {
        RequestSummary summary =
                summary(lookup.identity.caller().mayChange() ? RequestSummary.HAS_CROSS_CALLER_CLAIM : 0);
        Claim claim = prepare(
                ledger.names().overflow(lookup.group, hashes.owner()), RecordVersion.FORMAT, summary, Claim.Origin.NEW);
        CompletableFuture<byte @Nullable []> written = claim.links
                .enterIndex(claim.lifetimeMillis())
                .thenCompose(entered -> ledger.store().putIfAbsent(claim.name, claim.value, claim.lifetimeMillis()));
        return abandonIfFailed(claim, written)
                .thenCompose(existing -> existing != null && isAnothers(existing, claim)
                        // The name is this caller's, and a look-up would miss the record if the index were lost.
                        ? claim.neverWritten()
                                .thenApply(released -> new Lost(new KeyLookup.Own(ledger.decode(claim.name, existing))))
                        : confirm(claim, hasNoOverflowRival(claim)));
    }

    private CompletableFuture<Boolean> hasNoOverflowRival(Claim claim) {
        return and(claim.links.acquireCrossCaller(claim.lifetimeMillis()), () -> lookup.hasNoRival(claim.name))
                .thenApply(hasNone -> {
                    if (!hasNone) {
                        lookup.noteRival();
                    }
                    return hasNone;
                });
    }

    private CompletableFuture<Result> confirm(Claim claim, CompletableFuture<Boolean> noRival) {
        CompletableFuture<Boolean> ready = lookup.identity.isDoubleClick()
                ? and(
                        noRival,
                        () -> new DoubleClickWindows(ledger, lookup.identity)
                                .open(claim)
                                .thenApply(opened -> true))
                : noRival;
        return ready.exceptionallyCompose(failure -> claim.decline().thenCompose(released -> failedFuture(failure)))
                .thenCompose(allowed -> {
                    if (allowed && claim.grant(pass)) {
                        return completedFuture(new Granted(claim));
                    }
                    return claim.decline().thenCompose(released -> lookAgain());
                });
    }

    private <T extends @Nullable Object> CompletableFuture<T> abandonIfFailed(Claim claim, CompletableFuture<T> write) {
        return write.whenComplete((result, failure) -> {
            if (failure != null) {
                claim.abandon(failure);
            }
        });
    }

    private CompletableFuture<Result> lookAgain() {
        return lookup.find().thenApply(Lost::new);
    }

    private static boolean isAnothers(byte[] existing, Claim claim) {
        return !RecordVersion.sameVersion(existing, claim.value);
    }

    private static CompletableFuture<Boolean> and(
            CompletableFuture<Boolean> first, Supplier<CompletableFuture<Boolean>> second) {
        return first.thenCompose(holds -> holds ? second.get() : completedFuture(false));
    }

    private Claim prepare(String name, int format, RequestSummary asked, Claim.Origin origin) {
        boolean isConsumers = lookup.identity.policy().isForConsumers();
        RecordVersion version = (isConsumers ? ConsumerClaim.newId() : ledger.newVersion(RecordVersion.Kind.PROCESSING))
                .inFormat(format);
        RequestSummary summary = isConsumers ? ConsumerAttempt.addTo(asked, lookup.identity.request(), origin) : asked;
        long holdMillis =
                Math.max(ttlMillis, lookup.identity.policy().holdUnknown().toMillis());
        KeyRecord.Open open = new KeyRecord.Open(settleMillis, holdMillis, lock.reference());
        return new Claim(
                ledger,
                lookup.identity,
                name,
                new KeyRecord(version, summary, summary.claimedAt(), open),
                lock,
                origin);
    }

    private RequestSummary summary(int flags) {
        Request request = lookup.identity.request();
        return new RequestSummary(
                flags
                        | (request.headers().contains(HttpHeaderNames.ACCEPT_ENCODING)
                                ? 0
                                : RequestSummary.NO_ACCEPT_ENCODING),
                hashes,
                ledger.nowMillis(),
                ttlMillis,
                lookup.keyText,
                PercentEncoding.octets(request.route()),
                request.method().name(),
                CanonicalPath.removeSessionId(request.rawPath()),
                lookup.matcher.details(hashes));
    }
}
