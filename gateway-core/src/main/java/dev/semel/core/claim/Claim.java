package dev.semel.core.claim;

import dev.semel.core.async.Loop;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.ledger.ClaimGate;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.LockLease;
import dev.semel.core.ledger.RecentClaims;
import dev.semel.core.ledger.RecordLinks;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.ledger.StoreRetry;
import dev.semel.core.memory.MemoryBudget;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.record.UnknownReason;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoreException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The right to send one request, until its outcome is in the store.
 *
 * <p>A claim is settled exactly once: completed, released or left unknown. Each of these gives a future that completes
 * when the first try to write the outcome has ended, even in failure, so that the client need not wait out a store outage.
 * The tries then go on in the background. Until they end the claim renews itself, so it cannot lapse under a long response.
 * Every write compares versions, so a claim never replaces a record that someone else has settled.
 *
 * <p>A consumer's claim ends here when it is granted, and goes on as a {@link ConsumerClaim}.
 */
public final class Claim {
    /** How long a claim whose reply was lost is watched for, in case it lands late. */
    private static final long LATE_LANDING_MILLIS = TimeUnit.MINUTES.toMillis(2);

    private static final int RECORD_OVERHEAD_BYTES = 512;
    private static final CompletableFuture<Void> DONE = CompletableFuture.allOf();

    /** What the key was before this claim. */
    enum Origin {
        NEW,
        /** So the request may have run, whatever this attempt does. */
        UNKNOWN
    }

    private enum State {
        /** Its record is on its way to the store, and its rivals have yet to be ruled out. */
        WRITING,
        GRANTED,
        ENDED
    }

    /** What becomes of the claim's lock when it ends. */
    private enum Lock {
        FREED,
        /** The backend may still be working, so the lock stays until it expires. */
        KEPT
    }

    final String name;
    final KeyRecord record;
    final byte[] value;
    final RecordLinks links;

    private final Ledger ledger;
    private final Store store;
    private final RequestIdentity identity;
    private final KeyRecord.Open open;
    private final LockLease lock;
    private final Origin origin;
    private final long askedNanos;
    private final RememberedClaim processing;
    private final ClaimWriter writer;
    private RecentClaims.@Nullable Running running;

    private State state = State.WRITING;
    private Loop.Timer renewal = Loop.Timer.NONE;

    Claim(Ledger ledger, RequestIdentity identity, String name, KeyRecord record, LockLease lock, Origin origin) {
        this.ledger = ledger;
        this.identity = identity;
        this.name = name;
        this.record = record;
        this.lock = lock;
        this.origin = origin;
        store = ledger.store();
        open = (KeyRecord.Open) record.state();
        value = record.encode();
        writer = new ClaimWriter(ledger, identity.request(), name, record, value);
        processing = RememberedClaim.of(RememberedClaim.State.PROCESSING, name, record);
        links = new RecordLinks(ledger, name, record.summary(), record.version());
        askedNanos = lock.sinceNanos(ledger.loop().nanoTime());
        ledger.gateway().countUnsettled(1);
    }

    /** When the claim, or the lock before it, was asked for, in the loop's time. */
    public long askedNanos() {
        return askedNanos;
    }

    /** Whether an earlier claim of this key may have run the request. */
    public boolean followsUnknown() {
        return origin == Origin.UNKNOWN;
    }

    /** Renews the claim and its lock now, and says whether the store still has both as this gateway's. */
    public CompletableFuture<Boolean> confirm() {
        return writer.renew(lifetimeMillis()).thenCombine(lock.renew(), Boolean::logicalAnd);
    }

    /** The backend acted, and duplicates get this response. */
    public CompletableFuture<Void> complete(StoredResponse response) {
        if (identity.policy().onUnknown() instanceof IdempotencyPolicy.OnUnknown.Probe && ledger.isLive()) {
            ledger.listener().completed(ledger, new StoredRecord(name, record), response);
        }
        return complete(response, record.summary());
    }

    /** The summary is the claim's own, with attributes that describe the response. */
    CompletableFuture<Void> complete(StoredResponse response, RequestSummary summary) {
        long size = response.size();
        // The cheap test spares a full store's gateways the work of compressing what cannot be kept.
        boolean fits = response.body() != null
                && store.hasRoomFor(name, (int) size / 8 + RECORD_OVERHEAD_BYTES)
                && ledger.quota().allowsBody(identity, store.fillRatio(name));
        long now = store.nowMillis();
        MemoryBudget.Allowance memory = identity.request().memory();
        memory.retain();
        return ledger.loop()
                .compute(memory.caller(), size, () -> completed(fits ? response : response.withoutBody(), summary, now))
                .handle((encoded, failure) -> {
                    RememberedClaim outcome = processing.completed(
                            RememberedClaim.State.COMPLETED, response.status(), now + summary.ttlMillis());
                    byte[] completed = keepIfRoom(response, summary, fits ? encoded : null, now);
                    ledger.quota().charge(identity, completed.length);
                    return settle(outcome, () -> writer.complete(outcome, completed), Lock.FREED, () -> {
                        memory.release();
                        keepLinks(summary.ttlMillis());
                    });
                })
                .thenCompose(Function.identity());
    }

    /** This attempt was not sent, or the backend did not act on it. */
    public CompletableFuture<Void> release() {
        if (origin == Origin.UNKNOWN) {
            return writeUnknown(UnknownReason.EARLIER_ATTEMPT, Lock.KEPT);
        }
        RememberedClaim outcome = processing.with(RememberedClaim.State.DECLINED, null);
        return settle(outcome, () -> writer.delete(outcome), Lock.FREED, this::dropLinks);
    }

    /** The backend may have acted, or still may. A lock stays until it expires, unless that time has been waited out. */
    public CompletableFuture<Void> leaveUnknown(UnknownReason reason) {
        if (ledger.isLive()) {
            ledger.events().leftUnknown(identity.request());
        }
        return writeUnknown(reason, reason == UnknownReason.SETTLE_TIMEOUT ? Lock.FREED : Lock.KEPT);
    }

    long lifetimeMillis() {
        return open.settleMillis() + open.holdMillis();
    }

    /** Notes that this claim's record has taken the place of an earlier claim's. */
    void replaced(StoredRecord earlier) {
        ledger.remember(RememberedClaim.State.SUPERSEDED, earlier);
    }

    /** The record as it was first written. */
    public StoredRecord stored() {
        return new StoredRecord(name, record);
    }

    /** Grants the claim if the gate has been open since this pass. A restore that begins meanwhile sees it or stops it. */
    boolean grant(ClaimGate.@Nullable Pass pass) {
        if (record.version().isConsumers()) {
            return grantToConsumer(pass);
        }
        running = ledger.recent().start(processing);
        if (!ledger.isGateOpenSince(pass)) {
            return false;
        }
        state = State.GRANTED;
        scheduleRenewal();
        return true;
    }

    /** Takes back a claim that was written, but not granted. */
    CompletableFuture<Void> decline() {
        return record.version().isConsumers() ? withdrawFromConsumer() : release();
    }

    private boolean grantToConsumer(ClaimGate.@Nullable Pass pass) {
        // What is remembered cannot be taken back, so the gate is checked before that too.
        if (!ledger.isGateOpenSince(pass)) {
            return false;
        }
        ConsumerClaim.noteHeld(ledger, stored());
        if (!ledger.isGateOpenSince(pass)) {
            return false;
        }
        ledger.quota().charge(identity, value.length);
        end(Lock.KEPT, () -> DONE);
        return true;
    }

    /**
     * The consumer may have asked again, and been granted this claim by another gateway. That changes the record's version,
     * so only the first version is undone, and the lock is freed only if the claim is gone.
     */
    private CompletableFuture<Void> withdrawFromConsumer() {
        StoreRetry undone = new StoreRetry(
                ledger.loop(),
                retryMillis(),
                () -> undo().thenCompose(tried -> ledger.readHead(name))
                        .thenCompose(left ->
                                left.isPresent() && left.get().record().claim().equals(record.version())
                                        ? DONE
                                        : lock.release())
                        .thenApply(freed -> true));
        end(Lock.KEPT, () -> undone.start().finished);
        return undone.firstTry;
    }

    /** The store said that the record was not written. */
    CompletableFuture<Void> neverWritten() {
        return end(Lock.FREED, () -> {
            dropLinks();
            return DONE;
        });
    }

    /** The write of the record failed, and may still take effect. */
    void abandon(Throwable failure) {
        if (record.version().isConsumers() && StoreException.mayHaveApplied(failure)) {
            withdrawFromConsumer();
            StoreRetry.untilTrue(ledger.loop(), LATE_LANDING_MILLIS, this::undo);
            return;
        }
        end(
                origin == Origin.NEW ? Lock.FREED : Lock.KEPT,
                () -> StoreException.mayHaveApplied(failure) ? withdraw() : DONE);
    }

    /**
     * The one way out, which balances the count of unsettled claims and deals with the lock. The result completes when the
     * first try to free the lock has ended.
     *
     * @param writes starts the claim's last writes, and completes when the store has them
     */
    private CompletableFuture<Void> end(Lock fate, Supplier<CompletableFuture<Void>> writes) {
        if (state == State.ENDED) {
            throw new IllegalStateException("the claim is already settled");
        }
        state = State.ENDED;
        writes.get().thenRun(() -> ledger.gateway().countUnsettled(-1));
        return fate == Lock.FREED ? lock.release() : DONE;
    }

    private CompletableFuture<Void> withdraw() {
        CompletableFuture<Void> answered = StoreRetry.untilAnswered(ledger.loop(), retryMillis(), this::undo).finished;
        return answered.thenRun(() -> {
            if (origin == Origin.NEW) {
                ledger.recent().add(processing.with(RememberedClaim.State.DECLINED, null));
                StoreRetry.untilTrue(ledger.loop(), LATE_LANDING_MILLIS, writer::deleteIfOpen);
            } else {
                StoreRetry.untilTrue(ledger.loop(), LATE_LANDING_MILLIS, this::undo);
            }
        });
    }

    private CompletableFuture<Boolean> undo() {
        if (origin == Origin.NEW) {
            return store.delete(name, value);
        }
        KeyRecord unknown = unknown(UnknownReason.EARLIER_ATTEMPT);
        return store.replace(name, value, unknown.encode(), unknown.ttlMillisAt(store.nowMillis()));
    }

    private CompletableFuture<Void> writeUnknown(UnknownReason reason, Lock fate) {
        KeyRecord unknown = unknown(reason);
        long ttlMillis = unknown.ttlMillisAt(store.nowMillis());
        RememberedClaim outcome = RememberedClaim.of(RememberedClaim.State.UNKNOWN, name, unknown);
        byte[] encoded = unknown.encode();
        CompletableFuture<Void> written = settle(
                outcome, () -> writer.leaveUnknown(outcome, encoded, ttlMillis), fate, () -> keepLinks(ttlMillis));
        return CompletableFuture.allOf(written, ledger.announceUnknown(new StoredRecord(name, unknown)));
    }

    private KeyRecord unknown(UnknownReason reason) {
        long now = store.nowMillis();
        long lastActivity = reason == UnknownReason.SETTLE_TIMEOUT ? now - open.settleMillis() : now;
        Object target = identity.request().stats().target;
        RecordAttributes attributes = record.summary()
                .attributes()
                .withText(RecordAttributes.Tag.TARGET, target == null ? null : target.toString());
        return new KeyRecord(record.version(), record.summary().with(attributes), now, open)
                .asUnknown(reason.code(), lastActivity, now);
    }

    private byte[] completed(StoredResponse response, RequestSummary summary, long now) {
        return ledger.completed(name, record.version(), summary, now, response);
    }

    /** The whole record if there is one and it fits, and otherwise one without the body. */
    private byte[] keepIfRoom(StoredResponse response, RequestSummary summary, byte @Nullable [] whole, long now) {
        if (whole != null && store.hasRoomFor(name, whole.length)) {
            return whole;
        }
        if (ledger.isLive()) {
            ledger.events().responseNotKept(identity.request());
        }
        return completed(response.withoutBody(), summary, now);
    }

    /** Ends the claim with an outcome. The result completes when the first tries to write it and to free the lock have ended. */
    private CompletableFuture<Void> settle(
            RememberedClaim outcome, Supplier<CompletableFuture<Boolean>> write, Lock fate, Runnable whenStored) {
        CompletableFuture<Void> stored = new CompletableFuture<>();
        StoreRetry retry = new StoreRetry(ledger.loop(), retryMillis(), write);
        retry.finished.thenRun(() -> {
            renewal.cancel();
            if (rememberOutcome(outcome)) {
                repeatAfterRestore(write, fate).thenRun(() -> stored.complete(null));
            } else {
                stored.complete(null);
            }
            ledger.noteChanged(name);
            whenStored.run();
        });
        CompletableFuture<Void> unlocked = end(fate, () -> {
            retry.start();
            return stored;
        });
        return unlocked.isDone() ? retry.firstTry : CompletableFuture.allOf(retry.firstTry, unlocked);
    }

    /** The outcome may have been lost with the store's data, and the claim and its lock restored since. */
    private CompletableFuture<Void> repeatAfterRestore(Supplier<CompletableFuture<Boolean>> write, Lock fate) {
        return StoreRetry.untilAnswered(ledger.loop(), retryMillis(), write)
                .finished
                .thenRun(() -> {
                    if (fate == Lock.FREED) {
                        lock.release();
                    }
                });
    }

    /** Says whether a restore has seen the claim as processing. */
    private boolean rememberOutcome(RememberedClaim outcome) {
        RecentClaims.Running remembered = running;
        if (remembered == null) {
            ledger.recent().add(outcome);
            return false;
        }
        boolean othersMustHear =
                outcome.state() == RememberedClaim.State.DECLINED && (writer.wasRewritten() || remembered.isRestored());
        ledger.recent()
                .finish(remembered, othersMustHear ? outcome.with(RememberedClaim.State.RELEASED, null) : outcome);
        return remembered.isRestored();
    }

    private void scheduleRenewal() {
        renewal = ledger.loop()
                .schedule(
                        TimeUnit.MILLISECONDS.toNanos(open.settleMillis()) / Ledger.RENEWALS_PER_SETTLE_TIMEOUT,
                        this::renew);
    }

    private void renew() {
        confirm();
        if (!links.isEmpty()) {
            links.keep(lifetimeMillis());
        }
        scheduleRenewal();
    }

    private void keepLinks(long ttlMillis) {
        if (!links.isEmpty()) {
            StoreRetry.untilAnswered(ledger.loop(), retryMillis(), () -> links.keep(ttlMillis));
        }
    }

    /** A link that stays behind only sends later requests the longer way, so one try is enough. */
    private void dropLinks() {
        if (!links.isEmpty()) {
            links.drop();
        }
    }

    private long retryMillis() {
        return open.settleMillis() + record.summary().ttlMillis();
    }
}
