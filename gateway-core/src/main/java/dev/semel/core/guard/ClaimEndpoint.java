package dev.semel.core.guard;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.claim.ClaimLocation;
import dev.semel.core.claim.ConsumerClaim;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.Headers;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.ProblemResponse;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.http.WholeBody;
import dev.semel.core.ledger.ClaimGate;
import dev.semel.core.ledger.LateOutcomes;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.util.AsciiString;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes the calls on a claim's {@link ClaimLocation}: PUT completes it, DELETE releases it, and POST renews it. */
public final class ClaimEndpoint implements RequestHandler {
    private static final List<HttpMethod> METHODS = List.of(HttpMethod.PUT, HttpMethod.DELETE, HttpMethod.POST);
    private static final List<AsciiString> KEPT_HEADERS =
            List.of(AsciiString.cached("Content-Type"), AsciiString.cached("Content-Encoding"));

    /** Longer than a gateway takes to notice that the store has lost data. */
    private static final long LOSS_NOTICED_NANOS = TimeUnit.MILLISECONDS.toNanos(750);

    private static final int MAX_WRITES = 8;

    private final Ledger ledger;
    private final Map<String, RoutePolicy> routesByName;

    /** For a claim whose route has been renamed, or whose record was restored without its details. */
    private final RoutePolicy mostPatient;

    /** There is at least one route, and all have {@code claims: true}. */
    public ClaimEndpoint(List<RoutePolicy> routes, Ledger ledger) {
        this.ledger = ledger;
        routesByName = routes.stream()
                .collect(Collectors.toMap(route -> PercentEncoding.octets(route.name()), route -> route));
        mostPatient = Collections.max(routes, Comparator.comparing(RoutePolicy::settleTimeout));
    }

    @Override
    public CompletableFuture<Response> handle(Request request) {
        ClaimLocation location = ClaimLocation.parse(request.rawPath());
        if (location == null) {
            throw new Refusal(
                    Outcome.NO_ROUTE, "This is not the Location of a claim. Use the one from its 201, unchanged.");
        }
        return METHODS.contains(request.method())
                ? new Call(request, location).look()
                : completedFuture(ClaimsGuard.notAllowed(
                        "PUT, DELETE, POST", "PUT completes a claim, DELETE releases it, and POST renews it."));
    }

    private static Response accepted() {
        return new Response(HttpResponseStatus.NO_CONTENT, Headers.unchecked(), WholeBody.EMPTY, Outcome.SERVED);
    }

    private final class Call {
        private final Request request;
        private final ClaimLocation location;
        private int writes;
        private boolean waitedForRecovery;

        Call(Request request, ClaimLocation location) {
            this.request = request;
            this.location = location;
        }

        CompletableFuture<Response> look() {
            ClaimGate.Pass pass = ledger.claimPass();
            return ConsumerClaim.find(ledger, location).thenCompose(found -> {
                if (found.isPresent()) {
                    request.stats().key = found.get().summary().key();
                    return found.get().isCompleted() ? meetCompleted(found.get()) : change(found.get(), pass);
                }
                // A store that has lost the record looks like one in which the claim was released.
                return (waitedForRecovery || !ledger.store().isShared()) && ledger.isGateOpenSince(pass)
                        ? refuse(ProblemResponse.of(Outcome.CLAIM_ENDED))
                        : awaitRecovery();
            });
        }

        private CompletableFuture<Response> awaitRecovery() {
            if (waitedForRecovery) {
                return tryLater("The gateways are checking the store for lost keys. Repeat this call.");
            }
            waitedForRecovery = true;
            return request.waiting(request.loop().delay(LOSS_NOTICED_NANOS)).thenCompose(waited -> look());
        }

        private CompletableFuture<Response> change(StoredRecord found, ClaimGate.@Nullable Pass pass) {
            ConsumerClaim claim = new ConsumerClaim(ledger, found);
            RoutePolicy route = routeOf(found);
            if (claim.isReleased()) {
                return refuse(ProblemResponse.of(Outcome.CLAIM_ENDED));
            }
            if (++writes > MAX_WRITES) {
                return tryLater("Other calls keep changing this claim. Repeat this one.");
            }
            Response response = accepted();
            CompletableFuture<Boolean> written;
            if (isPut()) {
                written = result(route).thenCompose(result -> claim.complete(result, request));
            } else if (request.method().equals(HttpMethod.DELETE)) {
                written = claim.release();
            } else {
                response.headers()
                        .set(ClaimsGuard.SETTLE_TIMEOUT, Long.toString(claim.settleMillis(route.settleTimeout())));
                written = claim.isSuperseded()
                        .thenCompose(isSuperseded -> isSuperseded
                                ? failedFuture(new Refusal(Outcome.CLAIM_ENDED))
                                : claim.renew(route.settleTimeout()));
            }
            return written.thenCompose(done -> {
                if (!done) {
                    return look();
                }
                // A renewal lets its consumer act, but a restore may yet remove a claim that a rollback revived.
                return isRenewal() && !ledger.isGateOpenSince(pass) ? awaitRecovery() : completedFuture(response);
            });
        }

        private CompletableFuture<Response> meetCompleted(StoredRecord found) {
            if (!isPut()) {
                return refuse(
                        ProblemResponse.of(Outcome.CLAIM_ENDED, "This claim is completed, and its result stays."));
            }
            return result(routeOf(found))
                    .thenCompose(result -> ledger.response(found, request.memory())
                            .thenApply(stored -> stored.body() == null
                                    || stored.body().bytes().equals(((WholeBody) request.body()).bytes())))
                    .thenCompose(same -> {
                        if (!same) {
                            return refuse(ProblemResponse.of(
                                    Outcome.CLAIM_ENDED, "This claim was completed with another result, which stays."));
                        }
                        // The gateway that wrote the result may not have heard that it did.
                        ledger.remember(RememberedClaim.State.SETTLED, found);
                        return completedFuture(accepted());
                    });
        }

        private CompletableFuture<StoredResponse> result(RoutePolicy route) {
            return request.gather(route.maxResponseBody()).thenApply(body -> {
                HttpHeaders headers = Headers.unchecked();
                KEPT_HEADERS.forEach(name -> headers.add(name, request.headers().getAll(name)));
                return new StoredResponse(HttpResponseStatus.OK.code(), headers, WholeBody.of(body));
            });
        }

        /** An outcome for a claim that a probe or an operator has settled is evidence of a wrong decision. */
        private CompletableFuture<Response> refuse(Response refusal) {
            return isRenewal()
                    ? completedFuture(refusal)
                    : new LateOutcomes(ledger)
                            .checkConsumer(location.group(), location.claim(), /* acted= */ isPut(), request)
                            .thenApply(checked -> refusal);
        }

        private CompletableFuture<Response> tryLater(String detail) {
            return completedFuture(ProblemResponse.of(Outcome.STORE_UNAVAILABLE, detail));
        }

        private RoutePolicy routeOf(StoredRecord found) {
            return routesByName.getOrDefault(found.summary().route(), mostPatient);
        }

        private boolean isRenewal() {
            return request.method().equals(HttpMethod.POST);
        }

        private boolean isPut() {
            return request.method().equals(HttpMethod.PUT);
        }
    }
}
