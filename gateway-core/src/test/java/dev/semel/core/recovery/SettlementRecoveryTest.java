package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.codec.Bytes;
import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeExchange;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore;
import dev.semel.core.fake.PolicyBuilder;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.WholeBody;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.record.StoredResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an operator decides through one gateway holds against what another remembers. */
class SettlementRecoveryTest extends RecoveryFixture {
    private static final StoredResponse DONE =
            new StoredResponse(200, EmptyHttpHeaders.INSTANCE, WholeBody.of(Bytes.utf8("done")));

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKeyThatWasReleasedAndThenCompletedComesBackCompleted(boolean firstGatewayIsLate) {
        leaveUnknown(PAY);
        FakeGateway other = startPeer();
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.EXECUTED);
        (firstGatewayIsLate ? gateway() : other).process.pause(2000);
        store.restartEmpty();
        time.advance(3000);
        assertThat(outcome(PAY)).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void aBackupUndoesNoReleaseCompletionOrErasure() {
        FakeGateway other = startPeer();
        call(RequestBuilder.keyed("forced"));
        call(RequestBuilder.keyed("erased"));
        leaveUnknown(RequestBuilder.keyed("released"));
        leaveUnknown(RequestBuilder.keyed("completed"));
        Runnable restoreBackup = backUp();
        KeyAdmin keys = other.keyAdmin();
        cluster.await(keys.release(recordOf(other, "forced")));
        cluster.await(keys.erase(recordOf(other, "erased")));
        cluster.await(keys.release(recordOf(other, "released")));
        cluster.await(keys.complete(recordOf(other, "completed"), DONE));
        time.advance(5000);
        restoreBackup.run();
        assertThat(Stream.of("forced", "erased", "released", "completed")
                        .map(key -> outcome(RequestBuilder.keyed(key))))
                .containsExactly(
                        Outcome.EXECUTED, Outcome.RESPONSE_NOT_KEPT, Outcome.EXECUTED, Outcome.RESPONSE_NOT_KEPT);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGatewayThatFreezesDuringARestoreUndoesNoRelease(boolean wasCompleted) {
        backend.next(wasCompleted ? BackendScript.status(201) : BackendScript.reset());
        call(PAY);
        FakeGateway other = freezeDuringRestore();
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        time.advance(30_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void aGatewayThatFreezesDuringARestoreLosesNoClaimThatFollowedARelease() {
        call(PAY);
        FakeGateway other = freezeDuringRestore();
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        backend.next(BackendScript.reset());
        other.call(PAY);
        time.advance(30_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void aReleaseWhoseReplyComesAfterARestoreStillHolds() {
        leaveUnknown(PAY);
        FakeGateway other = startPeer();
        store.once("delete", 'k', FakeStore.Fate.SLOW);
        CompletableFuture<Boolean> released = other.keyAdmin().release(recordOf(other, "k"));
        time.advance(50);
        store.evictions++;
        assertThat(cluster.await(released)).isTrue();
        time.advance(1000);
        assertThat(outcome(PAY)).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void aReleaseRemovesOnlyTheClaimThatItNames() {
        leaveUnknown(PAY);
        FakeGateway other = startPeer();
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        leaveUnknown(PAY);
        store.restartEmpty();
        assertThat(outcome(PAY)).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    @Test
    void anotherGatewayDoesNotWriteErasedValuesBack() {
        cluster.routes.get(0).capture =
                Map.of("amount", PolicyBuilder.selectors("json:/amount").get(0));
        leaveUnknown(PAY);
        FakeGateway other = startPeer();
        assertThat(recordOf(other, "k").captured()).isNotEmpty();
        cluster.await(other.keyAdmin().erase(recordOf(other, "k")));
        store.restartEmpty();
        time.advance(1000);
        assertThat(recordOf(other, "k").captured()).isEmpty();
    }

    @Test
    void aRetriedWriteDoesNotUndoAnErasure() {
        FakeGateway other = startPeer();
        store.once("replace", 'k', FakeStore.Fate.REPLY_LOST);
        FakeExchange first = reachBackend(PAY);
        time.advance(500);
        assertThat(cluster.await(other.keyAdmin().erase(recordOf(other, "k")))).isTrue();
        first.await();
        time.advance(5000);
        assertThat(outcome(PAY)).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void aResponseAfterAReleaseIsReportedAndHoldsTheKey() {
        FakeGateway other = freezeDuringRequest(201);
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        time.advance(20_000);
        assertThat(events.starting("late"))
                .containsExactly("late k was released, then the backend responded with status 201");
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.REPLAYED);
    }

    @Test
    void aRefusalAfterACompletionIsReportedButOneAfterAReleaseIsNot() {
        FakeGateway other = freezeDuringRequest(400);
        cluster.await(other.keyAdmin().complete(recordOf(other, "k"), DONE));
        time.advance(20_000);
        assertThat(events.starting("late"))
                .containsExactly("late k was completed, then the backend turned out not to have acted");
        assertThat(other.call(PAY).body()).isEqualTo("done");

        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        freezeDuringRequest(400);
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        time.advance(20_000);
        assertThat(events.starting("late")).hasSize(1);
    }

    @Test
    void aResponseWhoseClaimWasLostIsNotLate() {
        backend.next(BackendScript.status(201).after(50));
        FakeExchange running = reachBackend(PAY);
        store.names().forEach(store::remove);
        running.await();
        assertThat(outcome(PAY)).isEqualTo(Outcome.REPLAYED);
        assertThat(events.starting("late")).isEmpty();
    }

    /** When it wakes, the first gateway goes on with its restore, by the settlements that it had read before. */
    private FakeGateway freezeDuringRestore() {
        FakeGateway other = startPeer();
        store.fates = command -> {
            if (command.from().process == gateway().process && !command.isBackground()) {
                gateway().process.pause(40_000);
                cluster.healStore();
            }
            return FakeStore.Fate.ANSWERED;
        };
        store.names().stream().filter(name -> name.endsWith("-canary")).forEach(store::remove);
        time.advance(20_000);
        return other;
    }

    private FakeGateway freezeDuringRequest(int status) {
        FakeGateway other = startPeer();
        backend.next(BackendScript.status(status).after(1000));
        reachBackend(PAY);
        gateway().process.pause(30_000);
        time.advance(20_000);
        return other;
    }
}
