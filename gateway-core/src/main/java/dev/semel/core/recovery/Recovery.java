package dev.semel.core.recovery;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.RepeatingTask;
import dev.semel.core.event.RestoreReport;
import dev.semel.core.ledger.ClaimGate;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.Liveness;
import dev.semel.core.ledger.RecentClaims;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.ledger.Settlements;
import dev.semel.core.store.Store;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * One gateway's part in the recovery protocol. It checks the store several times a second, on one loop, and keeps the
 * {@link ClaimGate} closed in every state but {@link Open}.
 *
 * <p>A gateway that sees a lost canary, another server, an eviction, or a roster without itself starts a <em>round</em>.
 * In a round every member first publishes its {@link Settlements}. Once all have, each writes back what it remembers.
 * No gate opens before all have done that, or have been given up by the {@link PeerWatch}.
 *
 * <p>Each step reads the roster, then checks the store, and then makes at most one change to that roster. So whatever
 * a gateway says on the roster, it says of a store that it has checked since the round began.
 */
final class Recovery {
    private static final long AT_ONCE = 0;
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long LONGEST_REST_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** A release that a restore has undone is remembered only when its reply comes, which can be after the round. */
    private static final long LATE_REPLY_NANOS = Liveness.DEAD_AFTER_NANOS;

    /** With 64 canaries to read, a sharded store is checked less often. */
    private static final int SHARDED_SLOWDOWN = 4;

    private static final Set<RememberedClaim.State> ALL_STATES = EnumSet.allOf(RememberedClaim.State.class);
    private static final Set<RememberedClaim.State> REMOVALS = EnumSet.of(
            RememberedClaim.State.RELEASED, RememberedClaim.State.FORCE_RELEASED, RememberedClaim.State.ERASED);

    private sealed interface State {}

    /** Not on the roster yet. {@code sawOutage} says that the store has failed since this gateway started. */
    private record Starting(boolean sawOutage) implements State {}

    /** Waits to be admitted by a member, which knows whether the store has lost anything. */
    private record Joining(boolean sawOutage) implements State {}

    /** Has seen a sign of lost data, and has yet to tell the others. */
    private record RoundDue(long graceMillis) implements State {}

    /** Has published the settlements before this position, and waits for the others to publish theirs. */
    private record Announced(long position) implements State {}

    private record Restoring(long announcedPosition, Restore restore) implements State {}

    /** Has written back, and waits for the others to. */
    private record Restored() implements State {}

    /** Repeats what it has released or erased since it announced, which the others may have written back. */
    private record Finishing(Restore removals) implements State {}

    private record Open(long sinceNanos) implements State {}

    /** What shows that the store has lost data since the last restore. */
    private enum Evidence {
        NONE,
        /** Something has happened that can lose data, such as a failover. */
        SUSPECTED,
        REPORTED
    }

    private final Ledger ledger;
    private final Store store;
    private final RecentClaims recent;
    private final ClaimGate gate;
    private final Heartbeat heartbeat;
    private final Membership membership;
    private final PeerWatch peers;
    private final Canaries canaries;
    private final SharedMemory shared;
    private final Adoption adoption;
    private final TokenRevoker tokens;
    private final RepeatingTask task;
    private final long intervalNanos;
    private State state = new Starting(false);

    /** The store's counters, as far as this gateway has acted on them. */
    private long serverChanges;

    private long evictions;

    /** The store has every remembered entry before this position. */
    private long safePosition;

    private Evidence evidence = Evidence.NONE;
    private long upkeepDueNanos;

    Recovery(Ledger ledger, Heartbeat heartbeat, ProcessCheck processes, long intervalNanos) {
        this.ledger = ledger;
        this.heartbeat = heartbeat;
        this.intervalNanos = intervalNanos;
        store = ledger.store();
        recent = ledger.gateway().recent();
        gate = ledger.gateway().gate();
        membership = new Membership(ledger, processes.self());
        peers = new PeerWatch(ledger, membership, processes);
        canaries = new Canaries(store, ledger.loop(), ledger.gateway().id());
        shared = new SharedMemory(ledger);
        adoption = new Adoption(ledger, membership, shared);
        tokens = new TokenRevoker(store);
        upkeepDueNanos = ledger.loop().nanoTime();
        task = new RepeatingTask(ledger.loop(), intervalNanos, this::stepUntilPause);
    }

    /** The result completes when this gateway first has to wait. */
    CompletableFuture<Void> start() {
        return task.runNow();
    }

    void noteOutage() {
        if (state instanceof Starting) {
            state = new Starting(true);
        } else if (state instanceof Joining) {
            state = new Joining(true);
        } else if (state instanceof Restoring restoring) {
            restoring.restore.noteOutage();
        }
    }

    /** Takes no more claims, and hands over what this gateway remembers. */
    CompletableFuture<Void> stop(Duration patience) {
        task.stop();
        // A step that is under way could put this gateway back on the roster.
        return task.runNow()
                .thenCompose(ended -> {
                    gate.close();
                    return new Handover(ledger, membership, shared, this::confirmAll, patience).run();
                })
                .thenCompose(leftPages -> CompletableFuture.allOf(
                        shared.removeSettlements(), leftPages ? completedFuture(null) : canaries.remove()));
    }

    private CompletableFuture<Long> stepUntilPause() {
        return membership
                .read()
                .thenCompose(roster -> inspect().thenCompose(inspected -> act(roster)))
                .whenComplete((pause, failure) -> {
                    if (failure != null) {
                        noteOutage();
                    }
                })
                .thenCompose(
                        pause -> pause == AT_ONCE && !task.isStopped() ? stepUntilPause() : completedFuture(pause));
    }

    private CompletableFuture<Void> inspect() {
        long changesNow = store.serverChanges();
        long evictionsNow = store.evictions();
        return canaries.read()
                .whenComplete((canary, failure) -> heartbeat.noteCheck(failure == null))
                .thenAccept(canary -> {
                    if (state instanceof Starting) {
                        evictions = evictionsNow;
                    } else if (canary.showsLoss() || changesNow != serverChanges) {
                        safePosition = Math.min(safePosition, canary.position());
                        heartbeat.distrustStore();
                        suspectLoss();
                        requireRound();
                    }
                    serverChanges = changesNow;
                    // Whoever adopts the memory of a gateway that is stopping removes its canaries.
                    if (canary.showsLoss() && !task.isStopped()) {
                        reportLoss();
                    }
                    // A store that keeps evicting must not keep a restore from ending.
                    if (evictionsNow != evictions && !(state instanceof Restoring)) {
                        evictions = evictionsNow;
                        safePosition = 0;
                        canaries.distrustEarlier();
                        suspectLoss();
                        if (!(state instanceof Announced)) {
                            requireRound();
                        }
                    }
                });
    }

    private CompletableFuture<Long> act(Roster roster) {
        if (state instanceof Starting starting) {
            ledger.gateway().setStartedAt(ledger.nowMillis());
            return enlist(() -> membership.join(roster), new Joining(starting.sawOutage));
        }
        Roster.Stage stage = roster.stageOf(ledger.gateway().id());
        if (!agreesWith(stage)) {
            requireRound();
        }
        if (state instanceof RoundDue due) {
            return enlist(
                    () -> membership.startRound(roster, ledger.nowMillis() + due.graceMillis),
                    new Announced(safePosition));
        }
        boolean hasChanged = membership.remember(roster);
        if (hasChanged) {
            // With a new canary, a rollback that takes a member off the roster cannot go unnoticed.
            upkeepDueNanos = ledger.loop().nanoTime();
        }
        return peers.watch(roster, hasChanged, stage == Roster.Stage.JOINING && state.equals(new Joining(false)))
                .thenCompose(isOutdated -> isOutdated ? completedFuture(true) : adopt(roster, stage))
                .thenCompose(isOutdated -> isOutdated ? completedFuture(AT_ONCE) : takePart(roster, stage));
    }

    /** If the roster has this gateway at a stage that it cannot be in, the roster has been lost or rolled back. */
    private boolean agreesWith(Roster.Stage stage) {
        return switch (stage) {
            case JOINING -> state instanceof Joining;
            case ANNOUNCING -> true;
            case RESTORING -> state instanceof Announced || state instanceof Restoring || state instanceof Restored;
            case READY -> !(state instanceof Announced || state instanceof Restoring);
            case LEFT, STOPPED -> false;
        };
    }

    /** With the canaries in place first, a loss at any later time is noticed. */
    private CompletableFuture<Long> enlist(Supplier<CompletableFuture<Boolean>> write, State next) {
        return canaries.write(safePosition)
                .thenCompose(placed -> placed ? write.get() : completedFuture(false))
                .thenApply(written -> {
                    state = written ? next : state;
                    return AT_ONCE;
                });
    }

    private CompletableFuture<Long> takePart(Roster roster, Roster.Stage stage) {
        if (stage == Roster.Stage.JOINING) {
            if (roster.in(Roster.Stage::isActive).isEmpty()) {
                // The store may be new, or may have just been wiped under gateways that are yet to notice.
                requireRound();
                return completedFuture(AT_ONCE);
            }
            return poll();
        }
        if (stage == Roster.Stage.ANNOUNCING) {
            return announce(roster);
        }
        return stage == Roster.Stage.RESTORING ? restore(roster) : awaitPeers(roster);
    }

    private CompletableFuture<Long> announce(Roster roster) {
        gate.close();
        // Another gateway may notice the same loss later, and a restore that is under way serves its round too.
        state = state instanceof Restoring ? state : new Announced(recent.end());
        // The rules that named the keys are written back too, before any gateway with other rules can take one.
        return ledger.formerRules()
                .writeBack()
                .thenCompose(written -> shared.publishSettlements())
                .thenCompose(published -> membership.advance(roster, Roster.Stage.RESTORING))
                .thenApply(written -> AT_ONCE);
    }

    private CompletableFuture<Long> restore(Roster roster) {
        if (state instanceof Restoring restoring) {
            // The canaries move on, so that a rollback to the middle of the restore is noticed.
            return restoring.restore.isDone()
                    ? finishRestore(restoring)
                    : canaries.write(safePosition)
                            .thenCompose(placed -> restoring.restore.advance())
                            .thenApply(pause -> restoring.restore.isDone() ? AT_ONCE : Math.max(1, pause));
        }
        if (!(state instanceof Announced announced)) {
            return membership.advance(roster, Roster.Stage.READY).thenApply(written -> AT_ONCE);
        }
        if (!roster.isAnnounced()) {
            return poll();
        }
        return shared.readSettlements(roster).thenApply(settlements -> {
            state = new Restoring(
                    announced.position,
                    new Restore(ledger, settlements, recent.restoreSince(safePosition), ALL_STATES));
            return AT_ONCE;
        });
    }

    private CompletableFuture<Long> finishRestore(Restoring restoring) {
        if (evidence == Evidence.SUSPECTED && restoring.restore.foundKeysMissing()) {
            reportLoss();
        }
        // A used token whose record is gone, and is no longer remembered, must not run again.
        return (evidence == Evidence.REPORTED ? tokens.revokeAfterLoss() : completedFuture(false))
                .thenCompose(revoked -> confirm(restoring.announcedPosition))
                .thenApply(confirmed -> {
                    RestoreReport report = restoring.restore.report();
                    if (evidence == Evidence.REPORTED || report.keys() > 0 || report.skipped() > 0) {
                        ledger.gateway().setLastRestore(report);
                        ledger.events().keysRestored(report);
                    }
                    evidence = Evidence.NONE;
                    state = new Restored();
                    // A store that keeps evicting must not be kept busy with restores.
                    return store.evictions() == evictions
                            ? AT_ONCE
                            : Math.min(report.took().toNanos(), LONGEST_REST_NANOS);
                });
    }

    private CompletableFuture<Long> awaitPeers(Roster roster) {
        if (!(state instanceof Open)) {
            long untilOpening = roster.opensAt() - ledger.nowMillis();
            // A time far ahead means that the store's clock has been set back.
            if (roster.isInRound()
                    || !roster.isAnnounced()
                    || (untilOpening > 0 && untilOpening < Liveness.DEAD_AFTER_MILLIS)) {
                return poll();
            }
            Restore removals = state instanceof Finishing finishing ? finishing.removals : unconfirmedRemovals();
            state = new Finishing(removals);
            if (!removals.isDone()) {
                return removals.advance()
                        .thenCompose(pause -> removals.isDone() ? open(roster) : completedFuture(Math.max(1, pause)));
            }
        }
        return open(roster);
    }

    private CompletableFuture<Long> open(Roster roster) {
        Open open =
                state instanceof Open already ? already : new Open(ledger.loop().nanoTime());
        state = open;
        gate.open(serverChanges, evictions);
        List<Long> joining = roster.in(stage -> stage == Roster.Stage.JOINING);
        CompletableFuture<Boolean> admitted =
                joining.isEmpty() ? completedFuture(false) : membership.write(roster.with(joining, Roster.Stage.READY));
        return admitted.thenCompose(written -> upkeep(open)).thenApply(done -> interval());
    }

    /** Moves the canaries on, and now and then checks the store's clock. */
    private CompletableFuture<Void> upkeep(Open open) {
        long now = ledger.loop().nanoTime();
        boolean isDue = now - upkeepDueNanos >= 0;
        if (!isDue && recent.end() == safePosition) {
            return completedFuture(null);
        }
        upkeepDueNanos = isDue ? now + Liveness.BEAT_INTERVAL_NANOS : upkeepDueNanos;
        long end = recent.end();
        return (now - open.sinceNanos < LATE_REPLY_NANOS ? repeatRemovals() : completedFuture(true))
                .thenCompose(repeated -> repeated ? confirm(end) : completedFuture(false))
                .thenCompose(confirmed -> isDue ? tokens.check() : completedFuture(null));
    }

    /** Says whether all of them have been repeated. */
    private CompletableFuture<Boolean> repeatRemovals() {
        Restore removals = unconfirmedRemovals();
        return removals.advance().thenApply(pause -> removals.isDone());
    }

    private Restore unconfirmedRemovals() {
        return new Restore(ledger, Settlements.NONE, recent.since(safePosition), REMOVALS);
    }

    /** It gives true if the roster is out of date afterwards. */
    private CompletableFuture<Boolean> adopt(Roster roster, Roster.Stage stage) {
        if (!stage.isActive() || state instanceof Restoring) {
            return completedFuture(false);
        }
        return adoption.acknowledge(roster)
                .thenCompose(acknowledged -> acknowledged
                        ? completedFuture(true)
                        : adoption.adoptNext(roster)
                                .thenCompose(next -> next.isEmpty()
                                        ? completedFuture(false)
                                        : noteAdoption(next.get(), roster).thenApply(confirmed -> true)));
    }

    private CompletableFuture<Boolean> noteAdoption(Adoption.Adopted adopted, Roster roster) {
        heartbeat.beatNow();
        if (adopted.isComplete()) {
            peers.noteAdopted(adopted.gateway());
        }
        if (adopted.showsLoss()) {
            suspectLoss();
        }
        if (!adopted.isInStore()) {
            // It may have left claims that are stored as processing.
            ledger.listener().gatewayDied(ledger, adopted.gateway());
        }
        // Unless this gateway has yet to announce, a round would go on without the adopted entries.
        if (roster.stageOf(ledger.gateway().id()) != Roster.Stage.ANNOUNCING
                && !(adopted.isInStore() && state instanceof Open)) {
            requireRound();
        }
        // Others may be in a round for a loss that this gateway has not seen. Otherwise the canaries can be believed.
        // That spares a gateway that starts alone from writing back all that its predecessor remembered.
        boolean isCalm = evidence == Evidence.NONE
                && (!roster.isInRound() || roster.in(Roster.Stage::isActive).size() == 1);
        return isCalm && safePosition == adopted.position()
                ? confirm(adopted.confirmedUntil())
                : completedFuture(false);
    }

    /** For a handover. If the canaries cannot be written, the store has lost data again, and the next check sees that. */
    private CompletableFuture<Handover.Confirmation> confirmAll() {
        return inspect()
                .thenCompose(inspected -> confirm(state instanceof Open ? recent.end() : safePosition))
                .thenCompose(confirmed -> confirmed ? completedFuture(confirmation()) : confirmAll());
    }

    private Handover.Confirmation confirmation() {
        long totalEvictions = store.totalEvictions();
        // During a restore, an eviction is left for the next round, and has not yet moved the safe position.
        return new Handover.Confirmation(
                store.evictions() == evictions ? safePosition : 0, canaries.count(), totalEvictions);
    }

    /** Moves the safe position, unless the store has lost data since it was last checked. */
    private CompletableFuture<Boolean> confirm(long position) {
        return canaries.write(position).thenApply(written -> {
            boolean confirmed = written && store.serverChanges() == serverChanges;
            safePosition = confirmed ? position : safePosition;
            return confirmed;
        });
    }

    private void requireRound() {
        gate.close();
        if (!(state instanceof RoundDue)) {
            long graceMillis = state instanceof Joining joining && joining.sawOutage
                    ? Roster.LONGEST_GRACE_MILLIS
                    : TimeUnit.NANOSECONDS.toMillis(interval() + interval() / 3);
            state = new RoundDue(store.isShared() ? graceMillis : 0);
        }
    }

    private void suspectLoss() {
        evidence = evidence == Evidence.NONE ? Evidence.SUSPECTED : evidence;
    }

    private void reportLoss() {
        if (evidence != Evidence.REPORTED) {
            evidence = Evidence.REPORTED;
            ledger.events().storeLostData();
        }
    }

    private CompletableFuture<Long> poll() {
        return completedFuture(Math.max(POLL_NANOS, interval() / 6));
    }

    private long interval() {
        return store.isSharded() ? SHARDED_SLOWDOWN * intervalNanos : intervalNanos;
    }
}
