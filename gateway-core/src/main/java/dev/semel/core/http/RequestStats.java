package dev.semel.core.http;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What happened to a request, for logs, metrics and the console. No decision may depend on it. */
public final class RequestStats {

    public @Nullable String key;
    public @Nullable Object target;
    public int attempts;
    public List<String> retryReasons = List.of();
    public boolean budgetExhausted;

    /** The request left its key unknown, even if the client got a response from the backend. */
    public boolean leftUnknown;

    /** What the first request captured. It is set only when a success is replayed on a route that captures an amount. */
    public @Nullable Map<String, String> replayedCaptures;

    /** Set on a route in observe mode. It never fails, and may complete after the request has ended. */
    public @Nullable CompletableFuture<Observation> observation;

    /** The time that was not Semel's: the client's upload, the backend's work, and waiting for another request. */
    public long waitedNanos;

    public void retried(String reason) {
        retryReasons = Stream.concat(retryReasons.stream(), Stream.of(reason)).toList();
    }
}
