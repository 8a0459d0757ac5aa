package dev.semel.core.claim;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecordLinks;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.record.UnknownReason;
import dev.semel.core.store.Store;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * An open claim that a consumer owns, as one gateway has just read it.
 *
 * <p>Any gateway may change it, so each write has a version of its own, and takes effect only if the record is still as it
 * was read. Each method says whether it did. The gateway that makes a change remembers it for a restore.
 */
public final class ConsumerClaim {
    private static final class Entropy {
        static final SecureRandom RANDOM = new SecureRandom();
    }

    private final Ledger ledger;
    private final Store store;
    private final StoredRecord found;
    private final String name;
    private final RecordVersion claim;
    private final KeyRecord.Open open;
    private final RecordLinks links;

    public ConsumerClaim(Ledger ledger, StoredRecord found) {
        this.ledger = ledger;
        this.found = found;
        store = ledger.store();
        name = found.name();
        claim = found.record().claim();
        open = (KeyRecord.Open) found.record().state();
        links = new RecordLinks(ledger, name, found.summary(), claim);
    }

    /** The claim's record in any state. A restore may have moved it to its overflow name. */
    public static CompletableFuture<Optional<StoredRecord>> find(Ledger ledger, ClaimLocation location) {
        return ledger.read(ledger.names().first(location.group()))
                .thenCompose(first -> first.filter(location::names).isPresent()
                        ? completedFuture(first)
                        : ledger.read(ledger.names().overflow(location.group(), location.owner()))
                                .thenApply(overflow -> overflow.filter(location::names)));
    }

    static RecordVersion newId() {
        ByteBuffer random = ByteBuffer.allocate(2 * Long.BYTES);
        Entropy.RANDOM.nextBytes(random.array());
        return RecordVersion.ofConsumer(random.getLong(), random.getLong());
    }

    static void noteHeld(Ledger ledger, StoredRecord held) {
        KeyRecord record = held.record();
        ledger.remember(RememberedClaim.State.ABANDONED, held);
        ledger.listener()
                .consumerHolds(
                        held.name(),
                        record.claim(),
                        record.updatedAt() + ((KeyRecord.Open) record.state()).settleMillis());
    }

    /** Whether its consumer has released it, and it stays only because an earlier claim is still unknown. */
    public boolean isReleased() {
        return found.record().isUnknownBecause(UnknownReason.EARLIER_ATTEMPT);
    }

    /**
     * Whether the caller's other name holds a claim that followed this one. A rollback can bring back a claim whose release
     * no gateway remembers, because its reply was lost.
     */
    public CompletableFuture<Boolean> isSuperseded() {
        Bytes owner = found.summary().hashes().owner();
        String group = StoreNames.groupOf(name);
        String otherName = ledger.names().isOverflow(name)
                ? ledger.names().first(group)
                : ledger.names().overflow(group, owner);
        return ledger.readHead(otherName)
                .thenApply(head -> head.map(StoredRecord::record)
                        .filter(other -> other.summary().hashes().owner().equals(owner)
                                && !other.claim().equals(claim)
                                && other.isConfirmed()
                                && (other.state() instanceof KeyRecord.Completed
                                        || other.summary().claimedAt()
                                                > found.summary().claimedAt()))
                        .isPresent());
    }

    /** How long it may be silent. A record that was restored without its details has the route's time. */
    public long settleMillis(Duration ofRoute) {
        return open.settleMillis() == 0 ? ofRoute.toMillis() : open.settleMillis();
    }

    /** Makes it processing from now, even if it had become unknown. It fails if another request has taken its lock. */
    public CompletableFuture<Boolean> renew(Duration settleTimeout) {
        long settleMillis = settleMillis(settleTimeout);
        RequestSummary summary = found.summary()
                .with(found.summary()
                        .attributes()
                        .without(RecordAttributes.Tag.UNKNOWN_REASON)
                        .without(RecordAttributes.Tag.LAST_ACTIVITY));
        KeyRecord renewed = new KeyRecord(
                ledger.newVersion(RecordVersion.Kind.PROCESSING),
                summary.standingFor(claim, /* isWrittenBack= */ false),
                Math.max(store.nowMillis(), found.record().updatedAt() + 1),
                new KeyRecord.Open(settleMillis, open.holdMillis(), open.lock()));
        return rewrite(renewed).thenCompose(written -> {
            if (!written) {
                return completedFuture(false);
            }
            noteHeld(ledger, new StoredRecord(name, renewed));
            return open.lock().length() == 0 ? completedFuture(true) : renewLock(settleMillis);
        });
    }

    public CompletableFuture<Boolean> complete(StoredResponse result, Request request) {
        RequestSummary summary = found.summary()
                .with(found.summary().attributes().without(RecordAttributes.Tag.ATTEMPT))
                .standingFor(claim, /* isWrittenBack= */ false);
        boolean fits = store.hasRoomFor(name, (int) result.size() + Store.HEAD_BYTES)
                && ledger.quota().allowsAnyBody(store.fillRatio(name));
        RecordVersion version = ledger.newVersion(RecordVersion.Kind.COMPLETED);
        long now = store.nowMillis();
        return ledger.loop()
                .compute(
                        request.memory().caller(),
                        result.size(),
                        () -> ledger.completed(name, version, summary, now, fits ? result : result.withoutBody()))
                .thenCompose(value -> store.replace(name, found.version(), value, summary.ttlMillis()))
                .thenCompose(written -> {
                    if (!written) {
                        return completedFuture(false);
                    }
                    if (!fits) {
                        ledger.events().responseNotKept(request);
                    }
                    if (summary.attributes().get(RecordAttributes.Tag.PROBE_INPUT) != null) {
                        ledger.listener().completed(ledger, found, result);
                    }
                    ledger.recent()
                            .add(RememberedClaim.of(RememberedClaim.State.SETTLED, name, found.record())
                                    .completed(
                                            RememberedClaim.State.SETTLED, result.status(), now + summary.ttlMillis()));
                    return ended(links.keep(summary.ttlMillis()));
                });
    }

    /** The consumer has not acted. */
    public CompletableFuture<Boolean> release() {
        if (ConsumerAttempt.followsUnknown(found.summary())) {
            return leaveUnknown();
        }
        return store.delete(name, found.version()).thenCompose(deleted -> {
            if (!deleted) {
                return completedFuture(false);
            }
            ledger.remember(RememberedClaim.State.RELEASED, found);
            return ended(links.drop());
        });
    }

    private CompletableFuture<Boolean> leaveUnknown() {
        long now = store.nowMillis();
        KeyRecord unknown = new KeyRecord(
                        ledger.newVersion(RecordVersion.Kind.UNKNOWN),
                        found.summary().standingFor(claim, /* isWrittenBack= */ false),
                        now,
                        open)
                .asUnknown(UnknownReason.EARLIER_ATTEMPT.code(), now, now);
        return rewrite(unknown).thenCompose(written -> {
            if (!written) {
                return completedFuture(false);
            }
            StoredRecord stored = new StoredRecord(name, unknown);
            ledger.remember(RememberedClaim.State.UNKNOWN, stored);
            ledger.listener().consumerEnded(claim);
            return ledger.announceUnknown(stored).thenApply(announced -> true);
        });
    }

    /** The links come first, since they must outlive the record. */
    private CompletableFuture<Boolean> rewrite(KeyRecord next) {
        long ttlMillis = next.ttlMillisAt(store.nowMillis());
        return links.keep(ttlMillis)
                .thenCompose(kept -> store.replace(name, found.version(), next.encode(), ttlMillis));
    }

    private CompletableFuture<Boolean> renewLock(long settleMillis) {
        return ledger.locks().restore(open.lock(), settleMillis).thenCompose(held -> {
            if (!held) {
                throw new Refusal(
                        Outcome.RESOURCE_LOCKED,
                        "This claim's lock has lapsed, and another request holds it now. Its result is still taken.");
            }
            // The claim may have ended meanwhile, and then this has brought its lock back.
            return ledger.readHead(name)
                    .thenCompose(now -> now.isPresent()
                                    && !now.get().isCompleted()
                                    && now.get().record().claim().equals(claim)
                            ? completedFuture(true)
                            : ledger.releaseLock(found.record()).thenApply(freed -> true));
        });
    }

    /** The outcome is stored, so a failure to change the links is not the consumer's concern. */
    private CompletableFuture<Boolean> ended(CompletableFuture<Boolean> linksChanged) {
        ledger.noteChanged(name);
        ledger.listener().consumerEnded(claim);
        return linksChanged
                .exceptionally(failure -> Failures.logIfUnexpected("Changing a claim's links", failure))
                .thenCombine(ledger.releaseLock(found.record()), (done, freed) -> true);
    }
}
