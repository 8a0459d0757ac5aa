package dev.semel.server.jwt;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.BadJWTException;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import dev.semel.core.caller.ReasonLog;
import dev.semel.core.caller.Subject;
import dev.semel.core.caller.TokenClaims;
import dev.semel.core.codec.Bytes;
import dev.semel.core.http.Refusal;
import dev.semel.core.policy.Verification;
import dev.semel.server.jwt.keys.Signatures;
import java.io.IOException;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks a token's signature and claims, and blocks while the issuer's keys are fetched. The log says why a token was
 * refused, and never quotes it. The {@code typ} header is not checked, because issuers label access tokens in many ways.
 */
final class TokenValidator implements CachingVerifier.Check {
    private static final Logger LOG = LoggerFactory.getLogger(TokenValidator.class);
    private static final int FETCH_TIMEOUT_MILLIS = 2000;
    private static final long KEYS_CACHED_MILLIS = TimeUnit.MINUTES.toMillis(5);
    private static final long MIN_FETCH_INTERVAL_MILLIS = 1000;
    private static final int CLOCK_SKEW_SECONDS = 5;

    private final Verification.Jwt settings;
    /** Null if tokens are signed with a secret. */
    private final @Nullable JWKSource<SecurityContext> keySource;

    private final DefaultJWTClaimsVerifier<SecurityContext> validity = new DefaultJWTClaimsVerifier<>(null, Set.of());
    private final ReasonLog reasons = new ReasonLog(LOG);

    /** Tells a key that is missing because the last fetch failed from one that the issuer does not have. */
    private volatile boolean keysUnreachable;

    TokenValidator(Verification.Jwt settings) throws IOException {
        this.settings = settings;
        validity.setMaxClockSkew(CLOCK_SKEW_SECONDS);
        keySource = settings.jwks() == null
                ? null
                : JWKSourceBuilder.<SecurityContext>create(settings.jwks().toURL(), retriever(settings))
                        .cache(KEYS_CACHED_MILLIS, 2L * FETCH_TIMEOUT_MILLIS)
                        .refreshAheadCache(false)
                        .rateLimited(MIN_FETCH_INTERVAL_MILLIS)
                        .outageTolerant(true)
                        .build();
    }

    static DefaultResourceRetriever retriever(Verification.Jwt settings) throws IOException {
        return new DefaultResourceRetriever(
                FETCH_TIMEOUT_MILLIS, FETCH_TIMEOUT_MILLIS, 1 << 20, true, TokenVerifiers.trusting(settings.ca()));
    }

    /** Throws a {@link Refusal} if the token is not valid, or cannot be checked. */
    @Override
    public ValidToken validate(String token) {
        SignedJWT jwt;
        JWTClaimsSet claims;
        try {
            jwt = SignedJWT.parse(token);
            claims = jwt.getJWTClaimsSet();
        } catch (ParseException | RuntimeException malformed) {
            throw refuse("it is not a signed JWT");
        }
        if (keySource != null) {
            checkSignature(jwt, keySource);
        } else if (!Signatures.verify(jwt, requireNonNull(settings.secret()))) {
            throw refuse("it is not signed with the configured secret, by HS256, HS384 or HS512");
        }
        return checkClaims(claims, TokenClaims.ofJson(Bytes.of(jwt.getPayload().toBytes())));
    }

    private void checkSignature(SignedJWT jwt, JWKSource<SecurityContext> source) {
        if (!Signatures.supports(jwt.getHeader().getAlgorithm())) {
            throw refuse("its algorithm is not RSA, ECDSA or EdDSA; for HS256, give secret in place of jwks");
        }
        List<JWK> keys = keysFor(jwt.getHeader(), source);
        if (keys.isEmpty()) {
            throw refuse("jwks has no key with its kid and algorithm");
        }
        if (keys.stream().noneMatch(key -> Signatures.verify(jwt, key))) {
            throw refuse("its signature is wrong");
        }
    }

    private List<JWK> keysFor(JWSHeader header, JWKSource<SecurityContext> source) {
        try {
            List<JWK> keys = source.get(new JWKSelector(JWKMatcher.forJWSHeader(header)), null);
            if (!keys.isEmpty()) {
                keysUnreachable = false;
            }
            return keys;
        } catch (RateLimitReachedException notFetched) {
            if (!keysUnreachable) {
                return List.of();
            }
        } catch (KeySourceException unreachable) {
            LOG.warn("The signing keys could not be fetched: {}", unreachable.getMessage());
            keysUnreachable = true;
        }
        throw TokenVerifiers.unchecked();
    }

    private ValidToken checkClaims(JWTClaimsSet claims, TokenClaims plain) {
        String issuer = settings.issuerOf(requireNonNullElse(claims.getIssuer(), ""));
        if (issuer == null) {
            throw refuse("its iss claim is not the configured issuer");
        }
        Object audience = claims.getClaim(settings.audienceClaim());
        if (audience == null && !settings.audiences().isEmpty()) {
            throw refuse("it has no " + settings.audienceClaim() + " claim; audienceClaim names the claim to check");
        }
        if (audience != null
                && !settings.audiences().isEmpty()
                && Collections.disjoint(
                        audience instanceof List<?> list ? list : List.of(audience), settings.audiences())) {
            throw refuse("its " + settings.audienceClaim() + " claim is not the configured audience");
        }
        if (claims.getExpirationTime() == null) {
            throw refuse("it has no exp claim");
        }
        long expiresAt = claims.getExpirationTime().toInstant().toEpochMilli();
        try {
            validity.verify(claims, null);
        } catch (BadJWTException outOfDate) {
            throw refuse(expiresAt <= System.currentTimeMillis() ? "it has expired" : "it is not valid yet");
        }
        List<String> values = new ArrayList<>();
        for (String name : settings.claims()) {
            String value = Objects.toString(claims.getClaim(name), "");
            if (value.isEmpty()) {
                throw refuse("it has no " + name + " claim to name its caller");
            }
            values.add(value);
        }
        return new ValidToken(Subject.ofJwt(issuer, values, plain), expiresAt);
    }

    private Refusal refuse(String reason) {
        String issuers =
                settings.issuers().isEmpty() ? "any issuer" : "the issuer " + String.join(" or ", settings.issuers());
        reasons.info("A bearer token for " + issuers + " was refused: " + reason, System.nanoTime());
        return TokenVerifiers.invalid();
    }
}
