package dev.semel.core.route;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.caller.CallerVerifiers;
import dev.semel.core.caller.VisitorCookie;
import dev.semel.core.claim.ClaimLocation;
import dev.semel.core.claim.FormerLookup;
import dev.semel.core.former.RuleSet;
import dev.semel.core.guard.ClaimEndpoint;
import dev.semel.core.guard.ClaimsGuard;
import dev.semel.core.guard.IdempotencyGuard;
import dev.semel.core.guard.ShadowGuard;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Problem;
import dev.semel.core.http.ProblemResponse;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.key.RequestIdentifier;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.RouteTable;
import dev.semel.core.protocol.DetectedProtocol;
import dev.semel.core.protocol.ErrorFormat;
import dev.semel.core.protocol.Protocol;
import dev.semel.core.protocol.http.ErrorTemplate;
import dev.semel.core.protocol.http.HttpErrors;
import dev.semel.core.protocol.registry.Protocols;
import dev.semel.core.reconcile.OutcomeProbe;
import dev.semel.core.upstream.Forwarder;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The whole pipeline of one loop under one configuration. Its futures never fail. A reload makes a new one. */
public final class Router implements RequestHandler {
    private static final ErrorFormat HTTP_ERRORS = new HttpErrors();

    private record Route(RoutePolicy policy, RequestHandler pipeline, ErrorFormat errors) {}

    private final RouteTable<Route> routes = new RouteTable<>();
    private final BuiltInEndpoints own;
    private final @Nullable RequestHandler claims;
    private final RuleSet rules;

    /** The routes in double-click mode. Pages of their hosts set the visitor cookie. */
    private final List<RoutePolicy.Match> doubleClickRoutes = new ArrayList<>();

    /** The routes are in the order of matching. Only those that have an upstream are given a forwarder. */
    public Router(
            List<RoutePolicy> policies,
            Function<RoutePolicy, Forwarder> forwarders,
            Ledger ledger,
            CallerVerifiers verifiers,
            Map<String, OutcomeProbe> probesByRoute) {
        own = new BuiltInEndpoints(ledger);
        rules = RuleSet.of(policies);
        for (RoutePolicy route : policies) {
            OutcomeProbe probe = probesByRoute.get(route.name());
            RequestHandler handler = new ErrorHandler(
                    route.isForConsumers()
                            ? claimsGuard(route, ledger, verifiers, probe)
                            : proxy(forwarders.apply(route), ledger, verifiers, probe));
            routes.add(
                    route.match(),
                    new Route(
                            route,
                            route.cors() == null ? handler : new CorsHandler(route.cors(), handler),
                            errorFormat(route)));
        }
        List<RoutePolicy> forConsumers =
                policies.stream().filter(RoutePolicy::isForConsumers).toList();
        claims = forConsumers.isEmpty() ? null : new ErrorHandler(new ClaimEndpoint(forConsumers, ledger));
    }

    private RequestHandler claimsGuard(
            RoutePolicy route, Ledger ledger, CallerVerifiers verifiers, @Nullable OutcomeProbe probe) {
        IdempotencyPolicy policy = requireNonNull(route.idempotency());
        RequestIdentifier identifier =
                new RequestIdentifier(route, policy, verifiers, rules, RequestIdentifier.Keyless.PASSES);
        return new ClaimsGuard(route, identifier, ledger, probe);
    }

    private static ErrorFormat errorFormat(RoutePolicy route) {
        if (route.errors() != null) {
            return new ErrorTemplate(
                    route.errors().contentType(), route.errors().body());
        }
        IdempotencyPolicy policy = route.idempotency();
        return policy == null ? HTTP_ERRORS : errorFormat(policy.protocol().implementation());
    }

    private static ErrorFormat errorFormat(Protocol protocol) {
        ErrorFormat own = protocol.errors();
        return own == null ? HTTP_ERRORS : own;
    }

    private RequestHandler proxy(
            Forwarder forwarder, Ledger ledger, CallerVerifiers verifiers, @Nullable OutcomeProbe probe) {
        RoutePolicy route = forwarder.route();
        IdempotencyPolicy policy = route.idempotency();
        RequestHandler handler = forwarder;
        if (policy != null) {
            RequestIdentifier identifier = new RequestIdentifier(
                    route,
                    policy,
                    verifiers,
                    rules,
                    policy.observe() ? RequestIdentifier.Keyless.PASSES : FormerLookup.keyless(ledger));
            own.add(route, policy, identifier);
            if (policy.key().isDoubleClick() && policy.caller().readsCookies()) {
                doubleClickRoutes.add(route.match());
            }
            handler = policy.observe()
                    ? new ShadowGuard(policy, identifier, ledger, forwarder)
                    : new IdempotencyGuard(policy, identifier, ledger, forwarder, probe);
        }
        return handler;
    }

    @Override
    public CompletableFuture<Response> handle(Request request) {
        CanonicalPath path = request.path();
        if (!path.segments().isEmpty() && path.segments().get(0).equals(BuiltInEndpoints.ROOT)) {
            if (claims != null && request.target().startsWith(ClaimLocation.PREFIX)) {
                request.setRoute(BuiltInEndpoints.ROOT);
                return claims.handle(request);
            }
            return own.handle(request);
        }
        Route route = find(request, path);
        if (route == null) {
            return completedFuture(ProblemResponse.of(Outcome.NO_ROUTE));
        }
        request.setRoute(route.policy.name());
        CompletableFuture<Response> response = route.pipeline.handle(request);
        return offersVisitorCookie(request) ? response.thenApply(page -> VisitorCookie.offer(request, page)) : response;
    }

    private boolean offersVisitorCookie(Request request) {
        return !doubleClickRoutes.isEmpty()
                && request.method().equals(HttpMethod.GET)
                && doubleClickRoutes.stream().anyMatch(match -> match.takesHost(request.hostName()));
    }

    @Override
    public Response formatError(Request request, Response response) {
        Problem problem = response.problem();
        if (problem == null) {
            return response;
        }
        Protocol detected = Protocols.detect(DetectedProtocol::formatsErrorsFor, request.headers());
        if (detected != null) {
            return errorFormat(detected).format(request, problem, response);
        }
        // The listener may refuse a request before its target is known.
        Route route = request.target().startsWith("/") && !request.route().equals(BuiltInEndpoints.ROOT)
                ? find(request, request.path())
                : null;
        return (route == null ? HTTP_ERRORS : route.errors).format(request, problem, response);
    }

    /** A preflight belongs to the route of the request that it announces, if that route answers preflights. */
    private @Nullable Route find(Request request, CanonicalPath path) {
        String announced = CorsHandler.preflightMethod(request);
        Route asked = announced == null ? null : routes.find(request, announced, path, Router::guardsInPlaceOf);
        RoutePolicy.Cors cors = asked == null ? null : asked.policy.cors();
        return cors != null && CorsHandler.allows(cors, request)
                ? asked
                : routes.find(request, request.method().name(), path, Router::guardsInPlaceOf);
    }

    private static boolean guardsInPlaceOf(Route otherCase, Route matched) {
        IdempotencyPolicy policy = otherCase.policy.idempotency();
        IdempotencyPolicy present = matched.policy.idempotency();
        return policy != null
                && (!policy.observe() || present == null || present.observe())
                && otherCase.policy.upstream().equals(matched.policy.upstream());
    }
}
