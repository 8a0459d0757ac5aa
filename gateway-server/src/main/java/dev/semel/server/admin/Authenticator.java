package dev.semel.server.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.semel.core.http.Headers;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.config.Operator;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the operator whose bearer token a request carries.
 *
 * @param sharedToken null if none is configured and none could be generated
 * @param operators asked on each call, so that a reload revokes a token at once
 */
record Authenticator(@Nullable String sharedToken, Supplier<List<Operator>> operators) {
    /** Throws an {@link AdminApiException} unless the {@code Authorization} header has a known token. */
    Operator authenticate(@Nullable String authorization) {
        if (sharedToken == null && operators.get().isEmpty()) {
            throw new AdminApiException(
                    HttpResponseStatus.FORBIDDEN,
                    "no_token",
                    "This gateway could not keep an admin token, and its log says why. Restart it with SEMEL_ADMIN_TOKEN set.");
        }
        return find(authorization)
                .orElseThrow(
                        () -> new AdminApiException(
                                HttpResponseStatus.UNAUTHORIZED,
                                "unauthorized",
                                "Send the admin token as 'Authorization: Bearer TOKEN'. If none was set, the gateway's log names the file that has it."));
    }

    Optional<Operator> find(@Nullable String authorization) {
        List<Operator> known = new ArrayList<>(operators.get());
        if (sharedToken != null) {
            known.add(new Operator(Operator.SHARED_TOKEN_NAME, sharedToken, Operator.Role.SETTLE));
        }
        String sent = authorization == null ? null : Headers.bearerToken(authorization);
        // A constant-time comparison: its duration depends only on the length of what the client sent.
        return known.stream()
                .filter(operator -> sent != null
                        && MessageDigest.isEqual(
                                sent.getBytes(ISO_8859_1), operator.token().getBytes(ISO_8859_1)))
                .findFirst();
    }

    @Override
    public String toString() {
        return "Authenticator";
    }
}
