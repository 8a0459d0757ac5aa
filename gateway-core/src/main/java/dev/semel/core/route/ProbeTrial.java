package dev.semel.core.route;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.caller.CallerVerifiers;
import dev.semel.core.http.Request;
import dev.semel.core.key.RequestIdentifier;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.RouteTable;
import dev.semel.core.reconcile.OutcomeProbe;
import dev.semel.core.reconcile.ProbeFinding;
import dev.semel.core.reconcile.ProbeResult;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Runs a route's probe on a request that is not sent, for someone who knows whether it ran. It serves one loop. */
public record ProbeTrial(List<RoutePolicy> routes, CallerVerifiers verifiers, Map<String, OutcomeProbe> probesByRoute) {
    /** The result never fails. */
    public CompletableFuture<ProbeFinding> run(Request request) {
        RouteTable<RoutePolicy> table = new RouteTable<>();
        routes.forEach(route -> table.add(route.match(), route));
        RoutePolicy route = table.find(request, request.method().name(), request.path(), (otherCase, matched) -> false);
        OutcomeProbe probe = route == null ? null : probesByRoute.get(route.name());
        if (route == null || probe == null) {
            return completedFuture(unclear("the route has no probe"));
        }
        return completedFuture(request)
                .thenCompose(new RequestIdentifier(route, requireNonNull(route.idempotency()), verifiers)::identify)
                .thenCompose(identity -> identity == null
                        ? completedFuture(unclear("the request is not guarded"))
                        : probe.tryOn(identity))
                .exceptionally(failure -> unclear("the request is refused: " + Failures.rootMessage(failure)));
    }

    private static ProbeFinding unclear(String detail) {
        return ProbeFinding.of(ProbeResult.UNCLEAR, detail);
    }
}
