package dev.semel.server.admin.keys;

import dev.semel.core.async.Futures;
import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.server.config.Config;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Says why a look-up may have found nothing. A missing record never proves that its request did not run. */
record MissingKey(KeyAdmin keys, Config config) {
    /** {@code spellings} are the octet strings that were tried, or none if the look-up was not by key. */
    CompletableFuture<List<String>> explain(List<String> spellings) {
        return Futures.all(spellings.stream().map(keys::observed).toList())
                .thenApply(found -> found.stream()
                        .flatMap(Optional::stream)
                        .findFirst()
                        .map(observed -> List.of(seenOnObservedRoute(observed)))
                        .orElseGet(this::possibleReasons));
    }

    private static String seenOnObservedRoute(KeyAdmin.Known observed) {
        return "This key came at " + time(observed.claimedAt()) + " on the route " + observed.route()
                + ", in observe mode. That guards nothing: the request went to the backend, and so did every repeat.";
    }

    private List<String> possibleReasons() {
        List<String> reasons = new ArrayList<>();
        GatewayInstance gateway = keys.gateway();
        if (gateway.isRecovering()) {
            reasons.add("The gateways are still checking the store for lost keys, so look again shortly.");
        }
        gateway.lastRestore()
                .ifPresent(
                        restore -> reasons.add(
                                "The store lost data before " + time(restore.at())
                                        + ". A key that no gateway remembered is gone and can run again, and most restored keys lack their captured values."));
        reasons.add(
                "Having no record does not prove that a request never ran. Its key may have expired, been released"
                        + " or been lost by the store, or the request was not guarded. The history and the access log may say which.");
        List<String> observed = config.routes().stream()
                .filter(route ->
                        route.idempotency() != null && route.idempotency().observe())
                .map(RoutePolicy::name)
                .toList();
        if (!observed.isEmpty()) {
            reasons.add("Routes in observe mode guard nothing, and their requests are not listed: "
                    + String.join(", ", observed) + ".");
        }
        return reasons;
    }

    private static Instant time(long millis) {
        return Instant.ofEpochMilli(millis).truncatedTo(ChronoUnit.SECONDS);
    }
}
