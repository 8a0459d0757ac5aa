package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.GuardFixture;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;

/** The base of tests in which the store loses data. Duplicates do not wait, so each gets its answer at once. */
abstract class RecoveryFixture extends GuardFixture {
    static final RequestBuilder PAY = RequestBuilder.keyed("k").as("alice");

    @BeforeEach
    final void neverWait() {
        cluster.route(route -> route.maxWait = Duration.ZERO);
    }

    /** Starts one more gateway, and gives the others time to learn of it. */
    final FakeGateway startPeer() {
        gateway();
        FakeGateway peer = cluster.startReady();
        time.advance(1000);
        return peer;
    }

    final void leaveUnknown(RequestBuilder request) {
        leaveUnknown(gateway(), request);
    }

    final void leaveUnknown(FakeGateway gateway, RequestBuilder request) {
        backend.next(BackendScript.reset());
        assertThat(gateway.call(request).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    final KeyAdmin.Known recordOf(FakeGateway gateway, String key) {
        return (KeyAdmin.Known) cluster.list(gateway.keyAdmin(), key, null).get(0);
    }

    /** Takes a backup, and gives what fails over to it and lets the gateways recover. */
    final Runnable backUp() {
        Runnable rollBack = store.backUp();
        return () -> {
            rollBack.run();
            store.failOver();
            time.advance(1000);
        };
    }
}
