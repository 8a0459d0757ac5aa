package dev.semel.server.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.ProblemResponse;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.store.StoreException;
import dev.semel.server.admin.api.AdminApiException;
import dev.semel.server.config.Operator;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Authenticates a request to the admin port and routes it to its endpoint. Failures become problem responses. */
record AdminHandler(Authenticator authenticator, Supplier<@Nullable JwtSignIn> signIn, Map<String, Endpoint> endpoints)
        implements RequestHandler {
    private static final Logger LOG = LoggerFactory.getLogger(AdminHandler.class);
    private static final String CONTENT_POLICY = "default-src 'none'; script-src 'self'; style-src 'self';"
            + " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    /** Who may call an endpoint, and how. */
    sealed interface Endpoint {
        default List<String> methods() {
            return this instanceof Write ? List.of("POST") : List.of("GET", "HEAD");
        }
    }

    /** Needs no token. */
    record Open(RequestHandler handler) implements Endpoint {}

    /** Needs any operator's token. */
    record Read(OperatorHandler handler) implements Endpoint {}

    /** Needs the token of an operator who may settle keys. */
    record Write(OperatorHandler handler) implements Endpoint {}

    interface OperatorHandler {
        CompletableFuture<Response> handle(Request request, Operator operator);
    }

    @Override
    public CompletableFuture<Response> handle(Request request) {
        return completedFuture(request)
                .thenCompose(this::dispatch)
                .exceptionally(AdminHandler::problem)
                .thenApply(AdminHandler::protect);
    }

    private CompletableFuture<Response> dispatch(Request request) {
        Endpoint endpoint = endpoints.get(request.rawPath());
        return endpoint instanceof Open
                ? call(endpoint, request, null)
                : identify(request).thenCompose(operator -> call(endpoint, request, operator));
    }

    /** A known token comes before a sign-in, so that it works while the identity provider is down. */
    private CompletableFuture<Operator> identify(Request request) {
        String authorization = request.headers().get(HttpHeaderNames.AUTHORIZATION);
        JwtSignIn jwt = signIn.get();
        String token = jwt == null ? null : jwt.tokenIn(request);
        return jwt != null && token != null && authenticator.find(authorization).isEmpty()
                ? jwt.authenticate(request, token)
                : completedFuture(authenticator.authenticate(authorization));
    }

    private static CompletableFuture<Response> call(
            @Nullable Endpoint endpoint, Request request, @Nullable Operator operator) {
        if (endpoint == null) {
            throw new AdminApiException(HttpResponseStatus.NOT_FOUND, "not_found", "The admin API has no such path.");
        }
        if (!endpoint.methods().contains(request.method().name())) {
            String allowed = String.join(", ", endpoint.methods());
            Response refusal = new AdminApiException(
                            HttpResponseStatus.METHOD_NOT_ALLOWED,
                            "method_not_allowed",
                            "This path takes " + allowed + ".")
                    .response();
            refusal.headers().set("Allow", allowed);
            return completedFuture(refusal);
        }
        if (endpoint instanceof Open open) {
            return open.handler.handle(request);
        }
        if (endpoint instanceof Read read) {
            return read.handler.handle(request, requireNonNull(operator));
        }
        if (requireNonNull(operator).role() != Operator.Role.SETTLE) {
            throw new AdminApiException(
                    HttpResponseStatus.FORBIDDEN,
                    "forbidden",
                    "The operator " + operator.name() + " has the role read, and this call needs settle.");
        }
        return ((Write) endpoint).handler.handle(request, operator);
    }

    private static Response problem(Throwable failure) {
        Throwable cause = Failures.cause(failure);
        if (cause instanceof AdminApiException rejection) {
            return rejection.response();
        }
        if (cause instanceof Refusal refusal) {
            return refusal.response();
        }
        if (cause instanceof StoreException) {
            return ProblemResponse.details(
                    HttpResponseStatus.SERVICE_UNAVAILABLE,
                    Outcome.SERVED,
                    "store_unavailable",
                    "The store is not available. If that lasts, semel doctor says why.",
                    json -> json.writeStringField("cause", cause.getMessage()));
        }
        LOG.error("A call of the admin API failed unexpectedly", cause);
        return new AdminApiException(
                        HttpResponseStatus.INTERNAL_SERVER_ERROR,
                        "internal_error",
                        "The gateway failed. Its log says why, and has a line for each key that was changed.")
                .response();
    }

    private static Response protect(Response response) {
        response.headers()
                .set("Server", AdminPort.SERVER)
                .set("Content-Security-Policy", CONTENT_POLICY)
                .set("X-Content-Type-Options", "nosniff")
                .set("Referrer-Policy", "no-referrer");
        if (response.code() == HttpResponseStatus.UNAUTHORIZED.code()) {
            response.headers().set("WWW-Authenticate", "Bearer");
        }
        return response;
    }
}
