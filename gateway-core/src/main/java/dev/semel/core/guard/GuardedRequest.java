package dev.semel.core.guard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.claim.Claim;
import dev.semel.core.claim.ClaimAttempt;
import dev.semel.core.claim.DoubleClickWindows;
import dev.semel.core.claim.KeyLookup;
import dev.semel.core.claim.RecordMatcher;
import dev.semel.core.claim.Rejections;
import dev.semel.core.codec.Bytes;
import dev.semel.core.details.RequestDetails;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.ProblemResponse;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestSpans.Step;
import dev.semel.core.http.Response;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.LockLease;
import dev.semel.core.protocol.registry.Protocols.ProtocolName;
import dev.semel.core.reconcile.OutcomeProbe;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.store.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes one keyed request to its response: it claims the key and runs, or does as {@link DuplicateAction} says. The methods that act on a decision are those that {@link ShadowRequest} overrides. */
class GuardedRequest {
    /** A waiting duplicate asks this often whether the first request's gateway is still alive. */
    private static final long LIVENESS_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long a new key waits for the gateways to check the store and restore their keys. */
    private static final long RECOVERY_WAIT_NANOS = TimeUnit.SECONDS.toNanos(3);

    private static final long RECOVERY_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The client of a duplicate that has waited longer may have given up unnoticed, so it is not sent. */
    private static final long MAX_WAIT_TO_SEND_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A server ends a call's event stream within this time of its response. */
    private static final long STREAM_END_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Two claims that see each other both withdraw. Each then tries again after a random pause, this many times. */
    private static final int MAX_CLAIM_ATTEMPTS = 12;

    private final Guard guard;
    private final Ledger ledger;
    private final RequestIdentity identity;
    private final Request request;
    final KeyLookup lookup;
    private final @Nullable AsyncRequest async;
    private final long startNanos;
    private final long waitUntilNanos;
    private Duration recordTtl = Duration.ZERO;
    private int claimAttempts;
    /** How long it had been here when it last stopped waiting for another request with its key. */
    private long waitedNanos;

    private Progress progress = Progress.NEW;

    private enum Progress {
        NEW,
        /** It has met a record, so no outage lets it through. */
        DUPLICATE,
        /** It arrived before the first request had finished, so it is a double click whatever comes later. */
        WAITED
    }

    GuardedRequest(Guard guard, RequestIdentity identity, @Nullable AsyncRequest async) {
        this.guard = guard;
        this.async = async;
        this.identity = identity;
        ledger = guard.ledger;
        request = identity.request();
        lookup = new KeyLookup(ledger, identity);
        startNanos = request.loop().nanoTime();
        long waitNanos = guard.policy.maxWait().toNanos();
        waitUntilNanos = startNanos + (async == null ? waitNanos : Math.min(waitNanos, async.waitNanos()));
    }

    CompletableFuture<Response> start() {
        boolean readsFirst = guard.locks != LockAcquirer.NONE
                || guard.heuristic.favoursReadingFirst(request.body().length())
                || !lookup.invitesClaim();
        CompletableFuture<Response> response = Futures.then(guard.issuer.check(identity.key()), ttl -> {
            recordTtl = ttl;
            return readsFirst ? look() : claimFree(KeyLookup.Free.FIRST);
        });
        return guard.policy.passWhenStoreDown() ? response.exceptionallyCompose(this::passIfStoreDown) : response;
    }

    private CompletableFuture<Response> passIfStoreDown(Throwable failure) {
        if (progress != Progress.NEW || !(Failures.cause(failure) instanceof StoreException)) {
            return failedFuture(failure);
        }
        return passUnguarded();
    }

    CompletableFuture<Response> passUnguarded() {
        ledger.events().passedUnguarded(request);
        if (async != null) {
            async.decline();
        }
        return guard.passUnguarded(request);
    }

    private CompletableFuture<Response> look() {
        return traced(Step.STORE_LOOKUP, lookup.find()).thenCompose(this::proceed);
    }

    private CompletableFuture<Response> proceed(KeyLookup.Result found) {
        if (progress != Progress.NEW && request.isClientGone()) {
            return refuse(Outcome.CLIENT_GONE);
        }
        if (found instanceof KeyLookup.Free free) {
            return claimFree(free);
        }
        StoredRecord holder =
                found instanceof KeyLookup.Own own ? own.record() : ((KeyLookup.OtherCaller) found).record();
        return holder.summary().givesWay() ? displace(holder, found) : obey(found);
    }

    private CompletableFuture<Response> obey(KeyLookup.Result found) {
        return found instanceof KeyLookup.Own own
                ? meet(own.record())
                : refuseAsOtherCaller(((KeyLookup.OtherCaller) found).record());
    }

    /** A corrected request takes the key of a rejected one, unless it was itself rejected before. */
    private CompletableFuture<Response> displace(StoredRecord holder, KeyLookup.Result found) {
        noteDuplicate();
        return unlessSetAside(() -> rejections()
                .displace(holder)
                .thenCompose(freed -> !freed
                        ? obey(found)
                        : ++claimAttempts > MAX_CLAIM_ATTEMPTS ? refuse(Outcome.IN_PROGRESS) : look()));
    }

    private CompletableFuture<Response> unlessSetAside(Supplier<CompletableFuture<Response>> otherwise) {
        return traced(Step.STORE_LOOKUP, rejections().findSetAside())
                .thenCompose(aside -> aside instanceof KeyLookup.Free ? otherwise.get() : obey(aside));
    }

    private Rejections rejections() {
        return new Rejections(ledger, lookup);
    }

    private CompletableFuture<Response> claimFree(KeyLookup.Free free) {
        return lookup.isWithinQuota() ? claim(null, attempt -> attempt.claim(free)) : refuse(Outcome.QUOTA_EXCEEDED);
    }

    private CompletableFuture<Response> takeOver(StoredRecord old) {
        return claim(old, attempt -> attempt.takeOver(old));
    }

    private CompletableFuture<Response> claim(
            @Nullable StoredRecord old, Function<ClaimAttempt, CompletableFuture<ClaimAttempt.Result>> how) {
        if (!ledger.acceptsClaims()) {
            return awaitRecovery();
        }
        if (++claimAttempts > MAX_CLAIM_ATTEMPTS || waitedNanos > MAX_WAIT_TO_SEND_NANOS) {
            return refuse(Outcome.IN_PROGRESS);
        }
        if (!guard.tryReserveResponse(request)) {
            return refuse(Outcome.OVERLOADED);
        }
        Bytes inheritedLock =
                old != null && old.record().state() instanceof KeyRecord.Open open ? open.lock() : Bytes.EMPTY;
        long lockUntilNanos = startNanos + guard.policy.lockWait().toNanos();
        return Futures.then(
                identity.fingerprint().canonical(),
                fingerprint -> Futures.then(
                        request.waiting(
                                traced(Step.LOCK, guard.locks.acquire(identity, lockUntilNanos, inheritedLock))),
                        lock -> lock.isEmpty()
                                ? lockedOut(old)
                                : traced(Step.STORE_CLAIM, attempt(fingerprint, lock.get(), inheritedLock, how))
                                        .thenCompose(this::claimed)));
    }

    private CompletableFuture<ClaimAttempt.Result> attempt(
            Bytes fingerprint,
            LockLease lock,
            Bytes inheritedLock,
            Function<ClaimAttempt, CompletableFuture<ClaimAttempt.Result>> how) {
        try {
            return how.apply(
                    new ClaimAttempt(ledger, lookup, fingerprint, recordTtl, guard.route.settleTimeout(), lock));
        } catch (RuntimeException noClaim) {
            // An inherited lock still stands for the earlier request, which may be running.
            if (inheritedLock.length() == 0) {
                lock.release();
            }
            throw noClaim;
        }
    }

    private CompletableFuture<Response> claimed(ClaimAttempt.Result result) {
        if (result instanceof ClaimAttempt.Granted granted) {
            guard.heuristic.noteNewKey();
            return execute(granted.claim());
        }
        KeyLookup.Result found = ((ClaimAttempt.Lost) result).found();
        if (found instanceof KeyLookup.Free && claimAttempts > 1) {
            long pauseNanos = request.loop().random().nextLong(TimeUnit.MILLISECONDS.toNanos(2L * claimAttempts));
            return request.loop().delay(pauseNanos).thenCompose(paused -> look());
        }
        return proceed(found);
    }

    private CompletableFuture<Response> awaitRecovery() {
        if (ledger.acceptsClaims()) {
            return look();
        }
        if (request.isClientGone() || request.loop().nanoTime() - startNanos > RECOVERY_WAIT_NANOS) {
            return failedFuture(
                    new Refusal(
                            Outcome.STORE_UNAVAILABLE,
                            "The gateways are checking the store for lost keys, so this attempt was not sent. Retry later with the same key."));
        }
        return request.loop().delay(RECOVERY_POLL_NANOS).thenCompose(polled -> awaitRecovery());
    }

    /** The lock's holder may be this very request, sent twice at once, and then its record gives the better response. */
    private CompletableFuture<Response> lockedOut(@Nullable StoredRecord old) {
        return lookup.find()
                .thenCompose(found -> found instanceof KeyLookup.Own own
                                && (old == null || !own.record().hasVersionOf(old))
                        ? meet(own.record())
                        : refuse(Outcome.RESOURCE_LOCKED));
    }

    private void noteDuplicate() {
        if (progress == Progress.NEW) {
            progress = Progress.DUPLICATE;
            guard.heuristic.noteDuplicate();
        }
    }

    private CompletableFuture<Response> meet(StoredRecord found) {
        if (!identity.provesCaller()) {
            return refuseAsOtherCaller(found);
        }
        noteDuplicate();
        RequestDetails.link(request.spans(), found.summary());
        return Futures.then(
                lookup.matcher().compare(found),
                match -> Futures.then(guard.stateOf(found), state -> {
                    boolean mayWait = state == KeyState.PROCESSING
                            && request.loop().nanoTime() - waitUntilNanos < 0
                            && !request.memory().isOverShare();
                    if (mayWait && match == RecordMatcher.Match.DIFFERENT_REQUEST && mayFollowRejection()) {
                        return await(found);
                    }
                    DuplicateAction action = DuplicateAction.of(match, state, mayWait, guard.policy.onUnknown());
                    // A corrected request may hold the key of one that was rejected.
                    return match != RecordMatcher.Match.SAME_REQUEST
                                    && !found.summary().isSetAside()
                            ? unlessSetAside(() -> take(action, found))
                            : take(action, found);
                }));
    }

    /** A client can read a rejection in an event stream, and correct its call, before that stream has ended. */
    private boolean mayFollowRejection() {
        return guard.policy.protocol() == ProtocolName.JSONRPC
                && request.loop().nanoTime() - startNanos < STREAM_END_NANOS;
    }

    CompletableFuture<Response> take(DuplicateAction action, StoredRecord found) {
        return switch (action) {
            case REFUSE_AS_REUSED -> refuseAsReused(found);
            case REFUSE_AS_OTHER_CALLER -> refuseAsOtherCaller(found);
            case REFUSE_AS_IN_PROGRESS -> async == null ? refuse(Outcome.IN_PROGRESS) : async.acceptDuplicate();
            case REFUSE_AS_UNKNOWN -> refuse(Outcome.OUTCOME_UNKNOWN);
            case REPLAY ->
                identity.isDoubleClick() && progress != Progress.WAITED
                        ? new DoubleClickWindows(ledger, identity)
                                .hasEnded(found)
                                .thenCompose(ended -> ended ? takeOver(found) : replay(found))
                        : replay(found);
            case WAIT -> await(found);
            case RUN_AGAIN -> takeOver(found);
            case PROBE -> probe(found);
        };
    }

    CompletableFuture<Response> execute(Claim claim) {
        return guard.execute(identity, claim, async);
    }

    CompletableFuture<Response> probe(StoredRecord found) {
        return request.waiting(traced(Step.PROBE, requireNonNull(guard.probe).runForDuplicate(identity, found)))
                .thenCompose(result -> result.settlesKey() ? look() : refuse(Outcome.OUTCOME_UNKNOWN));
    }

    CompletableFuture<Response> refuseAsReused(StoredRecord found) {
        return refuse(Outcome.KEY_REUSED);
    }

    CompletableFuture<Response> replay(StoredRecord found) {
        return Futures.then(
                traced(Step.STORE_READ_RESPONSE, ledger.response(found, request.memory())),
                response -> lookup.matcher().mayReceive(found, response)
                        ? replay(found, response)
                        : refuseAsOtherCaller(found));
    }

    private CompletableFuture<Response> replay(StoredRecord found, StoredResponse stored) {
        if (guard.capturesAmount
                && stored.status() < 400
                && !found.summary().givesWay()
                && !found.summary().isSetAside()) {
            request.stats().replayedCaptures = RequestDetails.capturedIfReadable(
                    found.summary(), ledger.gateway().secrets());
        }
        if (guard.probe == null || !OutcomeProbe.isWithheld(stored)) {
            return ResponseReplay.of(stored, found.summary(), request);
        }
        return request.waiting(traced(Step.PROBE, guard.probe.fetchWithheld(identity, found)))
                .thenCompose(result -> switch (result) {
                    case DONE -> look();
                    // The client would take response_not_kept for final, though its next try may get the response.
                    case NO_RESPONSE -> refuse(Outcome.IN_PROGRESS);
                    default -> ResponseReplay.of(stored, found.summary(), request);
                });
    }

    private CompletableFuture<Response> await(StoredRecord found) {
        progress = Progress.WAITED;
        long now = request.loop().nanoTime();
        return request.waiting(traced(
                        Step.WAIT, ledger.awaitChange(found, now + Math.min(waitUntilNanos - now, LIVENESS_NANOS))))
                .thenCompose(changed -> {
                    waitedNanos = request.loop().nanoTime() - startNanos;
                    return lookup.findAgain(found, changed);
                })
                .thenCompose(this::proceed);
    }

    CompletableFuture<Response> refuseAsOtherCaller(StoredRecord found) {
        ledger.events().credentialsChanged(request, lookup.matcher().differingHeaders(found));
        return refuse(Outcome.CREDENTIALS_CHANGED);
    }

    private <T> CompletableFuture<T> traced(Step step, CompletableFuture<T> work) {
        return request.spans().during(step, work);
    }

    private static CompletableFuture<Response> refuse(Outcome outcome) {
        return completedFuture(ProblemResponse.of(outcome));
    }
}
