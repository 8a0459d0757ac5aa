package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore.Fate;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.ResponseCipher;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A gateway comes back and ends a claim that others have taken for unknown meanwhile. */
class AbandonedClaimTest extends RecoveryFixture {
    /** What another gateway does with the claim. */
    enum Change {
        MARK,
        ERASE
    }

    @ParameterizedTest
    @EnumSource
    void aGatewayThatWasCutOffFromTheStoreFreesTheKey(Change change) {
        FakeGateway other = startPeer();
        claimAndLoseTheStore();
        time.advance(45_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        apply(change, other);
        time.advance(600_000);

        cluster.healStore();
        time.advance(10_000);
        assertThat(runs()).isZero();
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.EXECUTED);
    }

    @ParameterizedTest
    @EnumSource
    void aClaimThatLandsWhileItsGatewayIsFrozenIsWithdrawn(Change change) {
        FakeGateway other = startPeer();
        store.once("putIfAbsent", 'k', Fate.LANDS_LATE);
        assertThat(outcome(PAY)).isEqualTo(Outcome.STORE_UNAVAILABLE);
        time.advance(1000);
        gateway().process.pause(50_000);
        time.advance(45_000);
        apply(change, other);

        time.advance(15_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void anUnusedClaimDoesNotStandInForAnUnknownKeyThatTheStoreLost() {
        restoreAnUnknownKeyOver(this::claimAndLoseTheStore);
        cluster.healStore();
        time.advance(10_000);
        assertThat(outcome(PAY)).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(runs()).isOne();
    }

    @Test
    void aResponseLeavesNoUnknownCopyOfItsClaim() {
        restoreAnUnknownKeyOver(() -> {
            backend.next(BackendScript.status(201).after(1000));
            reachBackend(PAY);
            gateway().process.pause(100_000);
        });
        time.advance(20_000);
        assertThat(outcome(PAY)).isEqualTo(Outcome.REPLAYED);
        assertThat(cluster.list(gateway().keyAdmin(), "k", KeyState.UNKNOWN)).isEmpty();
    }

    @Test
    void aClaimThatTakesOverUnderAnotherSecretIsNotAbandoned() {
        cluster.routes.get(0).onUnknown = new IdempotencyPolicy.OnUnknown.Retry();
        cluster.secrets = new ResponseCipher(List.of("old", "new"));
        gateway();
        claimAndLoseTheStore();
        cluster.secrets = new ResponseCipher(List.of("new", "old"));
        FakeGateway rotated = cluster.start();
        time.advance(45_000);
        apply(Change.MARK, rotated);
        assertThat(recordOf(rotated, "k").found().record().isMarkedAbandoned()).isTrue();

        backend.next(BackendScript.status(201).after(5000));
        rotated.send(PAY);
        time.advance(1000);
        assertThat(runs()).isOne();
        assertThat(recordOf(rotated, "k").found().record().isMarkedAbandoned()).isFalse();
    }

    /** A frozen gateway's unknown key is lost, and comes back only after a later claim has been marked as unknown. */
    private void restoreAnUnknownKeyOver(Runnable laterClaim) {
        FakeGateway holder = startPeer();
        FakeGateway marker = startPeer();
        leaveUnknown(holder, PAY);
        holder.process.pause(60_000);
        store.names('k').forEach(store::remove);
        laterClaim.run();
        time.advance(45_000);
        apply(Change.MARK, marker);
        store.evictions++;
        time.advance(45_000);
    }

    private void apply(Change change, FakeGateway gateway) {
        KeyAdmin keys = gateway.keyAdmin();
        KeyAdmin.Known claim = recordOf(gateway, "k");
        assertThat(cluster.await(change == Change.MARK ? keys.markUnknown(claim) : keys.erase(claim)))
                .isTrue();
    }

    /** The first gateway's claim is written, but neither its reply nor any later call gets through. */
    private void claimAndLoseTheStore() {
        store.fates = command -> {
            if (command.from().process != gateway().process || !command.verb().equals("putIfAbsent")) {
                return Fate.ANSWERED;
            }
            store.fates = later -> later.from().process == gateway().process ? Fate.COMMAND_LOST : Fate.ANSWERED;
            return Fate.REPLY_LOST;
        };
        assertThat(outcome(PAY)).isEqualTo(Outcome.STORE_UNAVAILABLE);
    }
}
