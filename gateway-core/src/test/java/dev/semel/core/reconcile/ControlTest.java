package dev.semel.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.codec.Bytes;
import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeBackend;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.ProbePolicy;
import dev.semel.core.select.Template;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A probe's "not done" counts only if the probe finds a request that is known to have run. */
class ControlTest extends ReconcileFixture {
    private static final long AFTER_MILLIS = 100_000;
    private static final String SERVICE = "Bearer service";

    /** The orders that the probe can find, and the credentials that made each. */
    private final Map<String, String> visible = new HashMap<>();

    private void probe(boolean inBackground) {
        ProbePolicy plain =
                ProbePolicy.byStatus(Template.parse("/orders/{json:/order}"), Duration.ofMillis(AFTER_MILLIS));
        ProbePolicy policy = inBackground
                ? plain.withBackground(
                        new ProbePolicy.Background(Duration.ofSeconds(30), Map.of("Authorization", SERVICE)))
                : plain;
        cluster.route(route -> route.onUnknown = new IdempotencyPolicy.OnUnknown.Probe(policy));
        backend.responses = request -> request.method().equals("GET") ? lookUp(request) : BackendScript.status(201);
    }

    private BackendScript lookUp(FakeBackend.Received probe) {
        String owner = visible.get(probe.target().substring("/orders/".length()));
        String asker = probe.headers().get("Authorization");
        return owner != null && (asker.equals(SERVICE) || asker.endsWith(owner))
                ? BackendScript.status(200).body("the order of " + owner)
                : BackendScript.status(404);
    }

    private void succeed(FakeGateway gateway, String key, boolean isVisible) {
        assertThat(gateway.call(order(key)).outcome()).isEqualTo(Outcome.EXECUTED);
        if (isVisible) {
            visible.put(key, "alice");
        }
        time.advance(5);
    }

    private static RequestBuilder bobs(String key, String order) {
        return RequestBuilder.keyed(key).as("bob").body("{\"order\":\"" + order + "\"}");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theNewestSuccessBeforeTheLossDecidesWhateverComesLater(boolean inBackground) {
        probe(inBackground);
        FakeGateway gateway = startGateway();
        succeed(gateway, "older", true);
        succeed(gateway, "newest", false);
        lose(gateway, "lost");
        time.advance(5);
        for (int second = 0; second < 200; second++) {
            succeed(gateway, "later" + second, true);
            time.advance(1000);
        }

        assertThat(gateway.call(order("lost")).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(gateway.call(order("lost")).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(history(gateway)).containsExactly("probe hold lost");

        visible.put("newest", "alice");
        assertThat(gateway.call(order("lost")).outcome()).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void aControlOutlivesTheGatewayThatSawIt() {
        probe(true);
        FakeGateway doomed = startGateway();
        FakeGateway survivor = startGateway();
        succeed(doomed, "fine", false);
        backend.next(BackendScript.silence());
        doomed.send(order("lost"));
        time.advance(100);
        doomed.process.crash();

        time.advance(3 * AFTER_MILLIS);

        assertThat(history(survivor)).containsExactly("probe hold lost");
    }

    @Test
    void aClientsCredentialsAreNotTestedOnAnothersOrder() {
        probe(false);
        FakeGateway gateway = startGateway();
        succeed(gateway, "alices", true);
        backend.next(BackendScript.reset());
        gateway.call(bobs("k", "bobs"));
        time.advance(AFTER_MILLIS + 1000);

        assertThat(gateway.call(bobs("k", "bobs")).outcome()).isEqualTo(Outcome.EXECUTED);
        assertThat(cluster.await(context(gateway).history().list(any -> true, null, 1000))
                        .events())
                .singleElement()
                .matches(event -> event.reason().contains("untested"));
    }

    @Test
    void aNewCallersRepeatDoesNotGetPastTheBackgroundsControl() {
        probe(true);
        FakeGateway gateway = startGateway();
        succeed(gateway, "alices", false);
        backend.next(BackendScript.reset());
        gateway.call(bobs("k", "bobs"));
        time.advance(AFTER_MILLIS + 1000);

        assertThat(gateway.call(bobs("k", "bobs")).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    @Test
    void anIndexThatCatchesUpWhileItIsTestedReleasesNothing() {
        probe(false);
        FakeGateway gateway = startGateway();
        succeed(gateway, "fine", false);
        lose(gateway, "lost");
        time.advance(AFTER_MILLIS + 1000);
        backend.next(BackendScript.status(404));
        visible.putAll(Map.of("fine", "alice", "lost", "alice"));

        assertThat(gateway.call(order("lost")).outcome()).isEqualTo(Outcome.REPLAYED);
    }

    @Test
    void whatHadNoEffectOrCannotBeProbedIsNoControl() {
        probe(true);
        FakeGateway gateway = startGateway();
        succeed(gateway, "fine", true);
        backend.next(BackendScript.status(500));
        gateway.call(order("failed"));
        backend.next(BackendScript.status(200).body("{\"data\":null,\"errors\":[{\"message\":\"no\"}]}"));
        gateway.call(order("failed-with-200"));
        gateway.call(RequestBuilder.keyed("nameless").as("alice").body("{}"));
        lose(gateway, "lost");

        time.advance(AFTER_MILLIS + 3000);

        assertThat(history(gateway)).containsExactly("probe release lost");
    }

    @Test
    void erasingAKeyErasesItsControl() {
        probe(true);
        FakeGateway gateway = startGateway();
        succeed(gateway, "fine", true);
        assertThat(store.names()).anyMatch(name -> name.startsWith("{control}"));

        KeyAdmin keys = gateway.keyAdmin();
        cluster.await(keys.erase(
                cluster.await(keys.list("fine", null, null)).entries().get(0)));
        time.advance(100);

        assertThat(store.names()).noneMatch(name -> name.startsWith("{control}"));
    }

    @Test
    void whatTheBackgroundSawReachesOnlyAClientThatMaySeeIt() {
        probe(true);
        FakeGateway gateway = startGateway();
        visible.put("alices", "alice");
        lose(gateway, "alices");
        backend.next(BackendScript.reset());
        gateway.call(bobs("k", "alices"));
        time.advance(3000);
        assertThat(count(gateway)).isZero();
        assertThat(store.names())
                .noneMatch(name -> Bytes.of(store.get(name)).octets().contains("the order of"));

        assertThat(gateway.call(bobs("k", "alices")).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
        assertThat(gateway.call(order("alices")).body()).isEqualTo("the order of alice");
        visible.clear();
        assertThat(gateway.call(order("alices")).body()).isEqualTo("the order of alice");
    }

    @Test
    void aSlowProbeHoldsUpNoOther() {
        probe(true);
        FakeGateway gateway = startGateway();
        backend.responses = request -> !request.method().equals("GET")
                ? request.headers().get("Idempotency-Key").startsWith("k")
                        ? BackendScript.reset()
                        : BackendScript.status(201)
                : BackendScript.status(200).after(request.target().endsWith("0") ? 25_000 : 1);
        for (int i = 0; i < 50; i++) {
            gateway.call(order("k" + i));
            succeed(gateway, "fine" + i, true);
        }

        time.advance(6000);

        assertThat(listed(gateway)).map(KeyAdmin.Known::key).containsOnly("k0", "k10", "k20", "k30", "k40");
    }

    @Test
    void aKeyIsLeftToItsProbeUntilThatHasHadItsTime() {
        probe(true);
        FakeGateway gateway = startGateway();
        succeed(gateway, "fine", false);
        lose(gateway, "lost");
        backend.next(BackendScript.reset());
        gateway.call(RequestBuilder.keyed("nameless").as("alice").body("{}"));

        time.advance(AFTER_MILLIS + 20_000);
        assertThat(List.of(count(gateway), probing(gateway))).containsExactly(2L, 1L);
        time.advance(15_000);
        assertThat(List.of(count(gateway), probing(gateway))).containsExactly(2L, 0L);
    }
}
