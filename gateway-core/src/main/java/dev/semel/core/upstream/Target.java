package dev.semel.core.upstream;

import dev.semel.core.http.Request;
import dev.semel.core.policy.UpstreamPolicy;
import java.util.concurrent.atomic.AtomicInteger;

/** One backend of an upstream, and what is known of its health. All loops share it, and it outlives reloads. */
public final class Target {
    private final UpstreamPolicy.Address address;
    private final CircuitBreaker breaker;
    private final OutlierDetector outliers;
    private final AtomicInteger inFlight = new AtomicInteger();
    private volatile boolean healthy = true;

    Target(String upstream, UpstreamPolicy.Address address, UpstreamPolicy.Breaker policy, long nowNanos) {
        this.address = address;
        breaker = new CircuitBreaker(address + " in upstream " + upstream, policy);
        outliers = new OutlierDetector(policy, nowNanos);
    }

    public UpstreamPolicy.Address address() {
        return address;
    }

    /** One of {@code closed}, {@code open} and {@code half_open}. */
    public String breakerState() {
        return breaker.state().code();
    }

    /** Whether the last attempt to connect failed. */
    public boolean isUnreachable() {
        return breaker.isUnreachable();
    }

    /** Calls that failed since the last success, up to the breaker's window. */
    public int failuresInARow() {
        return breaker.failuresInARow();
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

    CircuitBreaker breaker() {
        return breaker;
    }

    boolean isOutlier(long nowNanos) {
        return outliers.isOutlier(nowNanos);
    }

    void addInFlight(int change) {
        inFlight.addAndGet(change);
    }

    void onSuccess() {
        breaker.onSuccess();
        outliers.onSuccess();
    }

    void onFailure(Request request, CircuitBreaker.Failure failure, long nowNanos) {
        breaker.onFailure(request, failure, nowNanos);
        outliers.onFailure(failure, nowNanos);
    }
}
