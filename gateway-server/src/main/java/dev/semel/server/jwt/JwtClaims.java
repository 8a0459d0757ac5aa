package dev.semel.server.jwt;

import com.nimbusds.jwt.SignedJWT;
import java.text.ParseException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The claims of a token that has been verified. Nothing here checks it again. */
public final class JwtClaims {
    private final Map<String, Object> claims;

    public JwtClaims(String verifiedToken) {
        try {
            claims = SignedJWT.parse(verifiedToken).getJWTClaimsSet().getClaims();
        } catch (ParseException unverified) {
            throw new IllegalArgumentException("The token was not verified", unverified);
        }
    }

    /** A claim's value, or the members of its list. Dots lead into objects, unless a claim has that very name. */
    public List<String> values(String name) {
        Object value = claims.get(name);
        if (value == null) {
            value = claims;
            for (String step : name.split("\\.", -1)) {
                value = value instanceof Map<?, ?> object ? object.get(step) : null;
            }
        }
        Stream<?> members = value instanceof List<?> list ? list.stream() : Stream.ofNullable(value);
        return members.filter(Objects::nonNull).map(Object::toString).toList();
    }
}
