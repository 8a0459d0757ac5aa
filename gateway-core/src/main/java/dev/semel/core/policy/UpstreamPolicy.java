package dev.semel.core.policy;

import dev.semel.core.protocol.HealthProtocol;
import io.netty.util.NetUtil;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How Semel treats one group of interchangeable backends.
 *
 * @param outbound it is another party's API, which gets its own {@code Host} and no forwarding headers
 * @param hostHeader what the backend gets as {@code Host}; null for the default
 * @param maxInFlight over all targets
 * @param freshConnections a guarded request never uses a connection that has been used before
 * @param behindEnvoy the targets are Envoy proxies
 */
public record UpstreamPolicy(
        String name,
        List<Address> targets,
        HttpVersion protocol,
        boolean outbound,
        @Nullable String hostHeader,
        int maxInFlight,
        boolean freshConnections,
        boolean behindEnvoy,
        Retry retry,
        Breaker breaker,
        @Nullable HealthCheck healthCheck) {

    /** What Semel speaks to the targets. A request that needs one version, as a WebSocket does, gets that one. */
    public enum HttpVersion {
        HTTP1,
        HTTP2
    }

    /**
     * Where a target listens.
     *
     * @param host an IPv6 address has no brackets
     * @param basePath put before each request's path; it is empty, or starts and does not end with a slash
     */
    public record Address(boolean tls, String host, int port, String basePath) {
        public Address(boolean tls, String host, int port) {
            this(tls, host, port, "");
        }

        public String authority() {
            return NetUtil.toSocketAddressString(host, port);
        }

        /** The authority as clients write it in {@code Host}: without the scheme's default port. */
        public String hostHeader() {
            String authority = authority();
            return port == (tls ? 443 : 80) ? authority.substring(0, authority.lastIndexOf(':')) : authority;
        }

        public String origin() {
            return (tls ? "https://" : "http://") + authority();
        }

        @Override
        public String toString() {
            return origin() + basePath;
        }
    }

    /**
     * When to try again.
     *
     * @param attempts the first one included
     * @param methods an unguarded request that may have been sent is retried only if it has one of these
     * @param attemptTimeout after this long without headers, an unguarded request that is safe to repeat is tried again
     */
    public record Retry(
            int attempts,
            Set<String> methods,
            Duration backoffBase,
            Duration backoffMax,
            @Nullable Duration attemptTimeout,
            Budget budget) {
        public static final Set<String> DEFAULT_METHODS = Set.of("GET", "HEAD", "OPTIONS");
    }

    /** Within {@code window}, retries are at most {@code ratio} of the requests, plus {@code minPerSecond}. */
    public record Budget(double ratio, int minPerSecond, Duration window) {}

    /**
     * The settings of each target's circuit breaker.
     *
     * @param failureRate other targets are preferred once this share (0 to 1) of the last {@code window} calls failed
     * @param window the breaker opens after this many failures in a row
     * @param openFor how long after a failure the next trial may start
     * @param probes how many trials may start together
     */
    public record Breaker(double failureRate, int window, Duration openFor, int probes) {}

    /** A request that each target must pass; {@code failures} in a row take it out of use. */
    public record HealthCheck(HealthProtocol protocol, Duration interval, Duration timeout, int failures) {}
}
