package dev.semel.core.upstream;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Futures;
import dev.semel.core.async.Loop;
import dev.semel.core.caller.OneTimeProofs;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.Response;
import dev.semel.core.policy.UpstreamPolicy;
import dev.semel.core.protocol.DetectedProtocol;
import dev.semel.core.protocol.http.ProxyErrors;
import dev.semel.core.protocol.registry.Protocols;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The attempts at one request: choose a target, send, and try again while that is safe, in time and within the budget.
 *
 * <p>At most one attempt is under way at a time, and the result completes once, on the request's loop. A request that
 * may have reached the backend is sent again only if {@link #isSafeToRepeat} says so and it has no one-time proof. What
 * is safe, and what a timeout means, differ between guarded and unguarded requests, and are left to the two subclasses.
 */
abstract sealed class RetryLoop implements LongSupplier permits GuardedRetryLoop, UnguardedRetryLoop {
    private static final long MAX_TRIAL_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** The trial may be on another loop, so a request that waits for it polls. */
    private static final long TRIAL_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** A request is not sent long after its client asked, however long that client would wait. */
    private static final long MAX_PAUSES_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** The breaker takes this much silence for a failure, although the call goes on. */
    private static final long FAILING_SILENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A backend that refuses every stream for this long is not merely replacing its connections. */
    private static final long MAX_REFUSED_NANOS = TimeUnit.SECONDS.toNanos(10);

    final Forwarder forwarder;
    final Request request;
    final Loop loop;
    /** When the response's head is due, over all attempts. */
    long deadlineNanos;

    private final Upstream upstream;
    private final UpstreamPolicy.Retry policy;
    private final BackendPicker selector;
    private final CompletableFuture<AttemptResult> completion = new CompletableFuture<>();
    private final long startNanos;
    private int retries;
    private long pausedNanos;
    private int refusals;
    private long firstRefusedNanos;
    private @Nullable Attempt current;

    /** The timeout counts from the request's claim, or from now if it has none. */
    RetryLoop(Forwarder forwarder, Request request, @Nullable Long claimedNanos) {
        this.forwarder = forwarder;
        this.request = request;
        loop = request.loop();
        upstream = forwarder.upstream();
        policy = upstream.policy().retry();
        selector = new BackendPicker(upstream.targets(), forwarder.transport(), request);
        startNanos = loop.nanoTime();
        deadlineNanos = (claimedNanos == null ? startNanos : claimedNanos)
                + forwarder.route().timeout().toNanos();
    }

    /** What the next attempt sends. */
    abstract Transport.Outbound outbound();

    /** The time by which the first byte must be written. */
    @Override
    public long getAsLong() {
        return deadlineNanos;
    }

    /** Null if an attempt may start at once. Otherwise a check that must pass first. */
    @Nullable
    CompletableFuture<Boolean> clearance(long nowNanos) {
        return null;
    }

    /** Whether a healthy backend may send nothing for long. */
    boolean mayBeSilent() {
        return false;
    }

    /** When {@link #checkTimeouts} is first due for an attempt that starts now. */
    abstract long firstCheckNanos(long nowNanos);

    /** Enforces the timeouts, and calls {@link Attempt#checkAt} if any is still to come. */
    abstract void checkTimeouts(Attempt attempt, long nowNanos);

    /** Sees each attempt's result before the decision to retry, and may add a verdict to it. */
    abstract CompletableFuture<AttemptResult> evaluate(Attempt attempt, AttemptResult result);

    /** Whether the request may be sent again after an attempt that ended like this. */
    abstract boolean isSafeToRepeat(AttemptResult result);

    /** The result of the whole request, given that of its last attempt. */
    abstract AttemptResult overallResult(AttemptResult last);

    static boolean isRetryable(int status) {
        return status == 429 || (status >= 500 && status != 501);
    }

    final CompletableFuture<AttemptResult> start() {
        upstream.budget().deposit(startNanos);
        startAttempt(startNanos, startNanos);
        return completion;
    }

    /** The latest attempt, unless the loop is pausing. */
    final @Nullable Attempt currentAttempt() {
        return current;
    }

    final boolean isFinished() {
        return completion.isDone();
    }

    /** Ends the attempt under way, for a reason that is not the backend's fault. */
    final void abort(Refusal cause) {
        if (current != null && !completion.isDone()) {
            current.abort(cause);
        }
    }

    private void startAttempt(long nowNanos, long waitingSinceNanos) {
        CompletableFuture<Boolean> clearance = clearance(nowNanos);
        if (clearance == null) {
            send(nowNanos, waitingSinceNanos);
            return;
        }
        clearance
                .thenAccept(cleared -> {
                    if (cleared) {
                        send(loop.nanoTime(), waitingSinceNanos);
                    } else {
                        finish(new AttemptResult.NotSent(Outcome.STORE_UNAVAILABLE));
                    }
                })
                .exceptionally(unexpected -> {
                    completion.completeExceptionally(unexpected);
                    return null;
                });
    }

    private void send(long nowNanos, long waitingSinceNanos) {
        Target target = selector.select(nowNanos);
        if (target == null) {
            boolean mayWait = nowNanos - waitingSinceNanos < MAX_TRIAL_WAIT_NANOS
                    && nowNanos + TRIAL_POLL_NANOS - deadlineNanos < 0;
            if (mayWait && selector.isTrialPending()) {
                startAttemptAfter(TRIAL_POLL_NANOS, waitingSinceNanos);
            } else {
                finish(new AttemptResult.NotSent(Outcome.CIRCUIT_OPEN));
            }
        } else if (upstream.tryStartCall(target)) {
            request.stats().attempts++;
            request.stats().target = target.address();
            Attempt attempt = new Attempt(target, nowNanos);
            current = attempt;
            UpstreamPolicy.Address address = target.address();
            request.spans().attemptStarted(address.tls() ? "https" : "http", address.host(), address.port());
            attempt.call = forwarder.transport().send(target.address(), outbound(), attempt);
            attempt.checkAt(firstCheckNanos(nowNanos), nowNanos);
        } else {
            finish(new AttemptResult.NotSent(Outcome.OVERLOADED));
        }
    }

    private void startAttemptAfter(long delayNanos, long waitingSinceNanos) {
        loop.schedule(delayNanos, () -> {
            if (request.isClientGone()) {
                finish(new AttemptResult.NotSent(Outcome.CLIENT_GONE));
            } else {
                startAttempt(loop.nanoTime(), waitingSinceNanos);
            }
        });
    }

    private void retryOrFinish(Attempt attempt, AttemptResult result) {
        if (isRefusedStream(attempt, result)) {
            resendOrFinish(attempt, result);
            return;
        }
        if (!mayRetry(result)) {
            finish(result);
            return;
        }
        long now = loop.nanoTime();
        long pause = pauseNanos(result);
        if (pause > MAX_PAUSES_NANOS - pausedNanos
                || now + pause - deadlineNanos >= 0
                || selector.isRefusedByAll(now)) {
            finish(result);
        } else if (upstream.budget().withdraw(now)) {
            pausedNanos += pause;
            retry(attempt, result);
            startAttemptAfter(pause, now + pause);
        } else {
            request.stats().budgetExhausted = true;
            forwarder.events().retryBudgetExhausted(upstream.policy().name());
            finish(result);
        }
    }

    private static boolean isRefusedStream(Attempt attempt, AttemptResult result) {
        return result instanceof AttemptResult.NotSent notSent
                && notSent.outcome() == Outcome.UPSTREAM_UNREACHABLE
                && attempt.call().isSent();
    }

    /** The backend did not process the stream, so sending it again costs no attempt and no budget. */
    private void resendOrFinish(Attempt refused, AttemptResult result) {
        long now = loop.nanoTime();
        firstRefusedNanos = refusals == 0 ? now : firstRefusedNanos;
        long pause = refusals == 0 ? 0 : backoffNanos(refusals - 1);
        refusals++;
        if (!isSafeToRepeat(result)
                || request.isClientGone()
                || now - firstRefusedNanos >= MAX_REFUSED_NANOS
                || now + pause - deadlineNanos >= 0) {
            finish(result);
            return;
        }
        request.stats().attempts--;
        selector.markTried(refused.target);
        current = null;
        startAttemptAfter(pause, now + pause);
    }

    private boolean mayRetry(AttemptResult result) {
        return isSafeToRepeat(result)
                && retries + 1 < policy.attempts()
                && !request.isClientGone()
                && (result instanceof AttemptResult.NotSent notSent
                        ? notSent.outcome() == Outcome.UPSTREAM_UNREACHABLE
                        : !OneTimeProofs.areIn(request));
    }

    private void retry(Attempt failed, AttemptResult result) {
        if (result instanceof AttemptResult.Answered answered) {
            answered.response().body().discard();
        }
        retries++;
        selector.markTried(failed.target);
        current = null;
        String reason = retryReason(result);
        request.stats().retried(reason);
        forwarder.events().retried(request, upstream.policy().name(), reason);
    }

    private static String retryReason(AttemptResult result) {
        if (result instanceof AttemptResult.Answered answered) {
            return answered.response().code() == 429 ? "429" : "5xx";
        }
        if (result instanceof AttemptResult.MaybeSent lost) {
            return lost.cause() instanceof Refusal ? "timeout" : "reset";
        }
        return "not_sent";
    }

    /** The back-off is added to {@code Retry-After}, so that retries are spread out. */
    private long pauseNanos(AttemptResult result) {
        long asked = result instanceof AttemptResult.Answered answered
                ? RetryAfter.nanos(answered.response().headers(), forwarder.clock())
                : 0;
        return asked + backoffNanos(retries);
    }

    /** Exponential, with full jitter. */
    private long backoffNanos(int earlierPauses) {
        double ceiling = Math.min(
                (double) policy.backoffMax().toNanos(),
                Math.scalb((double) policy.backoffBase().toNanos(), earlierPauses));
        return (long) (loop.random().nextDouble() * ceiling);
    }

    private void finish(AttemptResult last) {
        request.stats().waitedNanos += loop.nanoTime() - startNanos;
        completion.complete(overallResult(last));
    }

    /** One call to one target. It owns the call's timer, and reports to the target's breaker. */
    final class Attempt implements Transport.Listener {
        private final Target target;
        private Transport.@Nullable Call call;
        private Loop.Timer timer = Loop.Timer.NONE;
        /** A request counts as one failure of a target, whatever its retries. A success always counts, however late. */
        private boolean failureCounts;

        private boolean ended;

        private Attempt(Target target, long startedNanos) {
            this.target = target;
            // If the deadline passed before the call began, the gateway was slow and the backend is not to blame.
            failureCounts = !selector.wasTried(target) && startedNanos - deadlineNanos < 0;
        }

        Transport.Call call() {
            return requireNonNull(call);
        }

        /** Whether the loop has moved on: to the next attempt, or to its result. */
        boolean isDecided() {
            return current != this || completion.isDone();
        }

        void checkAt(long whenNanos, long nowNanos) {
            long delayNanos = whenNanos - nowNanos;
            if (countsSilence()) {
                delayNanos = Math.min(delayNanos, FAILING_SILENCE_NANOS - silenceNanos(nowNanos));
            }
            timer = loop.schedule(delayNanos, () -> check(whenNanos, loop.nanoTime()));
        }

        private void check(long dueNanos, long nowNanos) {
            if (countsSilence() && silenceNanos(nowNanos) >= FAILING_SILENCE_NANOS) {
                recordTimeout();
            }
            if (nowNanos - dueNanos >= 0) {
                checkTimeouts(this, nowNanos);
            } else {
                checkAt(dueNanos, nowNanos);
            }
        }

        private boolean countsSilence() {
            return failureCounts && !isDecided() && !mayBeSilent();
        }

        private long silenceNanos(long nowNanos) {
            return call().waitsForClient() ? 0 : nowNanos - call().lastProgressNanos();
        }

        /** From now on, whatever ends the call is not the backend's fault. */
        void excuse() {
            failureCounts = false;
        }

        boolean hasEnded() {
            return ended;
        }

        void stopChecking() {
            timer.cancel();
        }

        /** Ends the call for taking too long, which is the backend's fault. */
        void timeOut() {
            recordTimeout();
            abort(new Refusal(Outcome.UPSTREAM_TIMEOUT));
        }

        void recordTimeout() {
            if (call().isSent()) {
                recordFailure(CircuitBreaker.Failure.ERROR);
            } else {
                recordConnectFailure();
            }
        }

        private void abort(Refusal cause) {
            excuse();
            call().abort(cause);
        }

        @Override
        public void onConnected() {
            target.breaker().onConnected();
        }

        @Override
        public void onResult(AttemptResult result) {
            record(result);
            if (request.spans().isRecording()) {
                request.spans().attemptEnded(result.response());
            }
            Futures.consume(
                    Futures.then(completedFuture(result), raw -> evaluate(this, raw)),
                    evaluated -> retryOrFinish(this, evaluated),
                    unexpected -> {
                        completion.completeExceptionally(unexpected);
                        call().abort(unexpected);
                    });
        }

        @Override
        public void onEnd() {
            ended = true;
            timer.cancel();
            upstream.endCall(target);
        }

        private void record(AttemptResult result) {
            if (result instanceof AttemptResult.Answered answered) {
                Response response = answered.response();
                if (response.code() < 500 && !Protocols.any(DetectedProtocol::isServerError, response.headers())) {
                    target.onSuccess();
                } else if (ProxyErrors.looksLikeProxyError(response)) {
                    recordFailure(CircuitBreaker.Failure.DISCONNECT);
                } else {
                    recordFailure(CircuitBreaker.Failure.ERROR);
                }
            } else if (result instanceof AttemptResult.MaybeSent lost) {
                // A refusal means that the client's upload failed.
                if (!(lost.cause() instanceof Refusal)) {
                    recordFailure(CircuitBreaker.Failure.DISCONNECT);
                }
            } else if (result instanceof AttemptResult.NotSent notSent
                    && notSent.outcome() == Outcome.UPSTREAM_UNREACHABLE
                    && !call().isSent()) {
                // A stream that was sent and then refused does not count: it only shows that the backend is draining.
                recordConnectFailure();
            }
        }

        private void recordFailure(CircuitBreaker.Failure failure) {
            if (failureCounts) {
                failureCounts = false;
                target.onFailure(request, failure, loop.nanoTime());
            }
        }

        private void recordConnectFailure() {
            if (failureCounts) {
                failureCounts = false;
                target.breaker().onConnectFailure(loop.nanoTime());
            }
        }
    }
}
