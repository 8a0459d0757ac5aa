package dev.semel.core.key;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.async.Futures;
import dev.semel.core.async.Loop;
import dev.semel.core.caller.CallerIdentifier;
import dev.semel.core.caller.CallerIdentity;
import dev.semel.core.caller.CallerVerifiers;
import dev.semel.core.codec.Bytes;
import dev.semel.core.fingerprint.Fingerprint;
import dev.semel.core.former.RuleSet;
import dev.semel.core.http.BodyWork;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.protocol.Protocol;
import dev.semel.core.protocol.registry.Protocols;
import dev.semel.core.select.RequestParts;
import dev.semel.core.select.Selector;
import dev.semel.core.select.SelectorPlan;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out the identity of a route's requests. It reads a body into memory only if the request may be guarded. */
public final class RequestIdentifier {

    private static final Set<HttpMethod> WRITES =
            Set.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH, HttpMethod.DELETE);

    /** What a request's body shows about it. */
    sealed interface Parsed permits KeyFinder.Keyed, Unguarded {}

    enum Unguarded implements Parsed {
        /** The route's {@code when} or its protocol leaves it out, so it needs no key. */
        EXEMPT,
        KEYLESS
    }

    /** Decides about a request that has no key under its route's rules, but may have one under former rules. */
    public interface Keyless {
        Keyless PASSES = (route, request) -> completedFuture(null);

        /** The identity by which to guard it, or null. */
        CompletableFuture<@Nullable RequestIdentity> identify(RequestIdentifier route, Request request);
    }

    private final RoutePolicy route;
    private final PathPattern pattern;
    private final Bytes rulesId;
    private final FormerIdentifiers former;
    private final Keyless keyless;
    private final IdempotencyPolicy policy;
    private final CallerIdentifier callers;
    private final List<Selector> wanted;

    private final CallFilter filter;
    private final SelectorPlan plan;
    private final Format1Identifier format1;

    private final List<String> methods;

    private final KeyFinder keys;

    /** For a route that is the only one, and has always had its rules. */
    public RequestIdentifier(RoutePolicy route, IdempotencyPolicy policy, CallerVerifiers verifiers) {
        this(route, policy, verifiers, RuleSet.of(List.of(route)), Keyless.PASSES);
    }

    /** The {@code rules} are those of the route's configuration. */
    public RequestIdentifier(
            RoutePolicy route, IdempotencyPolicy policy, CallerVerifiers verifiers, RuleSet rules, Keyless keyless) {
        this(
                route,
                route.match().path(),
                policy,
                verifiers,
                rules.id(),
                new FormerIdentifiers(route, policy, verifiers, rules),
                keyless);
    }

    RequestIdentifier(
            RoutePolicy route,
            PathPattern pattern,
            IdempotencyPolicy policy,
            CallerVerifiers verifiers,
            Bytes rulesId,
            FormerIdentifiers former,
            Keyless keyless) {
        this.route = route;
        this.pattern = pattern;
        this.rulesId = rulesId;
        this.former = former;
        this.keyless = keyless;
        this.policy = policy;
        methods = policy.guardedMethods();
        callers = new CallerIdentifier(route, policy, verifiers);
        keys = KeyFinder.of(policy, callers);
        format1 = new Format1Identifier(policy, callers);
        wanted = policy.selectors();

        filter = new CallFilter(policy);

        plan = new SelectorPlan(
                wanted,
                Stream.concat(
                                policy.fingerprint().ignored().stream(),
                                policy.protocol().implementation().ignoredParts().stream())
                        .toList(),
                keys.jsonHash());
    }

    /** The id of the rules by which this identifier names records. */
    public Bytes rulesId() {
        return rulesId;
    }

    /** False if this identifies requests by former rules. */
    boolean hasCurrentRules() {
        return rulesId.equals(former.rules().id());
    }

    public FormerIdentifiers former() {
        return former;
    }

    public IdempotencyPolicy policy() {
        return policy;
    }

    /** Whether requests with this method are ever guarded here. */
    public boolean guards(HttpMethod method) {
        return methods.contains(method.name());
    }

    /** The identity, or null if the request is not guarded. A {@link Refusal} may be thrown, or fail the future. */
    public CompletableFuture<@Nullable RequestIdentity> identify(Request request) {
        RequestParts parts = parts(request);
        if (!filter.mayMatch(parts)) {
            return completedFuture(null);
        }
        if (!keys.mayFindKey(parts) && !(policy.required() && filter.readsBody())) {
            return keyless(request);
        }
        Protocol protocol = Protocols.ofRequest(policy.protocol(), request.headers());
        CompletableFuture<Parsed> parsing = Futures.then(
                protocol.readBody(parts, route.maxRequestBody()),
                body -> BodyWork.compute(request, parts.document().bytes().length(), () -> parse(parts, protocol)));
        return Futures.then(parsing, parsed -> {
            if (!(parsed instanceof KeyFinder.Keyed keyed)) {
                return parsed == Unguarded.EXEMPT ? completedFuture(null) : keyless(request);
            }
            return protocol == Protocol.HTTP
                    ? keys.identify(keyed, this)
                    : protocol.readRest(parts, route.maxRequestBody()).thenCompose(read -> keys.identify(keyed, this));
        });
    }

    /**
     * The person who sends a request that is not guarded, but may undo one that was. It is null unless the route is in
     * double-click mode and the head shows one.
     */
    public CompletableFuture<@Nullable CallerIdentity> identifyWriter(Request request) {
        if (!policy.key().isDoubleClick() || !WRITES.contains(request.method()) || callers.readsBody()) {
            return completedFuture(null);
        }
        RequestParts parts = parts(request);
        return callers.lacksPerson(parts) ? completedFuture(null) : callers.identifyPerson(parts);
    }

    /** The identity that former rules give a request which this route does not guard, if they still must guard it. */
    public CompletableFuture<@Nullable RequestIdentity> identifyKeyless(Request request) {
        return WRITES.contains(request.method()) ? keyless.identify(this, request) : completedFuture(null);
    }

    /** Fails with a {@link Refusal} if this route would not accept the caller of a request that other rules identified. */
    public CompletableFuture<?> checkCaller(RequestIdentity other) {
        return callers.identify(partsOf(other), () -> false);
    }

    /** Identifies a request whose body other rules have read. It is null if it has no key under these. */
    CompletableFuture<@Nullable RequestIdentity> identifyAgain(RequestIdentity other) {
        RequestParts parts = partsOf(other);
        // In double-click mode a missing person may be refused, which tells FormerIdentifiers to look further.
        if (!policy.key().isDoubleClick() && !keys.mayFindKey(parts)) {
            return completedFuture(null);
        }
        Protocol protocol =
                Protocols.ofRequest(policy.protocol(), parts.request().headers());
        return BodyWork.compute(parts.request(), parts.document().bytes().length(), () -> parse(parts, protocol))
                .thenCompose(parsed ->
                        parsed instanceof KeyFinder.Keyed keyed ? keys.identify(keyed, this) : completedFuture(null));
    }

    private RequestParts partsOf(RequestIdentity other) {
        RequestParts parts = parts(other.request());
        parts.useBody(other.parts().document().bytes());
        return parts;
    }

    /** The identity of a request that has no body, and asks about this key. */
    public CompletableFuture<RequestIdentity> identifyQuery(Request request, String keyText) {
        IdempotencyKey key = new IdempotencyKey(List.of(keyText), KeyReader.namedScope(policy.scope()));
        return identifyBodiless(request, key, parts -> new Fingerprint(parts, policy.fingerprint(), key));
    }

    /** The identity of a request that has no body, and asks for the response to the one with this key and fingerprint. */
    public CompletableFuture<RequestIdentity> identifyPoll(Request request, IdempotencyKey key, Bytes fingerprint) {
        return identifyBodiless(
                request, key, parts -> Fingerprint.ofEarlier(parts, policy.fingerprint(), key, fingerprint));
    }

    private CompletableFuture<RequestIdentity> identifyBodiless(
            Request request, IdempotencyKey key, Function<RequestParts, Fingerprint> fingerprint) {
        RequestParts parts = parts(request);
        return parts.readBody(0)
                .thenCompose(empty -> callers.identify(parts, () -> key.isUnguessable(policy)))
                .thenApply(caller ->
                        new RequestIdentity(parts, Protocol.HTTP, key, caller, fingerprint.apply(parts), this));
    }

    Format1Identifier format1() {
        return format1;
    }

    private RequestParts parts(Request request) {
        return new RequestParts(request, pattern, plan);
    }

    private Parsed parse(RequestParts parts, Protocol protocol) {
        List<RequestParts> batch = protocol.batch(parts);
        if (batch == null && !filter.matches(parts)) {
            return Unguarded.EXEMPT;
        }
        IdempotencyKey key = keys.read(parts);
        if (key == null && batch == null && !policy.required()) {
            return Unguarded.KEYLESS; // It passes whatever it is, so its protocol need not parse it.
        }
        Protocol.Call call = batch == null ? protocol.parse(parts) : filter.combine(batch, protocol);
        if (!call.mayMutate()) {
            return Unguarded.EXEMPT;
        }
        if (key == null) {
            return Unguarded.KEYLESS;
        }
        if (parts.document().bytes().length() > Loop.INLINE_BYTES) {
            // Parse now, off the loop, for the selectors that will be asked for on it.
            wanted.forEach(parts::text);
        }
        Fingerprint fingerprint = new Fingerprint(parts, policy.fingerprint(), key, call.canonical());
        keys.prepare(fingerprint);
        return new KeyFinder.Keyed(parts, protocol, key, fingerprint);
    }

    CompletableFuture<@Nullable RequestIdentity> keyless(Request request) {
        return policy.required() ? failedFuture(keys.missingKey()) : identifyKeyless(request);
    }
}
