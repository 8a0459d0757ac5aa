package dev.semel.core.identity;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.http.Bytes;
import dev.semel.core.http.Loop;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.policy.Idempotency;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.select.Plan;
import dev.semel.core.select.RequestParts;
import dev.semel.core.select.Selector;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out the identity of a route's requests. It reads a body into memory only if the request may be guarded. */
public final class Identifier {

    private static final Key NO_KEY = Key.unscoped("");

    private record Found(Key key, Fingerprint fingerprint) {}

    private final RoutePolicy route;
    private final Idempotency policy;
    private final Callers callers;
    private final Plan plan;
    private final List<String> methods;
    /** Null when the request is its own key. */
    private final @Nullable KeyReader keys;

    public Identifier(RoutePolicy route, Idempotency policy, JwtVerifiers verifiers) {
        this.route = route;
        this.policy = policy;
        methods = policy.guardedMethods();
        callers = Callers.of(policy, verifiers);
        keys = policy.key() instanceof Idempotency.Key.Selected selected ? new KeyReader(selected) : null;
        plan = new Plan(
                wanted(policy),
                policy.fingerprint() instanceof Idempotency.Comparison.Ignoring ignoring
                        ? ignoring.parts()
                        : List.of());
    }

    public static List<Selector> keySelectors(Idempotency policy) {
        return policy.key() instanceof Idempotency.Key.Selected selected
                ? selected.alternatives().stream().flatMap(List::stream).toList()
                : List.of();
    }

    private static List<Selector> wanted(Idempotency policy) {
        List<Selector> wanted = new ArrayList<>(keySelectors(policy));
        if (policy.caller() instanceof Idempotency.Caller.Selected selected) {
            wanted.addAll(selected.parts());
        }
        if (policy.fingerprint() instanceof Idempotency.Comparison.Only only) {
            wanted.addAll(only.parts());
        }
        if (policy.onUnknown() instanceof Idempotency.OnUnknown.Probe probe) {
            wanted.addAll(probe.path().selectors());
        }
        if (policy.lock() != null) {
            wanted.addAll(policy.lock().selectors());
        }
        return wanted;
    }

    /** Whether requests with this method are ever guarded here. */
    public boolean guards(HttpMethod method) {
        return methods.contains(method.name());
    }

    /** The identity, or null if the request is not guarded. A {@link Refusal} may be thrown, or fail the future. */
    public CompletableFuture<@Nullable Identity> identify(Request request) {
        RequestParts parts = parts(request);
        if (keys == null ? callers.isAnonymous(parts) : !keys.mayFindKey(parts)) {
            return keyless();
        }
        return request.gather(route.maxRequestBody())
                .thenCompose(body -> request.loop().compute(body.length(), () -> find(parts, body)))
                .thenCompose(found -> found.isEmpty() ? keyless() : withCaller(parts, found.get()));
    }

    /** Who sends a request that has no body. */
    public CompletableFuture<Bytes> caller(Request request) {
        return request.gather(0).thenCompose(empty -> callers.identify(parts(request)));
    }

    private RequestParts parts(Request request) {
        return new RequestParts(request, route.match().path(), plan);
    }

    private Optional<Found> find(RequestParts parts, Bytes body) {
        if (keys == null) {
            Fingerprint fingerprint = new Fingerprint(parts, policy.fingerprint(), NO_KEY);
            Bytes canonical = fingerprint.canonicalNow();
            return Optional.of(
                    new Found(new Key(List.of(ByteBufUtil.hexDump(canonical.buffer())), canonical), fingerprint));
        }
        Key key = keys.read(parts);
        if (key == null) {
            return Optional.empty();
        }
        if (body.length() > Loop.INLINE_BYTES) {
            // Parse now, off the loop, for the selectors that the caller, lock and probe will ask for on it.
            wanted(policy).forEach(parts::text);
        }
        return Optional.of(new Found(key, new Fingerprint(parts, policy.fingerprint(), key)));
    }

    private CompletableFuture<@Nullable Identity> withCaller(RequestParts parts, Found found) {
        parts.request().trace().key = found.key.text();
        boolean mayChange = keys != null && policy.caller() instanceof Idempotency.Caller.Auto;
        return callers.identify(parts)
                .thenApply(caller -> new Identity(parts, found.key, caller, mayChange, found.fingerprint));
    }

    private CompletableFuture<@Nullable Identity> keyless() {
        if (!policy.required()) {
            return completedFuture(null);
        }
        if (keys == null) {
            return failedFuture(new Refusal(Outcome.CALLER_INVALID));
        }
        String places = keySelectors(policy).stream().map(Selector::toString).collect(Collectors.joining(", "));
        return failedFuture(new Refusal(
                Outcome.KEY_MISSING,
                "This route needs an idempotency key in " + places + ". Send one, and keep it for every retry."));
    }
}
