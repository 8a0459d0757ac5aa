package dev.semel.core.key;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.caller.CallerVerifiers;
import dev.semel.core.codec.Bytes;
import dev.semel.core.former.FormerRules;
import dev.semel.core.former.Naming;
import dev.semel.core.former.RuleSet;
import dev.semel.core.former.RuleUse;
import dev.semel.core.http.BodyStream;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.key.FormerIdentity.Certainty;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.IdempotencyPolicy.Caller;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.Verification;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Identifies one route's requests by the other rules that may have named their keys. It serves one loop. */
public final class FormerIdentifiers {
    private static final int MAX_CACHED = 256;

    /** A way to identify a request, and the sets of rules that have it. */
    private static final class Way {
        final RuleSet.Rule rule;
        final Naming naming;
        final Set<Bytes> ids = new HashSet<>();
        /** The set that was used last. */
        RuleUse latest;

        Way(RuleSet.Rule rule, Naming naming, RuleUse use) {
            this.rule = rule;
            this.naming = naming;
            latest = use;
        }
    }

    private record CacheKey(RuleSet.Rule rule, Bytes rulesId, boolean knowsCaller) {}

    private final RoutePolicy route;
    private final IdempotencyPolicy policy;
    private final CallerVerifiers verifiers;
    private final RuleSet rules;
    private final Naming own;
    private final Map<CacheKey, RequestIdentifier> identifiers = new HashMap<>();

    /** The {@code rules} are those of the route's configuration. */
    public FormerIdentifiers(RoutePolicy route, IdempotencyPolicy policy, CallerVerifiers verifiers, RuleSet rules) {
        this.route = route;
        this.policy = policy;
        this.verifiers = verifiers;
        this.rules = rules;
        own = Naming.of(policy, route.match().path());
    }

    public RuleSet rules() {
        return rules;
    }

    /** The identities that a guarded request has under other rules, except those that name the same record as its own. */
    public CompletableFuture<List<FormerIdentity>> ofKeyed(
            RequestIdentity identity, FormerRules.View view, long nowMillis) {
        List<Way> ways = ways(identity.request(), identity.parts().path(), view, nowMillis);
        ways.removeIf(way -> way.ids.contains(identity.identifier().rulesId()));
        return identify(ways, identity.request(), nowMillis, other -> other.identifyAgain(identity))
                .thenApply(all -> all.stream()
                        .filter(former ->
                                !former.identity().provesCaller() || !hasSameNames(former.identity(), identity))
                        .toList());
    }

    /** The identities of a request that has no key under the route's own rules. This may read its body. */
    public CompletableFuture<List<FormerIdentity>> ofKeyless(Request request, FormerRules.View view, long nowMillis) {
        List<Way> ways = ways(request, request.path(), view, nowMillis);
        return identify(ways, request, nowMillis, other -> other.identify(request));
    }

    private List<Way> ways(Request request, CanonicalPath path, FormerRules.View view, long nowMillis) {
        List<Way> ways = new ArrayList<>(0);
        for (FormerRules.Known set : view.sets()) {
            if (set.use().id().equals(rules.id())) {
                continue;
            }
            for (RuleSet.Rule rule : set.rules().rulesFor(request, path)) {
                Naming naming = rule.naming();
                // Consumers and proxied requests never share a key, whatever a route was before.
                if (naming != null
                        && naming.isForConsumers() == own.isForConsumers()
                        && set.use().mayHaveRecords(rule.ttl().toMillis(), nowMillis)
                        && !namesAlike(rule, own, route.match(), path)) {
                    Way way = ways.stream()
                            .filter(other -> namesAlike(rule, other.naming, other.rule.match(), path))
                            .findFirst()
                            .orElse(null);
                    if (way == null) {
                        way = new Way(rule, naming, set.use());
                        ways.add(way);
                    }
                    way.ids.add(set.use().id());
                    way.latest = way.latest.merge(set.use());
                }
            }
        }
        return ways;
    }

    /** A key that holds for one path is named by the letter case of its route's pattern. */
    private static boolean namesAlike(RuleSet.Rule rule, Naming naming, RoutePolicy.Match match, CanonicalPath path) {
        return naming.equals(rule.naming())
                && (naming.ignoresPath()
                        || rule.match().path().respell(path).equals(match.path().respell(path)));
    }

    private static boolean hasSameNames(RequestIdentity one, RequestIdentity other) {
        return one.key().equals(other.key()) && one.caller().equals(other.caller());
    }

    /** One after another, since each may be the one that reads the body. */
    private CompletableFuture<List<FormerIdentity>> identify(
            List<Way> ways,
            Request request,
            long nowMillis,
            Function<RequestIdentifier, CompletableFuture<@Nullable RequestIdentity>> how) {
        List<FormerIdentity> found = new ArrayList<>(ways.size());
        CompletableFuture<Void> done = completedFuture(null);
        for (Way way : ways) {
            if (!way.naming.key().isDoubleClick() || request.method().equals(HttpMethod.POST)) {
                done = done.thenCompose(before -> identify(way, certainty(way.naming), request, nowMillis, how))
                        .thenAccept(former -> former.ifPresent(found::add));
            }
        }
        return done.thenApply(all -> found);
    }

    private CompletableFuture<Optional<FormerIdentity>> identify(
            Way way,
            Certainty certainty,
            Request request,
            long nowMillis,
            Function<RequestIdentifier, CompletableFuture<@Nullable RequestIdentity>> how) {
        return completedFuture(identifier(way, certainty))
                .thenCompose(how)
                .thenApply(identity -> Optional.ofNullable(identity)
                        .map(keyed -> new FormerIdentity(
                                keyed.withProvesCaller(
                                        certainty != Certainty.UNKNOWN && way.naming.provesCallerOf(own, request)),
                                way.ids,
                                way.latest.usedUntil() > nowMillis,
                                certainty)))
                .exceptionallyCompose(failure -> {
                    boolean canGoOn = !(request.body() instanceof BodyStream stream) || stream.isUntouched();
                    if (!canGoOn
                            || !(Failures.cause(failure) instanceof Refusal refusal)
                            || refusal.outcome() == Outcome.UPSTREAM_UNREACHABLE
                            || refusal.outcome() == Outcome.OVERLOADED) {
                        return failedFuture(failure);
                    }
                    // A retry may lack the credentials that those rules asked for, and still have a record under them.
                    // A request that they refuse for any other reason has none.
                    return refusal.outcome() == Outcome.CALLER_INVALID && certainty != Certainty.UNKNOWN
                            ? identify(way, Certainty.UNKNOWN, request, nowMillis, how)
                            : completedFuture(Optional.empty());
                });
    }

    private Certainty certainty(Naming naming) {
        Verification how = naming.verification();
        if (how == null || how.equals(own.verification())) {
            return Certainty.EXACT;
        }
        return how instanceof Verification.Claimed ? Certainty.CLAIMED : Certainty.UNKNOWN;
    }

    private RequestIdentifier identifier(Way way, Certainty certainty) {
        if (identifiers.size() == MAX_CACHED) {
            identifiers.clear();
        }
        return identifiers.computeIfAbsent(
                new CacheKey(way.rule, way.latest.id(), certainty != Certainty.UNKNOWN), key -> {
                    Naming naming = way.naming;
                    Naming.Derivation derivation = naming.derivation();
                    IdempotencyPolicy former = policy.withNaming(
                            naming.key(),
                            naming.scope(),
                            caller(naming, certainty),
                            derivation == null ? policy.fingerprint() : derivation.comparison(),
                            derivation == null ? policy.protocol() : derivation.protocol());
                    return new RequestIdentifier(
                            route,
                            way.rule.match().path(),
                            former,
                            verifiers,
                            key.rulesId,
                            this,
                            RequestIdentifier.Keyless.PASSES);
                });
    }

    private Caller caller(Naming naming, Certainty certainty) {
        if (certainty == Certainty.UNKNOWN) {
            return new Caller.None();
        }
        return certainty == Certainty.EXACT
                        && naming.caller() instanceof Caller.Verified former
                        && policy.caller() instanceof Caller.Verified present
                ? new Caller.Verified(present.how(), former.named(), former.ignored())
                : naming.caller();
    }
}
