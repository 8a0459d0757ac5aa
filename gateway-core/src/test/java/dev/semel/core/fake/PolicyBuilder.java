package dev.semel.core.fake;

import dev.semel.core.http.PathPattern;
import dev.semel.core.key.RequestIdentifier;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.IdempotencyPolicy.OnUnknown;
import dev.semel.core.policy.ProbePolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.StatusSet;
import dev.semel.core.policy.UpstreamPolicy;
import dev.semel.core.select.Selector;
import dev.semel.core.select.Template;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A route and its upstream, with the documented defaults, for a test to change. */
public final class PolicyBuilder extends IdempotencyPolicy.Builder {
    public String name = "default";
    public String host;
    public String path = "/**";
    public Set<String> methods = Set.of();
    public Duration timeout = Duration.ofSeconds(30);
    public Duration settleTimeout = Duration.ofMinutes(5);
    public int maxRequestBody = 64 << 20;
    public int maxResponseBody = 8 << 20;
    public RoutePolicy.Cors cors;

    public boolean guarded = true;
    public boolean async;

    public int targets = 1;
    public int maxInFlight = 10_000;
    public boolean behindEnvoy;
    public int attempts = 3;
    public Set<String> retryMethods = UpstreamPolicy.Retry.DEFAULT_METHODS;
    public Duration attemptTimeout;
    public UpstreamPolicy.Budget budget = new UpstreamPolicy.Budget(0.2, 10, Duration.ofSeconds(10));
    public UpstreamPolicy.Breaker breaker = new UpstreamPolicy.Breaker(0.5, 20, Duration.ofSeconds(5), 1);
    public UpstreamPolicy.HealthCheck healthCheck;

    public static List<Selector> selectors(String... texts) {
        return Stream.of(texts).map(Selector::parse).toList();
    }

    public static StatusSet statuses(Integer... codes) {
        return new StatusSet(Set.of(codes));
    }

    public void businessKey(String... parts) {
        key = new IdempotencyPolicy.KeySource.Selected(List.of(selectors(parts)), IdempotencyPolicy.KeyScope.ENDPOINT);
    }

    public void probe(String template) {
        onUnknown = new OnUnknown.Probe(ProbePolicy.byStatus(Template.parse(template), settleTimeout));
    }

    public RoutePolicy route() {
        IdempotencyPolicy policy = build();
        return new RoutePolicy(
                name,
                new RoutePolicy.Match(host, PathPattern.parse(path), methods),
                "orders",
                timeout,
                settleTimeout,
                maxRequestBody,
                maxResponseBody,
                guarded ? policy : null,
                cors,
                null,
                async);
    }

    public RequestIdentifier identifier(FakeJwtVerifiers verifiers) {
        return new RequestIdentifier(route(), route().idempotency(), verifiers);
    }

    /** The targets' ports count from 0. */
    public UpstreamPolicy upstream() {
        return new UpstreamPolicy(
                "orders",
                IntStream.range(0, targets)
                        .mapToObj(port -> new UpstreamPolicy.Address(false, "backend", port))
                        .toList(),
                UpstreamPolicy.HttpVersion.HTTP1,
                false,
                null,
                maxInFlight,
                false,
                behindEnvoy,
                new UpstreamPolicy.Retry(
                        attempts, retryMethods, Duration.ofMillis(25), Duration.ofSeconds(1), attemptTimeout, budget),
                breaker,
                healthCheck);
    }
}
