package dev.semel.core.policy;

import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.PathPattern;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One route.
 *
 * @param timeout the route's own, or else its upstream's; likewise {@code settleTimeout}
 * @param idempotency null for a plain proxy
 * @param errors null for the default formats
 * @param async a guarded request may ask for a 202, and poll for its response
 */
public record RoutePolicy(
        String name,
        Match match,
        String upstream,
        Duration timeout,
        Duration settleTimeout,
        int maxRequestBody,
        int maxResponseBody,
        @Nullable IdempotencyPolicy idempotency,
        @Nullable Cors cors,
        @Nullable Errors errors,
        boolean async) {
    private static final Duration MAX_PATIENCE = Duration.ofSeconds(30);

    /** Whether it has {@code claims: true}, and so no upstream. */
    public boolean isForConsumers() {
        return idempotency != null && idempotency.isForConsumers();
    }

    /** How long to wait for what should be quick, such as memory or a probe, however long a client would wait. */
    public Duration patience() {
        return timeout.compareTo(MAX_PATIENCE) < 0 ? timeout : MAX_PATIENCE;
    }

    public RoutePolicy withTimeout(Duration other) {
        return new RoutePolicy(
                name,
                match,
                upstream,
                other,
                settleTimeout,
                maxRequestBody,
                maxResponseBody,
                idempotency,
                cors,
                errors,
                async);
    }

    /**
     * Which requests are the route's.
     *
     * @param host in lower case and without a port; it may start with {@code *.}; null for any
     * @param methods in upper case; empty for any
     */
    public record Match(@Nullable String host, PathPattern path, Set<String> methods) {
        public boolean takes(String method, String hostName, CanonicalPath asked) {
            return (methods.isEmpty() || methods.contains(method)) && path.matches(asked) && takesHost(hostName);
        }

        public boolean takesHost(String hostName) {
            return host == null
                    || (host.startsWith("*.") ? hostName.endsWith(host.substring(1)) : hostName.equals(host));
        }
    }

    /** Which pages may call the route; {@code origins} are in lower case, and {@code *} stands for any. */
    public record Cors(Set<String> origins, boolean credentials) {}

    /** A template for Semel's own error responses. */
    public record Errors(String contentType, String body) {}
}
