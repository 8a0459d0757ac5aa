package dev.semel.core.policy;

import io.netty.util.NetUtil;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How Semel treats one group of interchangeable backends.
 *
 * @param hostHeader what the backend gets as {@code Host}; null for the client's own
 * @param maxInFlight over all targets
 * @param freshConnections a guarded request never uses a connection that has been used before
 */
public record UpstreamPolicy(
        String name,
        List<Address> targets,
        @Nullable String hostHeader,
        int maxInFlight,
        boolean freshConnections,
        Retry retry,
        Breaker breaker,
        @Nullable HealthCheck healthCheck) {

    /** Where a target listens. An IPv6 {@code host} has no brackets. */
    public record Address(boolean tls, String host, int port) {
        public String authority() {
            return NetUtil.toSocketAddressString(host, port);
        }

        @Override
        public String toString() {
            return (tls ? "https://" : "http://") + authority();
        }
    }

    /**
     * When to try again.
     *
     * @param attempts the first one included
     * @param attemptTimeout after this long without headers, an unguarded request that is safe to repeat is tried again
     */
    public record Retry(
            int attempts,
            Duration backoffBase,
            Duration backoffMax,
            @Nullable Duration attemptTimeout,
            Budget budget) {}

    /** Within {@code window}, retries are at most {@code ratio} of the requests, plus {@code minPerSecond}. */
    public record Budget(double ratio, int minPerSecond, Duration window) {}

    /** A target rests for {@code openFor} once {@code failureRate} (0 to 1) of its last {@code window} calls failed. */
    public record Breaker(double failureRate, int window, Duration openFor, int probes) {}

    /** A GET that each target must answer with 2xx; {@code failures} in a row take it out of use. */
    public record HealthCheck(String path, Duration interval, Duration timeout, int failures) {}
}
