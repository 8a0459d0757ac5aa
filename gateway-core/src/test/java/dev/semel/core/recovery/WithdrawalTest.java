package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore.Fate;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A gateway takes back a claim that it never used, though others have taken it for unknown meanwhile. */
class WithdrawalTest extends RecoveryFixture {
    /** What another gateway does with the claim. */
    enum Change {
        MARK(KeyAdmin::markUnknown),
        ERASE(KeyAdmin::erase);

        @SuppressWarnings("ImmutableEnumChecker") // A method reference has no state.
        final BiFunction<KeyAdmin, KeyAdmin.Known, CompletableFuture<Boolean>> apply;

        Change(BiFunction<KeyAdmin, KeyAdmin.Known, CompletableFuture<Boolean>> apply) {
            this.apply = apply;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGatewayThatWasCutOffFromTheStoreFreesTheKey(Change change) {
        FakeGateway other = startPeer();
        claimAndLoseTheStore();
        time.advance(45_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(cluster.await(change.apply.apply(other.keyAdmin(), recordOf(other, "k"))))
                .isTrue();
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
        assertThat(cluster.await(change.apply.apply(other.keyAdmin(), recordOf(other, "k"))))
                .isTrue();

        time.advance(15_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void anUnusedClaimDoesNotStandInForAnUnknownKeyThatTheStoreLost() {
        FakeGateway first = gateway();
        FakeGateway holder = startPeer();
        FakeGateway marker = startPeer();
        leaveUnknown(holder, PAY);
        holder.process.pause(60_000);
        store.names('k').forEach(store::remove);
        claimAndLoseTheStore();
        time.advance(45_000);
        assertThat(cluster.await(marker.keyAdmin().markUnknown(recordOf(marker, "k"))))
                .isTrue();
        store.evictions++;
        time.advance(45_000);

        cluster.healStore();
        time.advance(10_000);
        assertThat(first.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(runs()).isOne();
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
