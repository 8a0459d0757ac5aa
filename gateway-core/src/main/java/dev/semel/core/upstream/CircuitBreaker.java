package dev.semel.core.upstream;

import dev.semel.core.http.Request;
import dev.semel.core.policy.UpstreamPolicy;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cuts off one failing target, without letting a broken path or one caller's bad input shut out anybody else.
 *
 * <p>The breaker opens after {@code window} failures in a row, and any success closes it. While it is open, it refuses
 * only the {@link FailureScope scopes} that have failed enough since the last success: one caller on one path, then a
 * whole path, then a whole caller, then everything. A failure in a scope that has already tripped counts towards no
 * wider one. So one path or one caller can never trip everything, however often it fails, and a backend that fails
 * everywhere is cut off within three windows. That also bounds the number of scopes held.
 *
 * <p>Each tripped scope rests after a failure, and then lets trials through. Nothing tracks a trial: its place is free
 * again after {@link #TRIAL_NANOS}, so a slow or abandoned one blocks nobody.
 *
 * <p>Failures to connect say nothing about a path or a caller. They are counted apart, and refuse everything.
 *
 * <p>All loops share a breaker. While nothing fails, no method takes its lock.
 */
final class CircuitBreaker {
    private static final Logger LOG = LoggerFactory.getLogger(CircuitBreaker.class);

    private static final int FAILURES_OF_ONE_CALLER_ON_ONE_PATH = 3;
    private static final long TRIAL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long RESTART_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    enum State {
        CLOSED,
        OPEN,
        /** A trial has started since the last failure. */
        HALF_OPEN;

        String code() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    enum Admission {
        SEND,
        /** A trial is under way, so ask again shortly. */
        WAIT,
        /** Like {@link #WAIT}, and the caller is to start that trial: a connection with no request on it. */
        TRY_TO_CONNECT,
        REFUSE
    }

    enum Failure {
        /** A 5xx, or a timeout. */
        ERROR,
        /** A lost connection, or a proxy's error page. Restarts cause these, so the rest is short. */
        DISCONNECT;

        long restNanos(UpstreamPolicy.Breaker policy) {
            long openFor = policy.openFor().toNanos();
            return this == ERROR ? openFor : Math.min(openFor, RESTART_REST_NANOS);
        }
    }

    private final String name;
    private final UpstreamPolicy.Breaker policy;
    private final Map<FailureScope, Circuit> circuits = new HashMap<>();
    private final Circuit connecting;
    private volatile State state = State.CLOSED;
    private volatile int failuresInARow;
    private volatile int connectFailuresInARow;

    CircuitBreaker(String name, UpstreamPolicy.Breaker policy) {
        this.name = name;
        this.policy = policy;
        connecting = new Circuit();
    }

    State state() {
        return state;
    }

    boolean isUnreachable() {
        return connectFailuresInARow > 0;
    }

    int failuresInARow() {
        return failuresInARow;
    }

    Admission admit(Request request, long nowNanos) {
        return state == State.CLOSED ? Admission.SEND : admit(FailureScope.of(request), nowNanos);
    }

    /** Whether {@link #admit} would refuse the request. It starts no trial. */
    boolean refuses(Request request, long nowNanos) {
        if (state == State.CLOSED) {
            return false;
        }
        FailureScope scope = FailureScope.of(request);
        synchronized (this) {
            Circuit circuit = blocking(scope);
            return circuit != null && circuit.isResting(nowNanos);
        }
    }

    void onSuccess() {
        if (failuresInARow > 0) {
            reset();
        }
    }

    void onFailure(Request request, Failure failure, long nowNanos) {
        FailureScope scope = FailureScope.of(request);
        synchronized (this) {
            Circuit tripped = tripped(scope);
            if (tripped != null) {
                tripped.rest(failure, nowNanos);
            } else {
                for (FailureScope wider : widening(scope)) {
                    Circuit circuit = circuits.computeIfAbsent(wider, unused -> new Circuit());
                    circuit.failures++;
                    circuit.rest(failure, nowNanos);
                }
            }
            int inARow = Math.min(failuresInARow + 1, policy.window());
            failuresInARow = inARow;
            if (inARow == policy.window()) {
                open("its last " + inARow + " calls failed");
            }
        }
    }

    /** A target that was unreachable has restarted, so the failures of its earlier process are forgotten too. */
    void onConnected() {
        if (connectFailuresInARow > 0) {
            reset();
        }
    }

    synchronized void onConnectFailure(long nowNanos) {
        connecting.rest(Failure.DISCONNECT, nowNanos);
        int inARow = Math.min(connectFailuresInARow + 1, policy.window());
        connectFailuresInARow = inARow;
        if (inARow == policy.window()) {
            open("it cannot be reached");
        }
    }

    private synchronized Admission admit(FailureScope scope, long nowNanos) {
        Circuit circuit = blocking(scope);
        if (circuit == null) {
            return Admission.SEND;
        }
        if (circuit.isResting(nowNanos)) {
            return Admission.REFUSE;
        }
        if (!circuit.tryStartTrial(nowNanos)) {
            return Admission.WAIT;
        }
        state = State.HALF_OPEN;
        return circuit == connecting ? Admission.TRY_TO_CONNECT : Admission.SEND;
    }

    private @Nullable Circuit blocking(FailureScope scope) {
        if (connectFailuresInARow == policy.window()) {
            return connecting;
        }
        return failuresInARow == policy.window() ? tripped(scope) : null;
    }

    /** The narrowest tripped circuit that covers the scope, so that one caller's trials do not use up the others'. */
    private @Nullable Circuit tripped(FailureScope scope) {
        int window = policy.window();
        int[] limits = {Math.min(FAILURES_OF_ONE_CALLER_ON_ONE_PATH, window), window, 2 * window, 2 * window + 1};
        List<FailureScope> scopes = widening(scope);
        for (int i = 0; i < limits.length; i++) {
            Circuit circuit = circuits.get(scopes.get(i));
            if (circuit != null && circuit.failures >= limits[i]) {
                return circuit;
            }
        }
        return null;
    }

    private static List<FailureScope> widening(FailureScope scope) {
        return List.of(scope, scope.wholePath(), scope.wholeCaller(), FailureScope.EVERYTHING);
    }

    private void open(String reason) {
        if (state == State.CLOSED) {
            LOG.warn("The breaker of {} is now open, because {}", name, reason);
        }
        state = State.OPEN;
    }

    private synchronized void reset() {
        circuits.clear();
        failuresInARow = 0;
        connectFailuresInARow = 0;
        if (state != State.CLOSED) {
            state = State.CLOSED;
            LOG.warn("The breaker of {} is now closed", name);
        }
    }

    /** The failures of one scope since the last success, and the pace of its trials. Guarded by the breaker's lock. */
    private final class Circuit {
        private int failures;
        private long restUntilNanos;
        private int trials;
        private long lastTrialNanos;

        void rest(Failure failure, long nowNanos) {
            restUntilNanos = nowNanos + failure.restNanos(policy);
            trials = 0;
        }

        boolean isResting(long nowNanos) {
            return nowNanos - restUntilNanos < 0;
        }

        boolean tryStartTrial(long nowNanos) {
            if (trials > 0 && nowNanos - lastTrialNanos >= TRIAL_NANOS) {
                trials = 0;
            }
            if (trials == policy.probes()) {
                return false;
            }
            trials++;
            lastTrialNanos = nowNanos;
            return true;
        }
    }
}
