package dev.semel.core.http;

import dev.semel.core.async.Loop;
import dev.semel.core.codec.Bytes;
import dev.semel.core.memory.MemoryBudget;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A request without its hop-by-hop headers, with what belongs to it for as long as it lives. */
public final class Request {
    private final HttpMethod method;
    private final String target;
    private final HttpHeaders headers;
    private final DownstreamClient client;
    private final Loop loop;
    private final MemoryBudget.Allowance memory;
    private final RequestStats stats = new RequestStats();
    private RequestSpans spans = RequestSpans.NONE;
    private String route = "";
    private Body body;
    private @Nullable CanonicalPath path;
    private @Nullable String hostName;
    private @Nullable Runnable onClientLeaving;
    private boolean halfClosed;
    private boolean clientGone;

    /** The {@code target} is in origin form, exactly as it came, with one byte in each char. */
    public Request(
            HttpMethod method,
            String target,
            HttpHeaders headers,
            Body body,
            DownstreamClient client,
            Loop loop,
            MemoryBudget.Allowance memory) {
        this.method = method;
        this.target = target;
        this.headers = headers;
        this.body = body;
        this.client = client;
        this.loop = loop;
        this.memory = memory;
    }

    public HttpMethod method() {
        return method;
    }

    public String target() {
        return target;
    }

    /** The target without its query, which may hold credentials. */
    public String rawPath() {
        return pathOf(target);
    }

    public CanonicalPath path() {
        if (path == null) {
            path = CanonicalPath.of(target);
        }
        return path;
    }

    public static String pathOf(String target) {
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }

    public HttpHeaders headers() {
        return headers;
    }

    /** The {@code Host} header in lower case, without its port or a last dot. */
    public String hostName() {
        if (hostName == null) {
            hostName = hostNameOf(headers.get(HttpHeaderNames.HOST, ""));
        }
        return hostName;
    }

    /** From now on the host name is empty, for a request in which it names only the gateway that was called. */
    public void ignoreHostName() {
        hostName = "";
    }

    public static String hostNameOf(String host) {
        int colon = host.lastIndexOf(':');
        int end = colon > host.lastIndexOf(']') ? colon : host.length();
        return host.substring(0, host.startsWith(".", end - 1) ? end - 1 : end).toLowerCase(Locale.ROOT);
    }

    public Body body() {
        return body;
    }

    /** For a reader that has read the whole stream by itself. */
    public void replaceBody(WholeBody whole) {
        body = whole;
    }

    /** Reads the body into memory, where it then takes the stream's place. It fails with a {@link Refusal}. */
    public CompletableFuture<Bytes> gather(int limit) {
        CompletableFuture<BodyAggregator.Result> gathering = BodyAggregator.ofRequest(this, limit);
        if (!gathering.isDone()) {
            gathering = waiting(gathering);
            client.inform(HttpResponseStatus.CONTINUE, EmptyHttpHeaders.INSTANCE);
        }
        return gathering.thenApply(result -> {
            if (result instanceof BodyAggregator.Whole whole) {
                body = whole.body();
                headers.remove(HttpHeaderNames.EXPECT);
                return whole.body().bytes();
            }
            throw result == BodyAggregator.Unfit.NO_MEMORY
                    ? new Refusal(Outcome.OVERLOADED)
                    : new Refusal(
                            Outcome.REQUEST_TOO_LARGE,
                            "The body is over this route's limit of " + limit + " bytes. Send a smaller one.");
        });
    }

    /** Counts the time until {@code other} completes as waiting, which the metric of added latency leaves out. */
    public <T> CompletableFuture<T> waiting(CompletableFuture<T> other) {
        if (other.isDone()) {
            return other;
        }
        long from = loop.nanoTime();
        return other.whenComplete((result, failure) -> stats.waitedNanos += loop.nanoTime() - from);
    }

    public DownstreamClient client() {
        return client;
    }

    public Loop loop() {
        return loop;
    }

    public MemoryBudget.Allowance memory() {
        return memory;
    }

    /** The name of its route, or empty until it has one. */
    public String route() {
        return route;
    }

    public void setRoute(String route) {
        this.route = route;
    }

    public RequestStats stats() {
        return stats;
    }

    public RequestSpans spans() {
        return spans;
    }

    public void setSpans(RequestSpans spans) {
        this.spans = spans;
    }

    public boolean isClientGone() {
        return clientGone;
    }

    /** Whether the client has stopped sending on its connection. A full close looks like this at first. */
    public boolean isHalfClosed() {
        return halfClosed;
    }

    /** Sets the only listener. It runs when the client's connection is half-closed, and again when it is lost. */
    public void onClientLeaving(Runnable action) {
        onClientLeaving = action;
    }

    public void markClientGone() {
        clientGone = true;
        notifyLeaving();
    }

    public void markHalfClosed() {
        if (!halfClosed) {
            halfClosed = true;
            notifyLeaving();
        }
    }

    private void notifyLeaving() {
        if (onClientLeaving != null) {
            onClientLeaving.run();
        }
    }
}
