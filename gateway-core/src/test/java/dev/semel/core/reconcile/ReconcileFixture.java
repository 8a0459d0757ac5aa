package dev.semel.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.GuardFixture;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The base of tests whose gateways run their reconcilers. */
abstract class ReconcileFixture extends GuardFixture {
    private final Map<FakeGateway, Reconciler> reconcilers = new LinkedHashMap<>();

    final FakeGateway startGateway() {
        if (cluster.routes.isEmpty()) {
            cluster.route(route -> {});
        }
        FakeGateway gateway = cluster.start();
        reconcilers.put(gateway, gateway.startReconciler());
        time.advance(1000);
        return gateway;
    }

    static ReconcileContext context(FakeGateway gateway) {
        return gateway.contexts.get(0).reconcile();
    }

    static RequestBuilder order(String key) {
        return RequestBuilder.keyed(key)
                .as("alice")
                .header("Content-Type", "application/json")
                .body("{\"order\":\"" + key + "\"}");
    }

    /** The backend takes the order, and the connection breaks. */
    final void lose(FakeGateway gateway, String key) {
        backend.next(BackendScript.reset());
        assertThat(gateway.call(order(key)).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    final long count(FakeGateway gateway) {
        return reconcilers.get(gateway).count().total();
    }

    final long probing(FakeGateway gateway) {
        return reconcilers.get(gateway).count().probing();
    }

    final List<KeyAdmin.Known> listed(FakeGateway gateway) {
        List<KeyAdmin.Known> keys = new ArrayList<>();
        String cursor = null;
        do {
            KeyAdmin.Page page = cluster.await(context(gateway).index().list(any -> true, cursor));
            page.entries().forEach(entry -> keys.add((KeyAdmin.Known) entry));
            cursor = page.next();
        } while (cursor != null);
        return keys;
    }

    final List<String> history(FakeGateway gateway) {
        return cluster.await(context(gateway).history().list(any -> true, null, 1000)).events().stream()
                .map(event -> event.actor() + " " + event.action() + " " + event.key())
                .toList();
    }
}
