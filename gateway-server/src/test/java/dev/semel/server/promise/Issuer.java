package dev.semel.server.promise;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.semel.server.testing.Backend;
import java.time.Instant;
import java.util.Date;
import java.util.UUID;

/** A login service: it signs tokens, and publishes its key on loopback. */
public final class Issuer {
    public static final String NAME = "https://login.example.com/";
    public static final String AUDIENCE = "payments";

    private final Backend server;
    private final ECKey key = newKey();

    public Issuer(Backend server) throws JOSEException {
        this.server = server;
        server.onRequest(call -> call.reply(200, new JWKSet(key).toString(), EndToEndFixture.JSON));
    }

    public String jwks() {
        return server.url() + "/jwks.json";
    }

    /** A header line with a new token each time. */
    String login(String subject) throws JOSEException {
        return sign(claims(subject));
    }

    public String sign(JWTClaimsSet.Builder claims) throws JOSEException {
        return sign(claims, key);
    }

    /** Signed by another key of the same id. */
    public String forge(String subject) throws JOSEException {
        return sign(claims(subject), newKey());
    }

    public static JWTClaimsSet.Builder claims(String subject) {
        return new JWTClaimsSet.Builder()
                .issuer(NAME)
                .audience(AUDIENCE)
                .subject(subject)
                .jwtID(UUID.randomUUID().toString())
                .expirationTime(Date.from(Instant.now().plusSeconds(600)));
    }

    private static String sign(JWTClaimsSet.Builder claims, ECKey key) throws JOSEException {
        SignedJWT token = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.ES256).keyID(key.getKeyID()).build(), claims.build());
        token.sign(new ECDSASigner(key));
        return "Authorization: Bearer " + token.serialize();
    }

    private static ECKey newKey() throws JOSEException {
        return new ECKeyGenerator(Curve.P_256).keyID("1").generate();
    }
}
