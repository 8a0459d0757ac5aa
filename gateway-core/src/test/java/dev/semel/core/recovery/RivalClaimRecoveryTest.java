package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeExchange;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.record.KeyState;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A restore finds another claim under a key's name, and nobody remembers that one's release. */
class RivalClaimRecoveryTest extends RecoveryFixture {
    private static RequestBuilder order(String body) {
        return RequestBuilder.keyed("k").as("alice").body(body);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLaterClaimReplacesAnUnknownOneOrARejectionFromABackup(boolean wasRejected) {
        backend.next(wasRejected ? BackendScript.status(402) : BackendScript.reset());
        call(order("first"));
        FakeGateway other = startPeer();
        Runnable restoreBackup = backUp();
        cluster.await(other.keyAdmin().release(recordOf(other, "k")));
        other.process.crash();
        leaveUnknown(order("second"));
        restoreBackup.run();
        time.advance(20_000);
        assertThat(outcome(order("second"))).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bothRequestsThatALostKeyServedStayGuarded(boolean firstGatewayIsLate) {
        call(order("first"));
        FakeGateway other = startPeer();
        store.names('k').forEach(store::remove);
        assertThat(other.call(order("second")).outcome()).isEqualTo(Outcome.EXECUTED);
        (firstGatewayIsLate ? gateway() : other).process.pause(2000);
        store.restartEmpty();
        time.advance(3000);
        assertThat(Stream.of("first", "second").map(body -> outcome(order(body).as("refreshed"))))
                .containsOnly(Outcome.CREDENTIALS_CHANGED);
    }

    @Test
    void aRunningClaimThatWasRestoredUnderAnotherNameLeavesNoCopyThere() {
        FakeGateway other = startPeer();
        backend.next(
                BackendScript.status(400).after(500), BackendScript.status(201).after(30_000));
        FakeExchange declined = other.send(order("other").as("bob"));
        time.advance(100);
        Runnable restoreBackup = backUp();
        declined.await();
        reachBackend(PAY);
        other.process.crash();
        restoreBackup.run();
        time.advance(20_000);
        assertThat(store.names('k')).hasSize(2);
        KeyAdmin keys = gateway().keyAdmin();
        cluster.await(keys.release(cluster.list(keys, "k", KeyState.UNKNOWN).get(0)));
        time.advance(15_000);
        assertThat(store.names('k')).hasSize(1);
        assertThat(outcome(PAY)).isEqualTo(Outcome.REPLAYED);
    }
}
