package dev.semel.core.caller;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.Verification;
import dev.semel.core.select.RequestParts;
import dev.semel.core.select.Selector;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The callers of a route that checks credentials. Each is a subject within one tenant. It serves one loop. */
final class VerifiedCallers {
    private final List<Selector> named;
    private final HeaderClassifier classifier;
    private final CallerVerifiers.@Nullable TokenVerifier tokens;
    private final @Nullable BackendLookup lookup;

    /** The headers of the key. They differ for each request, so they are left out of a look-up's cache key. */
    private final Set<String> withheld;

    /** Set where one id may stand for different people at different services, and no fingerprint tells those apart. */
    private final @Nullable String upstream;

    VerifiedCallers(
            RoutePolicy route,
            IdempotencyPolicy policy,
            IdempotencyPolicy.Caller.Verified caller,
            CallerVerifiers verifiers) {
        named = caller.named();
        classifier = new HeaderClassifier(policy.key(), caller);
        lookup = caller.how() instanceof Verification.Lookup settings ? verifiers.lookup(route, settings) : null;
        if (caller.how() instanceof Verification.Jwt jwt) {
            tokens = verifiers.jwt(jwt);
        } else if (caller.how() instanceof Verification.Claimed claimed) {
            tokens = token -> claimedSubject(claimed, TokenClaims.ofToken(token));
        } else {
            tokens =
                    caller.how() instanceof Verification.Introspect settings ? verifiers.introspection(settings) : null;
        }
        withheld = policy.key().selectors().stream()
                .filter(part -> part.source() == Selector.Source.HEADER && !named.contains(part))
                .map(Selector::name)
                .collect(Collectors.toSet());
        boolean idsAreLocal = lookup != null
                || (caller.how() instanceof Verification.Jwt jwt
                        && jwt.issuers().isEmpty());
        upstream = idsAreLocal && policy.fingerprint() instanceof IdempotencyPolicy.Comparison.Off
                ? route.upstream()
                : null;
    }

    boolean lacksCredentials(Request request) {
        return lookup == null
                ? !request.headers().contains(HttpHeaderNames.AUTHORIZATION)
                : classifier.classify(request).identity().isEmpty();
    }

    CompletableFuture<CallerIdentity> identify(RequestParts parts) {
        Request request = parts.request();
        HeaderClassifier.Classified headers = classifier.classify(request);
        CompletableFuture<Subject> subject = lookup == null
                ? subjectOfToken(request)
                : lookup.subjectOf(request, credentials(parts, headers), withheld);
        if (!subject.isDone()) {
            subject = request.waiting(request.loop().resumeAfter(subject));
        }
        return subject.thenApply(found -> caller(parts, headers, found));
    }

    private CompletableFuture<Subject> subjectOfToken(Request request) {
        List<String> lines = request.headers().getAll(HttpHeaderNames.AUTHORIZATION);
        String token = lines.size() == 1 ? TokenClaims.tokenIn(lines.get(0)) : null;
        return token == null || token.isEmpty()
                ? failedFuture(new Refusal(Outcome.CALLER_INVALID))
                : requireNonNull(tokens).subjectOf(token);
    }

    /** A token of another issuer may be the same person's, after a move to that issuer. */
    private static CompletableFuture<Subject> claimedSubject(Verification.Claimed settings, TokenClaims claims) {
        List<String> values = claims.all(settings.claims());
        if (values == null) {
            return failedFuture(new Refusal(Outcome.CALLER_INVALID));
        }
        String issuer = settings.issuerOf(claims.get("iss"));
        return completedFuture(Subject.ofJwt(issuer == null ? settings.issuers().get(0) : issuer, values, claims));
    }

    private Bytes credentials(RequestParts parts, HeaderClassifier.Classified headers) {
        Hasher hasher = new Hasher();
        for (Selector part : named) {
            hasher.add(parts.value(part));
        }
        for (CallerPart part : headers.identity()) {
            part.addTo(hasher);
        }
        for (CallerPart part : headers.unclassified()) {
            part.addTo(hasher);
        }
        if (headers.identity().isEmpty()) {
            // A backend that names a caller without any credentials goes by the address.
            hasher.add(parts.request().client().address());
        }
        return Bytes.of(hasher.digest());
    }

    private CallerIdentity caller(RequestParts parts, HeaderClassifier.Classified headers, Subject found) {
        List<CallerPart> tenantParts = CallerPart.tenantsIn(headers.identity());
        Subject subject = found;
        if (!tenantParts.isEmpty() || !named.isEmpty()) {
            Hasher tenant = new Hasher().add(found.tenant());
            named.forEach(part -> tenant.add(parts.value(part)));
            tenantParts.forEach(part -> part.addTo(tenant));
            subject = new Subject(found.id(), Bytes.of(tenant.digest()), found.name());
        }
        List<CallerPart> service = upstream == null
                ? List.of()
                : List.of(CallerPart.ofHeader("host", parts.request().hostName() + " " + upstream));
        return CallerIdentity.verified(subject, tenantParts, service);
    }
}
