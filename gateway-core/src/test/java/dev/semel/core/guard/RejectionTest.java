package dev.semel.core.guard;

import static dev.semel.core.http.Outcome.CREDENTIALS_CHANGED;
import static dev.semel.core.http.Outcome.EXECUTED;
import static dev.semel.core.http.Outcome.KEY_REUSED;
import static dev.semel.core.http.Outcome.REPLAYED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeExchange;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore;
import dev.semel.core.fake.GuardFixture;
import dev.semel.core.fake.PolicyBuilder;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.record.KeyState;
import dev.semel.core.select.Template;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RejectionTest extends GuardFixture {
    @BeforeEach
    void declineBadCards() {
        cluster.route(route -> route.businessKey("json:/order"));
        backend.responses = request -> BackendScript.status(
                        request.body().contains("bad") ? 402 : request.body().contains("typo") ? 400 : 201)
                .body(request.body());
    }

    @Test
    void aChangedRequestTakesTheKeyAndEachRequestKeepsItsResponse() {
        assertThat(outcomes("bad1", "bad1", "bad2", "bad1", "bad2", "good", "other"))
                .containsExactly(EXECUTED, REPLAYED, EXECUTED, REPLAYED, REPLAYED, EXECUTED, KEY_REUSED);
        for (String card : List.of("bad1", "bad2", "good")) {
            assertThat(call(pay(card)).body()).contains(card);
        }
        assertThat(runs()).isEqualTo(3);
    }

    @Test
    void aRejectionOutlivesTheReleaseOfWhatDisplacedIt() {
        assertThat(outcomes("bad", "typo", "bad")).containsExactly(EXECUTED, EXECUTED, REPLAYED);
        backend.next(BackendScript.reset());
        call(pay("lost"));
        KeyAdmin admin = gateway().keyAdmin();
        cluster.await(admin.release(cluster.list(admin, null, KeyState.UNKNOWN).get(0)));
        assertThat(outcomes("bad", "good")).containsExactly(REPLAYED, EXECUTED);
    }

    @Test
    void aRejectionThatGaveWayWithoutAReplyIsNotRestoredOverTheNextClaim() {
        call(pay("bad"));
        store.once("delete", 'k', FakeStore.Fate.REPLY_LOST);
        backend.next(BackendScript.reset());
        assertThat(outcomes("lost", "lost")).endsWith(Outcome.OUTCOME_UNKNOWN);
        store.restartEmpty();
        assertThat(outcomes("lost")).containsExactly(Outcome.OUTCOME_UNKNOWN);
    }

    @Test
    void aRejectionThatWasSetAsideIsFoundThoughTheIndexWasLost() {
        outcomes("bad", "good");
        store.names('x').forEach(store::remove);
        assertThat(outcome(pay("bad").as("refreshed"))).isEqualTo(CREDENTIALS_CHANGED);
    }

    @Test
    void otherCredentialsNeitherRunARejectedRequestNorRunItsCorrectionAgain() {
        call(pay("bad"));
        assertThat(outcome(pay("bad").as("refreshed"))).isEqualTo(CREDENTIALS_CHANGED);
        assertThat(outcome(pay("good").as("refreshed"))).isEqualTo(EXECUTED);
        assertThat(outcome(pay("good"))).isEqualTo(CREDENTIALS_CHANGED);
        assertThat(outcome(pay("bad").as("third"))).isEqualTo(CREDENTIALS_CHANGED);
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void distinctCallersHaveRejectionsOfTheirOwn() {
        cluster.routes.get(0).caller = new IdempotencyPolicy.Caller.Selected(PolicyBuilder.selectors("header:X-User"));
        for (String user : List.of("ada", "bob")) {
            assertThat(Stream.of("bad", "good", "bad")
                            .map(card -> outcome(pay(card).header("X-User", user))))
                    .containsExactly(EXECUTED, EXECUTED, REPLAYED);
        }
    }

    @Test
    void theNinthRejectionIsStored() {
        assertThat(IntStream.range(0, 9).mapToObj(i -> outcome(pay("bad" + i)))).containsOnly(EXECUTED);
        assertThat(outcome(pay("good"))).isEqualTo(KEY_REUSED);
        assertThat(IntStream.range(0, 9).mapToObj(i -> outcome(pay("bad" + i)))).containsOnly(REPLAYED);
    }

    @Test
    void ofManyCorrectionsAtOnceOneRuns() {
        call(pay("bad"));
        List<FakeGateway> gateways =
                Stream.generate(cluster::startReady).limit(6).toList();
        List<FakeExchange> all = IntStream.range(0, 6)
                .mapToObj(i -> gateways.get(i).send(pay(i % 3 == 0 ? "bad" : "good" + i)))
                .toList();
        assertThat(all).map(each -> each.await().outcome()).containsOnlyOnce(EXECUTED);
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void aRejectionFreesItsLockAndExpiresWithItsOwnTtl() {
        cluster.routes.get(0).lock = Template.parse("order:{json:/order}");
        cluster.routes.get(0).ttl = Duration.ofMinutes(1);
        call(pay("bad"));
        time.advance(40_000);
        assertThat(call(pay("typo")).tookMillis()).isLessThan(100);
        time.advance(21_000);
        assertThat(outcome(pay("bad"))).isEqualTo(EXECUTED);
    }

    @Test
    void aRejectionThatWasSetAsideSurvivesAStoreThatForgets() {
        outcomes("bad", "typo");
        store.restartEmpty();
        time.advance(5000);
        assertThat(outcome(pay("bad"))).isIn(CREDENTIALS_CHANGED, Outcome.RESPONSE_NOT_KEPT);
        assertThat(outcome(pay("good"))).isEqualTo(EXECUTED);
    }

    private List<Outcome> outcomes(String... cards) {
        return Stream.of(cards).map(card -> outcome(pay(card))).toList();
    }

    private static RequestBuilder pay(String card) {
        return RequestBuilder.of("POST", "/pay").as("ada").body("{\"order\":7,\"card\":\"" + card + "\"}");
    }
}
