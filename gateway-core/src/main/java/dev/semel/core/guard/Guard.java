package dev.semel.core.guard;

import dev.semel.core.claim.Claim;
import dev.semel.core.details.RequestDetails;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.reconcile.OutcomeProbe;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.StoredRecord;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a {@link GuardedRequest} needs of its route on one loop, whoever does the work. */
abstract class Guard implements RequestHandler {
    final RoutePolicy route;
    final IdempotencyPolicy policy;
    final Ledger ledger;
    final @Nullable OutcomeProbe probe;
    final LockAcquirer locks;
    final KeyIssuer issuer;
    final boolean capturesAmount;
    final ReadFirstHeuristic heuristic = new ReadFirstHeuristic();

    Guard(RoutePolicy route, IdempotencyPolicy policy, Ledger ledger, @Nullable OutcomeProbe probe) {
        this.route = route;
        this.policy = policy;
        this.ledger = ledger;
        this.probe = probe;
        locks = policy.lock() == null || policy.observe()
                ? LockAcquirer.NONE
                : LockAcquirer.of(policy.lock(), ledger.locks(), route.settleTimeout());
        issuer = new KeyIssuer(policy, ledger);
        capturesAmount = policy.capture().containsKey(RequestDetails.AMOUNT);
    }

    CompletableFuture<KeyState> stateOf(StoredRecord found) {
        return ledger.stateOf(found);
    }

    /** Asked before a claim. It is false if there is no memory for the response. */
    abstract boolean tryReserveResponse(Request request);

    abstract CompletableFuture<Response> execute(RequestIdentity identity, Claim claim, @Nullable AsyncRequest async);

    /** For a request whose key cannot be checked, on a route that lets those through. */
    abstract CompletableFuture<Response> passUnguarded(Request request);
}
