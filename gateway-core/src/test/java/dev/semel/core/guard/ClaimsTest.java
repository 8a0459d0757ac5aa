package dev.semel.core.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.FakeExchange;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore;
import dev.semel.core.fake.GuardFixture;
import dev.semel.core.fake.PolicyBuilder;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Headers;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.WholeBody;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.select.Template;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ClaimsTest extends GuardFixture {
    private static final long SETTLE_MILLIS = 60_000;

    private FakeGateway one;
    private FakeGateway other;

    private void start(Consumer<PolicyBuilder> changes) {
        cluster.route(route -> {
            route.scope = IdempotencyPolicy.CLAIMS_SCOPE + "orders";
            route.maxWait = Duration.ZERO;
            route.lockWait = Duration.ZERO;
            route.settleTimeout = Duration.ofMillis(SETTLE_MILLIS);
            changes.accept(route);
        });
        one = cluster.startReady();
        other = cluster.startReady();
    }

    private static RequestBuilder message(String attempt) {
        return RequestBuilder.keyed("k").header("Semel-Attempt", attempt.repeat(16));
    }

    private String claim(String attempt) {
        FakeExchange granted = one.call(message(attempt));
        assertThat(granted.status()).isEqualTo(201);
        return granted.header("Location");
    }

    private int status(String method, String location) {
        return other.call(RequestBuilder.of(method, location).body(method.equals("PUT") ? "done" : ""))
                .status();
    }

    private KeyAdmin.Entry unknownKey() {
        return cluster.list(other.keyAdmin(), "k", KeyState.UNKNOWN).get(0);
    }

    @Test
    void aClaimOutlivesItsGatewayForAsLongAsItIsRenewed() {
        start(route -> {});
        String location = claim("a");
        one.process.crash();

        for (int i = 0; i < 4; i++) {
            time.advance(SETTLE_MILLIS - 1000);
            assertThat(other.call(message("b")).outcome()).isEqualTo(Outcome.IN_PROGRESS);
            assertThat(status("POST", location)).isEqualTo(204);
        }
        time.advance(SETTLE_MILLIS + 1000);
        assertThat(other.call(message("a")).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(status("PUT", location)).isEqualTo(204);
        assertThat(other.call(message("b")).body()).isEqualTo("done");
    }

    @Test
    void aGatewayThatLostItsReplyDoesNotWithdrawWhatAnotherHasGranted() {
        start(route -> {});
        store.once("putIfAbsent", 'k', FakeStore.Fate.REPLY_LOST);
        FakeExchange lost = one.send(message("a"));
        time.advance(100);

        assertThat(other.call(message("a")).status()).isEqualTo(201);
        assertThat(lost.await().outcome()).isEqualTo(Outcome.STORE_UNAVAILABLE);
        time.advance(10_000);
        assertThat(one.call(message("b")).outcome()).isEqualTo(Outcome.IN_PROGRESS);
    }

    @Test
    void aClaimThatNobodyWasGrantedIsWithdrawnWithItsLock() {
        start(route -> route.lock = Template.parse("account"));
        store.once("putIfAbsent", 'k', FakeStore.Fate.REPLY_LOST);

        assertThat(one.call(message("a")).outcome()).isEqualTo(Outcome.STORE_UNAVAILABLE);
        time.advance(100);
        claim("b");
    }

    @Test
    void ofTwoResultsAtOnceOneIsRefused() {
        start(route -> {});
        String location = claim("a");
        FakeExchange first = one.send(RequestBuilder.of("PUT", location).body("first"));
        FakeExchange second = other.send(RequestBuilder.of("PUT", location).body("second"));

        assertThat(new int[] {first.await().status(), second.await().status()}).containsExactlyInAnyOrder(204, 409);
        assertThat(one.call(message("b")).body()).isEqualTo(first.status() == 204 ? "first" : "second");
    }

    @Test
    void aLockIsRenewedWithItsClaimAndFreedByAnyGateway() {
        start(route -> route.lock = Template.parse("account"));
        String location = claim("a");
        time.advance(SETTLE_MILLIS - 1000);
        status("POST", location);
        time.advance(SETTLE_MILLIS - 1000);

        assertThat(one.call(RequestBuilder.keyed("next")).outcome()).isEqualTo(Outcome.RESOURCE_LOCKED);
        status("PUT", location);
        assertThat(one.call(RequestBuilder.keyed("next")).status()).isEqualTo(201);
    }

    @Test
    void aSilentClaimIsFoundThoughItsGatewayHasLeft() {
        start(route -> route.settleTimeout = Duration.ofSeconds(20));
        one.startReconciler();
        other.startReconciler();
        time.advance(5000);
        claim("a");
        cluster.await(one.exit());
        time.advance(23_000);

        assertThat(((KeyAdmin.Known) unknownKey()).isAbandoned()).isFalse();
    }

    @Test
    void aResultAfterAnOperatorsReleaseIsRefusedAndReported() {
        start(route -> {});
        String location = claim("a");
        time.advance(SETTLE_MILLIS + 1000);
        cluster.await(other.keyAdmin().release(unknownKey()));
        claim("b");

        assertThat(status("POST", location)).isEqualTo(409);
        assertThat(status("DELETE", location)).isEqualTo(409);
        assertThat(events.starting("late")).isEmpty();
        assertThat(status("PUT", location)).isEqualTo(409);
        assertThat(events.starting("late")).hasSize(1);
        assertThat(one.call(message("c")).outcome()).isEqualTo(Outcome.IN_PROGRESS);
    }

    @Test
    void anOperators201IsNotTakenForAClaim() {
        start(route -> {});
        claim("a");
        time.advance(SETTLE_MILLIS + 1000);
        cluster.await(
                other.keyAdmin().complete(unknownKey(), new StoredResponse(201, Headers.unchecked(), WholeBody.EMPTY)));

        assertThat(one.call(message("b")).status()).isEqualTo(200);
    }

    @Test
    void releasingAClaimThatTookOverAnUnknownKeyLeavesItUnknown() {
        start(route -> route.onUnknown = new IdempotencyPolicy.OnUnknown.Retry());
        String first = claim("a");
        time.advance(SETTLE_MILLIS + 1000);
        String second = claim("b");

        assertThat(status("PUT", first)).isEqualTo(409);
        assertThat(status("DELETE", second)).isEqualTo(204);
        assertThat(status("POST", second)).isEqualTo(409);
        assertThat(unknownKey().isIn(KeyState.UNKNOWN)).isTrue();
    }

    @Test
    void aRestoreBringsBackWhatEachGatewayWrote() {
        start(route -> {});
        assertThat(status("DELETE", claim("a"))).isEqualTo(204);
        store.restartEmpty();
        time.advance(2000);

        String location = claim("b");
        store.restartEmpty();
        time.advance(2000);
        assertThat(other.call(message("c")).outcome()).isEqualTo(Outcome.IN_PROGRESS);
        assertThat(status("PUT", location)).isEqualTo(204);

        store.restartEmpty();
        time.advance(2000);
        assertThat(one.call(message("c")).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
        assertThat(status("PUT", location)).isEqualTo(204);
    }

    @Test
    void aReleasedClaimThatARollbackBringsBackIsNotRenewed() {
        start(route -> {});
        String location = claim("a");
        Runnable rollBack = store.backUp();
        assertThat(status("DELETE", location)).isEqualTo(204);
        time.advance(2000);
        rollBack.run();
        store.failOver();

        assertThat(status("POST", location)).isEqualTo(409);
        claim("b");
    }

    @Test
    void aClaimThatARollbackBringsBackBesideALaterOneIsNotRenewed() {
        start(route -> {});
        String earlier = one.call(message("a").as("alice")).header("Location");
        one.call(message("b").as("bob").body("another message"));
        Runnable rollBack = store.backUp();
        store.once("delete", 'k', FakeStore.Fate.REPLY_LOST); // So no gateway remembers the release.
        assertThat(status("DELETE", earlier)).isEqualTo(503);
        String later = one.call(message("c").as("alice")).header("Location");
        time.advance(2000);
        rollBack.run();
        store.failOver();
        time.advance(2000);

        assertThat(status("POST", earlier)).isEqualTo(409);
        assertThat(status("POST", later)).isEqualTo(204);
    }

    @Test
    void aRenewalDuringARestoreWaitsForIt() {
        start(route -> {});
        String location = claim("a");
        store.failOver();
        assertThat(status("POST", location)).isEqualTo(204);
    }

    @Test
    void aClaimThatWasHandedOverAndRestoredCanStillBeRenewed() {
        start(route -> {});
        String location = claim("a");
        cluster.await(one.exit());
        store.restartEmpty();
        time.advance(2000);

        assertThat(status("POST", location)).isEqualTo(204);
        time.advance(SETTLE_MILLIS - 1000);
        assertThat(other.call(message("b")).outcome()).isEqualTo(Outcome.IN_PROGRESS);
    }
}
