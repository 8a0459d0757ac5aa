package dev.semel.core.former;

import dev.semel.core.caller.CallerIdentifier;
import dev.semel.core.caller.TokenClaims;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Request;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.IdempotencyPolicy.Caller;
import dev.semel.core.policy.IdempotencyPolicy.Comparison;
import dev.semel.core.policy.IdempotencyPolicy.KeyScope;
import dev.semel.core.policy.IdempotencyPolicy.KeySource;
import dev.semel.core.policy.Verification;
import dev.semel.core.protocol.registry.Protocols.ProtocolName;
import dev.semel.core.select.Selector;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All of a route's settings that decide which record a request belongs to. It holds no secret.
 *
 * @param derivation set only in double-click mode
 * @param segments where each {@code path:} selector lies in the route's pattern
 */
public record Naming(
        KeySource key,
        String scope,
        Caller caller,
        @Nullable Derivation derivation,
        Map<String, Integer> segments) {
    private static final Selector AUTHORIZATION = Selector.parse("header:Authorization");

    /** The settings that decide which requests count as one in double-click mode. */
    public record Derivation(Comparison comparison, ProtocolName protocol) {
        List<Selector> selectors() {
            if (comparison instanceof Comparison.Only only) {
                return only.parts();
            }
            return comparison instanceof Comparison.Ignoring ignoring ? ignoring.parts() : List.of();
        }
    }

    public static Naming of(IdempotencyPolicy policy, PathPattern pattern) {
        Caller caller = policy.caller() instanceof Caller.Verified verified
                ? new Caller.Verified(verified.how().withoutSecrets(), verified.named(), verified.ignored())
                : policy.caller();
        return of(
                policy.key(),
                policy.scope(),
                caller,
                policy.key().isDoubleClick() ? new Derivation(policy.fingerprint(), policy.protocol()) : null,
                pattern);
    }

    static Naming of(KeySource key, String scope, Caller caller, @Nullable Derivation derivation, PathPattern pattern) {
        Map<String, Integer> segments = new TreeMap<>();
        Stream.of(
                        key.selectors(),
                        caller.selectors(),
                        derivation == null ? List.<Selector>of() : derivation.selectors())
                .flatMap(List::stream)
                .filter(part -> part.source() == Selector.Source.PATH)
                .forEach(part -> segments.put(part.name(), pattern.indexOf(part.name())));
        return new Naming(key, scope, caller, derivation, segments);
    }

    /** Whether a record's name is the same whatever the route's pattern. */
    public boolean ignoresPath() {
        return segments.isEmpty()
                && key instanceof KeySource.Selected selected
                && selected.scope() == KeyScope.EVERYWHERE;
    }

    public boolean isForConsumers() {
        return scope.startsWith(IdempotencyPolicy.CLAIMS_SCOPE);
    }

    /** Null unless credentials are checked. */
    public @Nullable Verification verification() {
        return caller instanceof Caller.Verified verified ? verified.how() : null;
    }

    /**
     * Whether two requests that were one caller's under these rules are surely one caller's under those too. A change may
     * have been made to close a leak, so in doubt they are not.
     */
    public boolean provesCallerOf(Naming other, Request request) {
        if (other.caller instanceof Caller.None) {
            return true;
        }
        if (key.isDoubleClick()) {
            // Such a caller may be no more than a visitor cookie.
            return other.key.isDoubleClick() && caller.equals(other.caller) && segments.equals(other.segments);
        }
        if (!other.caller.selectors().stream().allMatch(part -> tellsApart(part, other))) {
            return false;
        }
        if (other.caller instanceof Caller.Selected) {
            return true;
        }
        if (!other.caller.ignored().containsAll(caller.ignored())) {
            return false;
        }
        Verification theirs = other.verification();
        if (caller instanceof Caller.Auto) {
            // The same credentials have the same subject.
            return theirs == null || tellsApart(AUTHORIZATION, other);
        }
        if (verification() instanceof Verification.Claimed mine && theirs instanceof Verification.Claimed claimed) {
            String iss = TokenClaims.ofAuthorization(request.headers().get(HttpHeaderNames.AUTHORIZATION))
                    .get("iss");
            return mine.claims().containsAll(claimed.claims()) && mine.issuerOf(iss) != null;
        }
        return theirs != null && theirs.equals(verification());
    }

    private boolean tellsApart(Selector part, Naming other) {
        if (part.source() == Selector.Source.PATH
                && !Objects.equals(segments.get(part.name()), other.segments.get(part.name()))) {
            return false;
        }
        return caller.selectors().contains(part)
                || (caller instanceof Caller.Auto && CallerIdentifier.countsUnderAuto(part, key, caller));
    }
}
