package dev.semel.core.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Loop;
import dev.semel.core.codec.Bytes;
import dev.semel.core.event.GatewayEvents;
import dev.semel.core.former.FormerRules;
import dev.semel.core.http.Refusal;
import dev.semel.core.memory.MemoryBudget;
import dev.semel.core.record.HashKey;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordReader;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.Secrets;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.record.UnreadableRecordException;
import dev.semel.core.store.Store;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One loop's access to the records of keys. */
public final class Ledger {
    public static final int RENEWALS_PER_SETTLE_TIMEOUT = 3;

    private final Store store;
    private final Loop loop;
    private final GatewayInstance gateway;
    private final StoreNames names;
    private final ChangePoller<StoredRecord> changes;
    private final ResourceLocks locks;

    public Ledger(Store store, Loop loop, GatewayInstance gateway, StoreNames names) {
        this.store = store;
        this.loop = loop;
        this.gateway = gateway;
        this.names = names;
        changes = new ChangePoller<>(store, loop, this::decode);
        locks = new ResourceLocks(store, loop, gateway);
    }

    /** A ledger on the same store whose records guard nothing. */
    public Ledger forObserving() {
        return new Ledger(store, loop, gateway, StoreNames.OBSERVED);
    }

    public ResourceLocks locks() {
        return locks;
    }

    public IssuedKeySigner tokens() {
        return new IssuedKeySigner(store, gateway);
    }

    public Store store() {
        return store;
    }

    public Loop loop() {
        return loop;
    }

    public GatewayInstance gateway() {
        return gateway;
    }

    public StoreNames names() {
        return names;
    }

    public Secrets secrets() {
        return gateway.secrets();
    }

    public StoreQuota quota() {
        return gateway.quota();
    }

    public FormerRules formerRules() {
        return gateway.formerRules();
    }

    public LedgerListener listener() {
        return gateway.listener();
    }

    public RecordVersion newVersion(RecordVersion.Kind kind) {
        return gateway.newVersion(kind);
    }

    /** Wakes this loop's duplicates that wait for the record. */
    public void noteChanged(String name) {
        changes.changed(name);
    }

    public GatewayEvents events() {
        return gateway.events();
    }

    /** The store's clock. */
    public long nowMillis() {
        return store.nowMillis();
    }

    /** False while the store may lack keys that a gateway has yet to restore. */
    public boolean acceptsClaims() {
        return claimPass() != null;
    }

    public CompletableFuture<Optional<StoredRecord>> read(String name) {
        return store.get(name)
                .thenApply(value -> value == null || RecordVersion.isFormat1Block(value)
                        ? Optional.empty()
                        : Optional.of(decode(name, value)));
    }

    /** The record without its response, which is not fetched. */
    public CompletableFuture<Optional<StoredRecord>> readHead(String name) {
        return store.head(name, Store.HEAD_BYTES)
                .thenApply(head -> Optional.ofNullable(head)
                        .map(bytes -> new StoredRecord(name, KeyRecord.decodeHead(Bytes.of(bytes)))));
    }

    /** The record once it has changed, or as it is when the time is up. */
    public CompletableFuture<Optional<StoredRecord>> awaitChange(StoredRecord found, long untilNanos) {
        return changes.await(found.name(), found.version(), untilNanos);
    }

    public CompletableFuture<KeyState> stateOf(StoredRecord found) {
        KeyRecord record = found.record();
        if (!(record.state() instanceof KeyRecord.Open open)) {
            return completedFuture(KeyState.COMPLETED);
        }
        long holder = record.version().gateway();
        long quietMillis = store.nowMillis() - record.updatedAt();
        if (record.version().kind() == RecordVersion.Kind.PROCESSING
                && record.claim().isConsumers()) {
            return completedFuture(quietMillis > open.settleMillis() ? KeyState.UNKNOWN : KeyState.PROCESSING);
        }
        // In a store of one process, any other gateway is a dead predecessor.
        if (record.version().kind() == RecordVersion.Kind.UNKNOWN
                || quietMillis > open.settleMillis()
                || (holder != gateway.id() && !store.isShared())) {
            return completedFuture(KeyState.UNKNOWN);
        }
        if (holder == gateway.id() || quietMillis < Liveness.DEAD_AFTER_MILLIS) {
            return completedFuture(KeyState.PROCESSING);
        }
        return gateway.liveness()
                .isDead(store, loop, holder)
                .thenApply(dead -> dead ? KeyState.UNKNOWN : KeyState.PROCESSING);
    }

    /** The latest time, by the store's clock, at which the backend can have shown a sign of life for an unknown key. */
    public long lastActivity(StoredRecord unknown) {
        KeyRecord record = unknown.record();
        Bytes stored = record.summary().attributes().get(RecordAttributes.Tag.LAST_ACTIVITY);
        if (record.version().kind() == RecordVersion.Kind.UNKNOWN || !(record.state() instanceof KeyRecord.Open open)) {
            return stored == null ? record.updatedAt() : new RecordReader(stored).fixed(6);
        }
        if (record.claim().isConsumers()) {
            return record.updatedAt();
        }
        // Its gateway stopped before the next renewal was due, and so long ago that its heartbeat has expired.
        long renewalDue = record.updatedAt() + open.settleMillis() / RENEWALS_PER_SETTLE_TIMEOUT;
        long deadSince = store.isShared() ? store.nowMillis() - Liveness.SURELY_SILENT_MILLIS : gateway.startedAt();
        return Math.max(record.updatedAt(), Math.min(renewalDue, deadSince));
    }

    /** A completed record's response. It fails with a {@link Refusal} if there is no memory for it. */
    public CompletableFuture<StoredResponse> response(StoredRecord found, MemoryBudget.Allowance memory) {
        return found.response(
                loop,
                memory,
                completed -> reporting(found.name(), () -> secrets().responses().decode(completed, found.name())));
    }

    public boolean isLive() {
        return names == StoreNames.LIVE;
    }

    public ClaimGate.@Nullable Pass claimPass() {
        return isLive() ? gateway.gate().pass(store) : ClaimGate.UNCHECKED;
    }

    public boolean isGateOpenSince(ClaimGate.@Nullable Pass pass) {
        return pass != null && pass == claimPass();
    }

    public RecentClaims recent() {
        return isLive() ? gateway.recent() : RecentClaims.NONE;
    }

    public void remember(RememberedClaim.State state, StoredRecord record) {
        recent().add(RememberedClaim.of(state, record.name(), record.record()));
    }

    public CompletableFuture<Void> releaseLock(KeyRecord record) {
        return record.state() instanceof KeyRecord.Open open
                ? locks.release(open.lock(), open.settleMillis())
                : completedFuture(null);
    }

    public CompletableFuture<Void> announceUnknown(StoredRecord record) {
        if (!isLive()) {
            return completedFuture(null);
        }
        // A shutdown must wait for the listener, as the request's client does.
        gateway.countUnsettled(1);
        return gateway.listener()
                .becameUnknown(this, record)
                .whenComplete((done, failure) -> gateway.countUnsettled(-1));
    }

    public HashKey hashKey(String name, int secretId) {
        return secretId == secrets().hashKey().id()
                ? secrets().hashKey()
                : reporting(name, () -> secrets().hashKey(secretId));
    }

    public StoredRecord decode(String name, byte[] value) {
        return new StoredRecord(name, reporting(name, () -> KeyRecord.decode(value)));
    }

    public byte[] completed(
            String name, RecordVersion version, RequestSummary summary, long now, StoredResponse response) {
        RecordVersion completed = version.as(RecordVersion.Kind.COMPLETED);
        return secrets()
                .responses()
                .encode(
                        response,
                        name,
                        state -> new KeyRecord(completed, summary.withoutProbeInputs(), now, state).encode());
    }

    public <T> T reporting(String name, Supplier<T> decoding) {
        try {
            return decoding.get();
        } catch (UnreadableRecordException unreadable) {
            gateway.events().unreadableRecord(name, unreadable.reason());
            throw unreadable;
        }
    }
}
