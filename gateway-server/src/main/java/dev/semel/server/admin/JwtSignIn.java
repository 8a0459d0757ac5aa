package dev.semel.server.admin;

import static java.util.Objects.requireNonNullElse;

import dev.semel.core.async.Failures;
import dev.semel.core.caller.CallerVerifiers;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.Headers;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.config.Operator;
import dev.semel.server.config.SignIn;
import dev.semel.server.jwt.JwtClaims;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Knows an operator by the JWT that a proxy or an identity provider gave them. */
public record JwtSignIn(SignIn settings, CallerVerifiers.TokenVerifier verifier) {
    private static final int MAX_NAME_CHARS = 254;

    /** Null if the request has none. */
    @Nullable
    String tokenIn(Request request) {
        String value = request.headers().get(settings.header(), "");
        String token = requireNonNullElse(Headers.bearerToken(value), value);
        return token.indexOf('.') < 0 ? null : token;
    }

    /** It completes on the request's loop, and fails with an {@link AdminApiException} unless the token gives a role. */
    CompletableFuture<Operator> authenticate(Request request, String token) {
        refuseOtherSites(request);
        return verifier.subjectOf(token)
                .handleAsync(
                        (subject, failure) -> {
                            if (failure != null) {
                                throw explain(failure);
                            }
                            return operatorOf(PercentEncoding.text(subject.name()), new JwtClaims(token));
                        },
                        request.loop());
    }

    /**
     * The proxy adds the token to any request of the browser, also to one that another site makes it send. Browsers say
     * where a request comes from, but only over HTTPS. So a change must also be JSON, which another site cannot send
     * without a preflight, and this port allows none.
     */
    private static void refuseOtherSites(Request request) {
        String site = request.headers().get("Sec-Fetch-Site", "none");
        if (!site.equals("none") && !site.equals("same-origin")) {
            throw forbidden("This call came from another site's page. Use the console.");
        }
        CharSequence type = HttpUtil.getMimeType(request.headers().get(HttpHeaderNames.CONTENT_TYPE, "none"));
        if (request.method().equals(HttpMethod.POST)
                && !HttpHeaderValues.APPLICATION_JSON.contentEqualsIgnoreCase(type)) {
            throw forbidden(
                    "Send 'Content-Type: application/json', which shows that no other site's form made this call.");
        }
    }

    private Operator operatorOf(String name, JwtClaims claims) {
        // At many providers, users can enter any address.
        boolean trustsEmail = !claims.values("email_verified").contains("false");
        if (!trustsEmail && settings.jwt().claims().contains("email")) {
            throw forbidden("Your identity provider has not verified your email address.");
        }
        if (name.length() > MAX_NAME_CHARS) {
            throw forbidden("Your name has over " + MAX_NAME_CHARS
                    + " characters. Choose another claim under admin.signIn.jwt.");
        }
        for (SignIn.Grant grant : settings.grants()) {
            String claim = grant.claim();
            if (claim == null
                    || ((trustsEmail || !claim.equals("email"))
                            && !Collections.disjoint(claims.values(claim), grant.values()))) {
                return new Operator(Operator.isReserved(name) ? "jwt:" + name : name, "", grant.role());
            }
        }
        throw forbidden("You are signed in as " + name + ", but admin.signIn gives you no role.");
    }

    private static RuntimeException explain(Throwable failure) {
        if (!(Failures.cause(failure) instanceof Refusal refusal)) {
            return new CompletionException(Failures.cause(failure));
        }
        return refusal.outcome() == Outcome.CALLER_INVALID
                ? new AdminApiException(
                        HttpResponseStatus.UNAUTHORIZED,
                        "sign_in_invalid",
                        "Your sign-in has expired, or is not valid here. Sign in again; the gateway's log has the reason.")
                : new AdminApiException(
                        HttpResponseStatus.SERVICE_UNAVAILABLE,
                        "sign_in_unavailable",
                        "Your sign-in could not be checked against the identity provider's keys. Try again, or use an admin token.");
    }

    private static AdminApiException forbidden(String detail) {
        return new AdminApiException(HttpResponseStatus.FORBIDDEN, "forbidden", detail);
    }
}
