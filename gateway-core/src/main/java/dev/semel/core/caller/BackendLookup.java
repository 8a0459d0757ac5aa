package dev.semel.core.caller;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Loop;
import dev.semel.core.codec.Bytes;
import dev.semel.core.http.BodyAggregator;
import dev.semel.core.http.BodyWork;
import dev.semel.core.http.DownstreamClient;
import dev.semel.core.http.Headers;
import dev.semel.core.http.OperationHeaders;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.Response;
import dev.semel.core.http.WholeBody;
import dev.semel.core.policy.Verification;
import dev.semel.core.select.RequestParts;
import dev.semel.core.select.Selector;
import dev.semel.core.select.SelectorPlan;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** {@code caller: {lookup}}: asks the backend who sent a request, with that request's credentials. It serves one loop. */
public final class BackendLookup {
    private static final ReasonLog LOG = new ReasonLog(LoggerFactory.getLogger(BackendLookup.class));
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int MAX_RESPONSE_BYTES = 1 << 20;

    /** These describe the request's body, or would make the backend answer another question than a plain GET. */
    private static final Pattern NOT_SENT = Pattern.compile(
            "content-.*|if-.*|range|(repr-)?digest|accept(-encoding)?|trailer|expect|transfer-encoding|.*idempotency-key"
                    + "|x-(original|rewrite)-ur[il]");

    /** What backends give as the id of a guest. All guests would be one caller. */
    private static final Pattern NOBODY =
            Pattern.compile("(?i)[-0.\\s]*|-1|false|null|undefined|anonymous(user)?|guest");

    /** The statuses with which the backend turns the caller away. Such a response is passed on to the client. */
    private static final Set<Integer> PASSED_ON = Set.of(401, 403, 429);

    private record CacheKey(String question, String host, Bytes credentials) {}

    private final Verification.Lookup settings;
    private final String question;
    private final SelectorPlan plan;
    private final RequestHandler backend;
    private final SubjectCache cache;

    /** Routes that ask one upstream the same question share the entries of the cache. */
    public BackendLookup(Verification.Lookup settings, String upstream, RequestHandler backend, SubjectCache cache) {
        this.settings = settings;
        this.backend = backend;
        this.cache = cache;
        question = upstream + " " + settings;
        plan = new SelectorPlan(settings.ids(), List.of());
    }

    /**
     * The future may complete on any thread.
     *
     * @param credentials a hash of every header that may name the caller, other than those {@code withheld}
     */
    CompletableFuture<Subject> subjectOf(Request request, Bytes credentials, Set<String> withheld) {
        return cache.get(
                new CacheKey(question, request.headers().get(HttpHeaderNames.HOST, ""), credentials),
                request.loop().nanoTime(),
                () -> ask(request, withheld).thenApply(subject -> new SubjectCache.Answer(subject, settings.cache())));
    }

    private CompletableFuture<Subject> ask(Request original, Set<String> withheld) {
        if (OneTimeProofs.isAuthorization(original) || original.client().signIn() != null) {
            log(
                    original,
                    "its credentials hold for one request or connection only, so they cannot be spent on a look-up");
            return failedFuture(new Refusal(
                    Outcome.CALLER_INVALID,
                    "This route cannot check credentials that hold for one request or connection only. Send a token or a"
                            + " cookie, with the same key."));
        }
        Request request = new Request(
                HttpMethod.GET,
                settings.path(),
                headers(original, withheld),
                WholeBody.EMPTY,
                DownstreamClient.NONE,
                original.loop(),
                original.memory());
        request.setRoute(original.route());
        CompletableFuture<Subject> result = new CompletableFuture<>();
        Loop.Timer limit = request.loop().schedule(TIMEOUT_NANOS, () -> {
            result.completeExceptionally(failed(request, "no response came in time"));
            request.markClientGone();
        });
        backend.handle(request)
                .thenCompose(response -> read(request, response, result))
                .whenComplete((subject, failure) -> {
                    limit.cancel();
                    if (failure == null) {
                        result.complete(subject);
                    } else if (!result.isDone()) {
                        result.completeExceptionally(
                                Failures.cause(failure) instanceof Refusal refusal
                                        ? refusal
                                        : failed(request, "its response broke off"));
                    }
                });
        return result;
    }

    private static HttpHeaders headers(Request original, Set<String> withheld) {
        HttpHeaders headers = Headers.unchecked();
        for (Map.Entry<String, String> line : original.headers()) {
            String name = line.getKey().toLowerCase(Locale.ROOT);
            String dashed = name.replace('_', '-');
            if (!NOT_SENT.matcher(dashed).matches()
                    && !OperationHeaders.contains(dashed)
                    && !OneTimeProofs.isHeader(name)
                    && !withheld.contains(name)) {
                headers.add(line.getKey(), line.getValue());
            }
        }
        // A cache on the way may not know that the response depends on the credentials.
        return headers.set("Accept", "application/json, */*;q=0.5").set("Cache-Control", "no-cache");
    }

    private CompletableFuture<Subject> read(Request request, Response response, CompletableFuture<Subject> result) {
        if (response.outcome().isRefusal() || result.isDone()) {
            response.body().discard();
            return failedFuture(
                    failed(request, "it ended as " + response.outcome().code()));
        }
        CompletableFuture<BodyAggregator.Result> reading =
                BodyAggregator.ofResponse(response.body(), MAX_RESPONSE_BYTES, request);
        result.whenComplete((subject, failure) -> reading.cancel(false));
        return reading.whenComplete((read, failure) -> response.body().discard())
                .thenCompose(read -> {
                    if (read instanceof BodyAggregator.Whole whole) {
                        return BodyWork.compute(
                                request, whole.body().length(), () -> interpret(request, response, whole.body()));
                    }
                    throw read == BodyAggregator.Unfit.NO_MEMORY
                            ? new Refusal(Outcome.OVERLOADED)
                            : failed(request, "its response is over 1 MiB");
                });
    }

    private Subject interpret(Request request, Response response, WholeBody body) {
        int status = response.code();
        if (PASSED_ON.contains(status)) {
            // Strangers without credentials share one look-up, and must not share a new session.
            response.headers().remove(HttpHeaderNames.SET_COOKIE);
            throw new Refusal(
                    Outcome.CALLER_INVALID,
                    () -> new Response(
                            response.status(), Headers.copyOf(response.headers()), body, Outcome.CALLER_INVALID));
        }
        if (status >= 500) {
            throw failed(request, "the backend responded with " + status);
        }
        if (status >= 300) {
            throw nobody(request, "the backend responded with " + status);
        }
        // Selectors read requests, so the response stands in for one.
        RequestParts parts = new RequestParts(
                new Request(
                        HttpMethod.GET,
                        "/",
                        response.headers(),
                        body,
                        DownstreamClient.NONE,
                        request.loop(),
                        request.memory()),
                PathPattern.ANY,
                plan);
        List<String> values = new ArrayList<>();
        for (Selector id : settings.ids()) {
            String value = parts.valueIfReadable(id);
            if (value == null || NOBODY.matcher(value).matches() || isContainer(parts, id, value)) {
                throw nobody(request, "the response has no usable " + id);
            }
            values.add(value);
        }
        return Subject.ofLookup(
                settings, values, TokenClaims.ofAuthorization(request.headers().get(HttpHeaderNames.AUTHORIZATION)));
    }

    /** An object or an array may be empty for every guest, or hold a time that changes between retries. */
    private static boolean isContainer(RequestParts parts, Selector id, String value) {
        return id.source() == Selector.Source.JSON && parts.document().isLiteral(id) && !value.matches("-?\\d{1,40}");
    }

    private Refusal nobody(Request request, String reason) {
        log(request, reason);
        return new Refusal(Outcome.CALLER_INVALID);
    }

    private Refusal failed(Request request, String reason) {
        log(request, reason);
        return new Refusal(
                Outcome.UPSTREAM_UNREACHABLE,
                "The credentials could not be checked, so this attempt was not sent. Retry with the same key.");
    }

    private void log(Request request, String reason) {
        LOG.info(
                "The look-up at " + settings.path() + " named no caller: " + reason,
                request.loop().nanoTime());
    }
}
