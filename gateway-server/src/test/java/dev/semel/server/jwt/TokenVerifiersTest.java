package dev.semel.server.jwt;

import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jose.util.Base64URL;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import dev.semel.core.caller.Subject;
import dev.semel.core.caller.TokenClaims;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.policy.Verification;
import dev.semel.server.telemetry.JsonLogging;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenVerifiersTest {
    private final TokenVerifiers verifiers = new TokenVerifiers();
    private String audienceClaim = "aud";
    private List<String> issuers = List.of("login");
    private List<String> audiences = List.of("orders");
    private String secret;
    private ECKey key;
    private Path keys;
    private URI jwks;

    @BeforeEach
    void publishAKey(@TempDir Path folder) throws Exception {
        keys = folder.resolve("jwks.json");
        jwks = keys.toUri();
        key = publish("first");
    }

    @Test
    void aRefreshedTokenIsTheSameCallerAndAnotherSubjectIsNot() throws Exception {
        Object alice = caller(sign(claims(), key));
        assertThat(alice).isInstanceOf(String.class).isEqualTo(caller(sign(claims().jwtID("refreshed"), key)));
        assertThat(caller(sign(claims().subject("bob"), key)))
                .isInstanceOf(String.class)
                .isNotEqualTo(alice);
    }

    @Test
    void forgedTokensAreRefused() throws Exception {
        String[] genuine = sign(claims(), key).split("\\.", -1);
        String[] bobs = sign(claims().subject("bob"), key).split("\\.", -1);
        assertThat(List.of(
                        sign(
                                claims(),
                                new ECKeyGenerator(Curve.P_256).keyID("first").generate()),
                        genuine[0] + "." + bobs[1] + "." + genuine[2],
                        genuine[0] + "." + genuine[1] + "." + "A".repeat(86),
                        new PlainJWT(claims().build()).serialize(),
                        sign(
                                claims(),
                                JWSAlgorithm.HS256,
                                "first",
                                new MACSigner(key.toPublicKey().getEncoded())),
                        "a.b.c",
                        "x"))
                .map(this::caller)
                .containsOnly(Outcome.CALLER_INVALID);
    }

    @Test
    void expiredForeignAndNamelessTokensAreRefused() throws Exception {
        for (JWTClaimsSet.Builder claims : List.of(
                claims().expirationTime(in(-60)),
                claims().expirationTime(null),
                claims().notBeforeTime(in(600)),
                claims().issuer("other"),
                claims().audience("other"),
                claims().subject(null),
                claims().subject(""))) {
            assertThat(caller(sign(claims, key))).as("%s", claims.build()).isEqualTo(Outcome.CALLER_INVALID);
        }
    }

    @ParameterizedTest
    @CsvSource({"Ed25519, EdDSA, 32", "Ed25519, Ed25519, 32", "Ed448, EdDSA, 57"})
    void edwardsCurvesAreAccepted(String curve, String algorithm, int keyBytes) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(curve);
        KeyPair pair = generator.generateKeyPair();
        byte[] encoded = pair.getPublic().getEncoded();
        Base64URL x = Base64URL.encode(Arrays.copyOfRange(encoded, encoded.length - keyBytes, encoded.length));
        Files.writeString(keys, new JWKSet(new OctetKeyPair.Builder(Curve.parse(curve), x).build()).toString());
        JWSHeader.Builder header = new JWSHeader.Builder(JWSAlgorithm.parse(algorithm));

        assertThat(caller(signEdDsa(header.build(), pair))).isEqualTo("alice");
        assertThat(caller(signEdDsa(header.build(), generator.generateKeyPair())))
                .isEqualTo(Outcome.CALLER_INVALID);
        assertThat(caller(signEdDsa(
                        header.criticalParams(Set.of("x")).customParam("x", 1).build(), pair)))
                .isEqualTo(Outcome.CALLER_INVALID);
    }

    @Test
    void rsaIsAccepted() throws Exception {
        RSAKey rsa = new RSAKeyGenerator(2048).keyID("rsa").generate();
        Files.writeString(keys, new JWKSet(rsa).toString());
        for (JWSAlgorithm algorithm : List.of(JWSAlgorithm.RS256, JWSAlgorithm.PS256)) {
            assertThat(caller(sign(claims(), algorithm, "rsa", new RSASSASigner(rsa))))
                    .isEqualTo("alice");
        }
    }

    @Test
    void aTokenWithoutAudNeedsTheRouteToNameAnotherClaim() throws Exception {
        String cognito = sign(claims().audience(List.of()).claim("client_id", "orders"), key);
        assertThat(caller(cognito)).isEqualTo(Outcome.CALLER_INVALID);
        assertThat(caller(sign(claims().audience(List.of("other", "orders")), key)))
                .isEqualTo("alice");

        audienceClaim = "client_id";

        assertThat(caller(cognito)).isEqualTo("alice");
        assertThat(List.of(sign(claims(), key), sign(claims().claim("client_id", "other"), key)))
                .map(this::caller)
                .containsOnly(Outcome.CALLER_INVALID);
    }

    @Test
    void theLogGivesEachReasonOnceAndNeverTheToken() throws Exception {
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        JsonLogging.redirect(log);
        String expired = sign(claims().expirationTime(in(-60)), key);
        List.of(expired, expired, sign(claims().audience("other"), key), "secret")
                .forEach(this::caller);
        JsonLogging.redirect(OutputStream.nullOutputStream());

        assertThat(log.toString(StandardCharsets.UTF_8).lines().filter(line -> line.contains("TokenValidator")))
                .map(line -> line.replaceFirst(".*\"level\":\"info\".* was refused: (.*)\"}", "$1"))
                .containsExactly(
                        "it has expired", "its aud claim is not the configured audience", "it is not a signed JWT");
    }

    @Test
    void aNewSigningKeyIsFetchedAndKeepsTheCaller() throws Exception {
        Object before = caller(sign(claims(), key));
        assertThat(caller(sign(claims(), publish("second"))))
                .isInstanceOf(String.class)
                .isEqualTo(before);
    }

    @Test
    void aKeyServerThatFailsIsNeverBlamedOnTheToken() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            byte[] body = Files.readAllBytes(keys);
            exchange.sendResponseHeaders(exchange.getRequestURI().getPath().equals("/well") ? 200 : 500, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        try {
            String token = sign(claims(), key);
            jwks = URI.create("http://localhost:" + server.getAddress().getPort() + "/well");
            assertThat(caller(token)).isInstanceOf(String.class);
            jwks = jwks.resolve("/broken");
            assertThat(Collections.nCopies(5, token)).map(this::caller).containsOnly(Outcome.UPSTREAM_UNREACHABLE);
        } finally {
            server.stop(0);
        }
    }

    @Test
    void googlesTwoIssuersAreOneAndOtherListedOnesAreNot() throws Exception {
        issuers = List.of("https://accounts.google.com", "login");
        assertThat(caller(sign(claims().issuer("accounts.google.com"), key)))
                .isInstanceOf(String.class)
                .isEqualTo(caller(sign(claims().issuer("https://accounts.google.com"), key)))
                .isNotEqualTo(caller(sign(claims(), key)));
    }

    @Test
    void anyAllowsATokenWithoutIssuerOrAudience() throws Exception {
        issuers = List.of();
        audiences = List.of();
        assertThat(caller(sign(claims().issuer(null).audience(List.of()), key)))
                .isInstanceOf(String.class)
                .isNotEqualTo("alice");
    }

    @Test
    void aSecretVerifiesOnlyWhatItSigned() throws Exception {
        secret = "s".repeat(64);
        for (JWSAlgorithm algorithm : JWSAlgorithm.Family.HMAC_SHA) {
            assertThat(caller(sign(claims(), algorithm, null, new MACSigner(secret))))
                    .isEqualTo("alice");
        }
        assertThat(List.of(
                        sign(claims(), JWSAlgorithm.HS256, null, new MACSigner("t".repeat(64))),
                        sign(claims().expirationTime(in(-60)), JWSAlgorithm.HS256, null, new MACSigner(secret)),
                        sign(claims(), key),
                        new PlainJWT(claims().build()).serialize()))
                .map(this::caller)
                .containsOnly(Outcome.CALLER_INVALID);
    }

    private ECKey publish(String id) throws JOSEException, IOException {
        ECKey created = new ECKeyGenerator(Curve.P_256).keyID(id).generate();
        Files.writeString(keys, new JWKSet(created).toString());
        return created;
    }

    private static JWTClaimsSet.Builder claims() {
        return new JWTClaimsSet.Builder()
                .issuer("login")
                .audience("orders")
                .subject("alice")
                .expirationTime(in(600));
    }

    private static Date in(int seconds) {
        return Date.from(Instant.now().plusSeconds(seconds));
    }

    private static String sign(JWTClaimsSet.Builder claims, ECKey with) throws JOSEException {
        return sign(claims, JWSAlgorithm.ES256, with.getKeyID(), new ECDSASigner(with));
    }

    private static String sign(JWTClaimsSet.Builder claims, JWSAlgorithm algorithm, String keyId, JWSSigner signer)
            throws JOSEException {
        SignedJWT token =
                new SignedJWT(new JWSHeader.Builder(algorithm).keyID(keyId).build(), claims.build());
        token.sign(signer);
        return token.serialize();
    }

    private static String signEdDsa(JWSHeader header, KeyPair pair) throws GeneralSecurityException {
        byte[] input = new SignedJWT(header, claims().build()).getSigningInput();
        Signature signature = Signature.getInstance("EdDSA");
        signature.initSign(pair.getPrivate());
        signature.update(input);
        return new String(input, StandardCharsets.UTF_8) + "." + Base64URL.encode(signature.sign());
    }

    /** Alice's name, another subject's id, or the outcome of its refusal. */
    private Object caller(String token) {
        try {
            Verification.Jwt settings = new Verification.Jwt(
                    secret == null ? jwks : null, null, secret, issuers, audiences, audienceClaim, List.of("sub"));
            Subject subject = verifiers.jwt(settings).subjectOf(token).join();
            return subject.equals(Subject.ofJwt("login", List.of("alice"), TokenClaims.NONE))
                    ? "alice"
                    : subject.id().hex();
        } catch (CompletionException refused) {
            return ((Refusal) refused.getCause()).outcome();
        }
    }
}
