package dev.semel.core.guard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Futures;
import dev.semel.core.claim.Claim;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.BodyStream;
import dev.semel.core.http.BodyWork;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.ProblemResponse;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestSpans;
import dev.semel.core.http.Response;
import dev.semel.core.http.WholeBody;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.policy.ResponseRule;
import dev.semel.core.protocol.Protocol;
import dev.semel.core.protocol.Verdict;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.record.UnknownReason;
import dev.semel.core.select.RequestParts;
import dev.semel.core.upstream.AttemptResult;
import dev.semel.core.upstream.ClaimedRequest;
import dev.semel.core.upstream.SettleTimeoutException;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one run of a claimed request. It outlives its client, and settles the claim whatever happens. An exception that
 * nobody expected counts as "maybe sent".
 */
final class GuardedExecution implements ClaimedRequest {
    private static final Logger LOG = LoggerFactory.getLogger(GuardedExecution.class);

    private final IdempotencyGuard guard;
    private final RequestIdentity identity;
    private final Request request;
    private final Claim claim;
    private final @Nullable AsyncRequest async;
    private final CompletableFuture<Response> forClient = new CompletableFuture<>();
    private AttemptResult.@Nullable Answered answered;
    private boolean settled;

    GuardedExecution(IdempotencyGuard guard, RequestIdentity identity, Claim claim, @Nullable AsyncRequest async) {
        this.guard = guard;
        this.identity = identity;
        request = identity.request();
        this.claim = claim;
        this.async = async;
    }

    CompletableFuture<Response> start() {
        request.memory().retain();
        if (async != null) {
            async.acceptAfterWait(this::respond);
        }
        Futures.consume(
                Futures.then(
                        guard.beforeSending(identity, claim),
                        ready -> guard.forwarder.execute(request, guard.policy, this)),
                this::conclude,
                failure -> {
                    LOG.error("A guarded request failed after its claim", failure);
                    cancelWait();
                    lost(failure).thenRun(() -> respond(ProblemResponse.of(Outcome.OUTCOME_UNKNOWN)));
                });
        return forClient;
    }

    /** Gives the client its response, unless it has had one. */
    void respond(Response response) {
        if (!forClient.complete(response)) {
            response.body().discard();
        }
    }

    @Override
    public long claimedNanos() {
        return claim.askedNanos();
    }

    @Override
    public boolean followsUnknown() {
        return claim.followsUnknown();
    }

    @Override
    public CompletableFuture<Boolean> confirm() {
        return request.spans().during(RequestSpans.Step.STORE_CLAIM, claim.confirm());
    }

    @Override
    public CompletableFuture<AttemptResult> judge(Response response) {
        return guard.rules.judge(
                response,
                request,
                identity.protocol()
                        .verdicts(identity.parts(), guard.forwarder.route().maxResponseBody()));
    }

    @Override
    public void onOverdue() {
        respond(async == null ? ProblemResponse.of(Outcome.UPSTREAM_TIMEOUT) : async.accept());
    }

    /** Settles on a response that has ended; {@code body} is null if it was not kept. */
    CompletableFuture<Void> answered(int status, HttpHeaders headers, @Nullable WholeBody body) {
        AttemptResult.Answered last = requireNonNull(answered);
        if (last.verdictAtEnd() == null) {
            return settle(last.verdict(), status, headers, body);
        }
        return completedFuture(last)
                .thenCompose(ended -> ended.finalVerdict(body))
                .exceptionally(failure -> {
                    LOG.error("A response could not be judged", failure);
                    return last.verdict().keepingKey();
                })
                .thenCompose(verdict -> settle(verdict, status, headers, body));
    }

    private CompletableFuture<Void> settle(Verdict verdict, int status, HttpHeaders headers, @Nullable WholeBody body) {
        if (identity.protocol() == Protocol.HTTP) {
            return settle(verdict, new StoredResponse(status, headers, body));
        }
        RequestParts parts = identity.parts();
        return BodyWork.compute(
                        request,
                        parts.document().bytes().length(),
                        () -> new StoredResponse(status, identity.protocol().headersToStore(parts, headers), body))
                .exceptionally(noMemory -> new StoredResponse(status, headers, body).withoutBody())
                .thenCompose(response -> settle(verdict, response));
    }

    private CompletableFuture<Void> settle(Verdict verdict, StoredResponse response) {
        if (async != null && verdict == Verdict.RELEASE) {
            return settle(() -> async.beforeRelease(response).thenCompose(kept -> claim.release()));
        }
        return settle(() -> Settlement.of(guard.ledger, claim, identity, verdict, response));
    }

    /** Settles on a response that will never be whole. */
    CompletableFuture<Void> lost(Throwable cause) {
        return settle(() -> claim.leaveUnknown(reasonFor(cause)));
    }

    private static UnknownReason reasonFor(Throwable cause) {
        if (cause instanceof SettleTimeoutException) {
            return UnknownReason.SETTLE_TIMEOUT;
        }
        return cause instanceof Refusal refusal && refusal.outcome() == Outcome.OUTCOME_UNKNOWN
                ? UnknownReason.EARLIER_ATTEMPT
                : UnknownReason.CONNECTION_LOST;
    }

    private void cancelWait() {
        if (async != null) {
            async.cancelWait();
        }
    }

    private void conclude(AttemptResult result) {
        cancelWait();
        if (result instanceof AttemptResult.Answered answered) {
            deliver(answered);
        } else if (result instanceof AttemptResult.MaybeSent maybe) {
            lost(maybe.cause()).thenRun(() -> respond(ProblemResponse.of(Outcome.OUTCOME_UNKNOWN)));
        } else {
            Response refusal = result.response();
            settle(Verdict.RELEASE, new StoredResponse(refusal.code(), refusal.headers(), (WholeBody) refusal.body()))
                    .thenRun(() -> respond(refusal));
        }
    }

    private void deliver(AttemptResult.Answered answered) {
        this.answered = answered;
        ResponseRule.RespondWith replacement =
                answered.rule() == null ? null : answered.rule().respondWith();
        Response response = replacement == null ? answered.response() : replace(answered.response(), replacement);
        int limit = guard.forwarder.route().maxResponseBody();
        if (response.body() instanceof BodyStream) {
            new ResponseRecorder(this, request, response, guard.forwarder.route()).start();
        } else {
            WholeBody whole = (WholeBody) response.body();
            answered(response.code(), response.headers(), whole.length() <= limit ? whole : null)
                    .thenRun(() -> respond(response));
        }
    }

    private static Response replace(Response original, ResponseRule.RespondWith replacement) {
        original.body().discard();
        HttpHeaders headers = new DefaultHttpHeaders();
        replacement.headers().forEach((name, value) -> headers.add(name, PercentEncoding.octets(value)));
        if (!replacement.body().isEmpty() && !headers.contains(HttpHeaderNames.CONTENT_TYPE)) {
            headers.set("Content-Type", "text/plain; charset=utf-8");
        }
        return new Response(
                HttpResponseStatus.valueOf(replacement.status()),
                headers,
                WholeBody.of(Bytes.utf8(replacement.body())),
                Outcome.EXECUTED);
    }

    private CompletableFuture<Void> settle(Supplier<CompletableFuture<Void>> outcome) {
        if (settled) {
            return completedFuture(null);
        }
        settled = true;
        CompletableFuture<Void> written = request.spans().during(RequestSpans.Step.STORE_SETTLE, outcome.get());
        request.memory().release();
        return written;
    }
}
