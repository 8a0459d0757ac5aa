package dev.semel.core.upstream;

import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.policy.UpstreamPolicy;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Clock;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One backend of an upstream, with its breaker. All loops share it, and it outlives reloads. */
public final class Target {
    private static final Logger LOG = LoggerFactory.getLogger(Target.class);

    private final UpstreamPolicy.Address address;
    private final CircuitBreaker breaker;
    private final AtomicInteger inFlight = new AtomicInteger();
    /** Counts the breaker's changes of state. */
    private final AtomicInteger era = new AtomicInteger();

    private final String upstream;
    private volatile CircuitBreaker.State state = CircuitBreaker.State.CLOSED;
    private volatile boolean healthy = true;

    Target(String upstream, UpstreamPolicy.Address address, UpstreamPolicy.Breaker policy, Clock clock) {
        this.address = address;
        breaker = CircuitBreaker.of(
                address.toString(),
                CircuitBreakerConfig.custom()
                        .slidingWindow(
                                policy.window(), policy.window(), CircuitBreakerConfig.SlidingWindowType.COUNT_BASED)
                        .failureRateThreshold((float) (100 * policy.failureRate()))
                        .waitDurationInOpenState(policy.openFor())
                        .permittedNumberOfCallsInHalfOpenState(policy.probes())
                        .clock(clock)
                        .build());
        this.upstream = upstream;
    }

    public UpstreamPolicy.Address address() {
        return address;
    }

    /** One of {@code closed}, {@code open} and {@code half_open}. */
    public String breakerState() {
        return code(breaker.getState());
    }

    public int inFlight() {
        return inFlight.get();
    }

    /** False once it has failed its health checks. */
    public boolean isHealthy() {
        return healthy;
    }

    void setHealthy(boolean healthy) {
        this.healthy = healthy;
    }

    boolean isOpen() {
        return breaker.getState() == CircuitBreaker.State.OPEN;
    }

    @Nullable
    Permit tryAcquire(AtomicInteger upstreamInFlight) {
        boolean permitted = breaker.tryAcquirePermission();
        noteState();
        if (!permitted) {
            return null;
        }
        inFlight.incrementAndGet();
        return new Permit(upstreamInFlight);
    }

    /** In place of a listener, which would make the breaker build an event with a date for every call. */
    private void noteState() {
        if (breaker.getState() != state) {
            synchronized (this) {
                CircuitBreaker.State now = breaker.getState();
                if (now != state) {
                    era.incrementAndGet();
                    state = now;
                    LOG.warn("The breaker of {} in upstream {} is now {}", address, upstream, code(now));
                }
            }
        }
    }

    private static String code(CircuitBreaker.State state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    /** Leave for one call. Only the first word on how the call went counts. */
    final class Permit {
        private final AtomicInteger upstreamInFlight;
        private final int issuedIn = era.get();
        private boolean judged;

        private Permit(AtomicInteger upstreamInFlight) {
            this.upstreamInFlight = upstreamInFlight;
        }

        Target target() {
            return Target.this;
        }

        void record(boolean fault) {
            if (!takeJudgement()) {
                return;
            }
            if (fault) {
                breaker.onError(0, TimeUnit.NANOSECONDS, new Refusal(Outcome.UPSTREAM_FAILED));
            } else {
                breaker.onSuccess(0, TimeUnit.NANOSECONDS);
            }
            noteState();
        }

        /** The call says nothing about the backend, so a trial's slot goes to another. */
        void waive() {
            if (takeJudgement()) {
                breaker.releasePermission();
            }
        }

        /** The call no longer occupies the backend. */
        void vacate() {
            inFlight.decrementAndGet();
            upstreamInFlight.decrementAndGet();
        }

        /** A slow call from before the breaker opened must not pass for its trial. */
        private boolean takeJudgement() {
            boolean counts = !judged && issuedIn == era.get();
            judged = true;
            return counts;
        }
    }
}
