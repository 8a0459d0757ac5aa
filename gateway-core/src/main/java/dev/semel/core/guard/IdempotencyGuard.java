package dev.semel.core.guard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.claim.Claim;
import dev.semel.core.claim.DoubleClickWindows;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.key.RequestIdentifier;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.protocol.Protocol;
import dev.semel.core.protocol.registry.Protocols.ProtocolName;
import dev.semel.core.reconcile.OutcomeProbe;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.upstream.Forwarder;
import dev.semel.core.upstream.ResponseRules;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One route's guard, on one loop: it sends keyed requests through the ledger, and the rest straight on. */
public final class IdempotencyGuard extends Guard {
    final Forwarder forwarder;
    final ResponseRules rules;
    private final RequestIdentifier identifier;
    private final @Nullable McpSessions sessions;
    private final RequestHandler unguarded;

    public IdempotencyGuard(
            IdempotencyPolicy policy,
            RequestIdentifier identifier,
            Ledger ledger,
            Forwarder forwarder,
            @Nullable OutcomeProbe probe) {
        super(forwarder.route(), policy, ledger, probe);
        this.identifier = identifier;
        this.forwarder = forwarder;
        rules = new ResponseRules(
                policy.responses(),
                route.maxResponseBody(),
                forwarder.upstream().policy().behindEnvoy());
        sessions = policy.protocol() == ProtocolName.JSONRPC ? new McpSessions(ledger, forwarder) : null;
        unguarded = sessions == null ? forwarder : sessions;
    }

    @Override
    boolean tryReserveResponse(Request request) {
        return policy.observe() || forwarder.transport().tryReserveResponse(request);
    }

    @Override
    CompletableFuture<Response> execute(RequestIdentity identity, Claim claim, @Nullable AsyncRequest async) {
        return new GuardedExecution(this, identity, claim, async).start();
    }

    @Override
    CompletableFuture<Response> passUnguarded(Request request) {
        return forwarder.handle(request);
    }

    @Override
    CompletableFuture<KeyState> stateOf(StoredRecord found) {
        return sessions == null ? ledger.stateOf(found) : sessions.stateOf(found);
    }

    /** What must be in the store, beside the claim, before its request is sent. */
    CompletableFuture<Void> beforeSending(RequestIdentity identity, Claim claim) {
        return sessions == null ? completedFuture(null) : sessions.add(identity, claim);
    }

    @Override
    public CompletableFuture<Response> handle(Request request) {
        if (!identifier.guards(request.method())) {
            return policy.key().isDoubleClick()
                    ? endDoubleClickWindows(request)
                            .thenCompose(ended -> identifier.identifyKeyless(request))
                            .thenCompose(former -> former == null ? unguarded.handle(request) : guard(former))
                    : unguarded.handle(request);
        }
        AsyncPreference preference = forwarder.route().async() ? AsyncPreference.takeFrom(request.headers()) : null;
        if (preference != null) {
            return identifier.identify(request).thenCompose(identity -> apply(preference, request, identity));
        }
        return Futures.then(
                identifier.identify(request),
                identity -> identity == null ? unguarded.handle(request) : guard(identity));
    }

    /** No poll could find an RPC, a key of former rules, or a caller who signed in on one connection. */
    private CompletableFuture<Response> apply(
            AsyncPreference preference, Request request, @Nullable RequestIdentity identity) {
        if (identity != null
                && identity.protocol() == Protocol.HTTP
                && identity.identifier() == identifier
                && request.client().signIn() == null) {
            return new GuardedRequest(this, identity, new AsyncRequest(ledger, identity, preference)).start();
        }
        preference.putBack(request.headers());
        return identity == null ? unguarded.handle(request) : guard(identity);
    }

    /**
     * Another write by the same person ends their double-click windows: like, unlike, like is three actions. This write
     * is not guarded, so it goes on even if the store fails.
     */
    private CompletableFuture<Void> endDoubleClickWindows(Request request) {
        long lifetimeMillis =
                policy.ttl().plus(forwarder.route().settleTimeout()).toMillis();
        return completedFuture(request)
                .thenCompose(identifier::identifyWriter)
                .thenCompose(person -> person == null
                        ? completedFuture(null)
                        : new DoubleClickWindows(ledger, request, person).endFinished(lifetimeMillis))
                .exceptionally(failure -> {
                    Failures.logIfUnexpected("Ending a double click's window", failure);
                    return null;
                });
    }

    private CompletableFuture<Response> guard(RequestIdentity identity) {
        CompletableFuture<Response> response = new GuardedRequest(this, identity, null).start();
        if (identity.protocol() == Protocol.HTTP) {
            return response;
        }
        int limit = forwarder.route().maxResponseBody();
        return response.thenCompose(stored -> stored.outcome() == Outcome.REPLAYED
                ? identity.protocol().replay(identity.parts(), stored, limit)
                : completedFuture(stored));
    }
}
