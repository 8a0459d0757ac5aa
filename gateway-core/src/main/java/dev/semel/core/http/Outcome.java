package dev.semel.core.http;

import java.util.Locale;

/**
 * Every way in which a request can end. The same words are the {@code code} of Semel's own responses, and label its logs
 * and metrics. A refusal says nothing about earlier attempts, so no message here suggests a new key.
 */
public enum Outcome {
    EXECUTED,
    REPLAYED,
    PASSED,
    /** The request runs on, and its client polls for the response. */
    ACCEPTED,
    /** Semel's own endpoints, and CORS preflights. */
    SERVED,
    CLIENT_GONE(499, "http_request_error", "The client left before there was a response."),
    KEY_MISSING(
            400,
            "http_request_error",
            "This route needs an idempotency key. Send the request with one, and keep it for every retry."),
    KEY_INVALID(
            400, "http_request_error", "An idempotency key is one value of 1 to 255 bytes. This attempt was not sent."),
    BAD_REQUEST(400, "http_request_error", "The request is not valid HTTP."),
    CALLER_INVALID(
            401,
            "http_request_denied",
            "The request does not say who is calling. Send it again with the same key and valid credentials."),
    NO_ROUTE(404, "destination_not_found", "No route matches this host, method and path. Check the URL."),
    REQUEST_TIMEOUT(408, "http_request_error", "The request did not arrive in time. Send it again with the same key."),
    REQUEST_TOO_LARGE(413, "http_request_error", "The request is over a size limit. Send a smaller one."),
    IN_PROGRESS(
            409,
            "http_request_denied",
            "The first request with this key is still running. Retry with the same key to get its response."),
    RESOURCE_LOCKED(
            409,
            "http_request_denied",
            "Another request holds the resource that this one needs. Retry with the same key."),
    CREDENTIALS_CHANGED(
            409,
            "http_request_denied",
            "This request and key were first sent with other credentials, so it may have run. Retry with those credentials, or ask the service what became of it."),
    CLAIM_ENDED(
            409,
            "http_request_denied",
            "This claim was released, or another has taken its key. Stop its work, and do not repeat this call."),
    RESPONSE_NOT_KEPT(
            410,
            "proxy_internal_response",
            "The first request with this key ran, but its response was not kept. Do not repeat it: fetch the result from the service."),
    KEY_REUSED(
            422,
            "http_request_denied",
            "This key belongs to a different request, which may have run. To get its response, send that request again unchanged."),
    QUOTA_EXCEEDED(
            429,
            "http_request_denied",
            "The store is nearly full, and this caller holds far more than its share, so this attempt was not sent. Retry later with the same key."),
    UPSTREAM_UNREACHABLE(
            502,
            "destination_unavailable",
            "The backend could not be reached, so this attempt was not sent. Retry with the same key."),
    OUTCOME_UNKNOWN(
            502,
            "http_response_incomplete",
            "A request with this key was sent, but no definite response came, so it may have run. Keep the key, and ask the service or its operator what became of it."),
    UPSTREAM_FAILED(
            502,
            "http_response_incomplete",
            "The backend gave no valid response, and the request may have run. Check before you repeat it."),
    CIRCUIT_OPEN(
            503,
            "destination_unavailable",
            "The backend is failing, so this attempt was not sent. Retry later with the same key."),
    STORE_UNAVAILABLE(
            503,
            "proxy_internal_error",
            "The key could not be checked, so this attempt was not sent. Retry later with the same key."),
    OVERLOADED(
            503,
            "connection_limit_reached",
            "The gateway is at a limit, so this attempt was not sent. Retry later with the same key."),
    UPSTREAM_TIMEOUT(
            504,
            "http_response_timeout",
            "The backend has not answered yet, and may still be working. If the request has a key, retry with the same one to get the response.");

    private final String code = name().toLowerCase(Locale.ROOT);
    final int status;
    /** An error type of RFC 9209. */
    final String proxyError;

    final String detail;

    Outcome() {
        this(0, "", "");
    }

    Outcome(int status, String proxyError, String detail) {
        this.status = status;
        this.proxyError = proxyError;
        this.detail = detail;
    }

    /** Whether the response is a problem of Semel's own. */
    public boolean isRefusal() {
        return status != 0;
    }

    /** The HTTP status of a refusal. A protocol may word it with another. */
    public int status() {
        return status;
    }

    public String code() {
        return code;
    }
}
