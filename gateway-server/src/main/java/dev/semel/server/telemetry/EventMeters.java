package dev.semel.server.telemetry;

import dev.semel.core.codec.Json;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.event.GatewayEvents;
import dev.semel.core.event.RestoreReport;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestStats;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.server.config.Config;
import dev.semel.server.listener.ForwardingHeaders;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the core's events, and logs those that an operator may have to act on. */
public final class EventMeters implements GatewayEvents {
    private static final Logger LOG = LoggerFactory.getLogger(EventMeters.class);

    private static final List<Outcome> OBSERVED = List.of(
            Outcome.EXECUTED,
            Outcome.REPLAYED,
            Outcome.PASSED,
            Outcome.IN_PROGRESS,
            Outcome.KEY_MISSING,
            Outcome.KEY_INVALID,
            Outcome.KEY_REUSED,
            Outcome.CALLER_INVALID,
            Outcome.CREDENTIALS_CHANGED,
            Outcome.OUTCOME_UNKNOWN,
            Outcome.RESPONSE_NOT_KEPT,
            Outcome.REQUEST_TOO_LARGE,
            Outcome.STORE_UNAVAILABLE);

    private final MeterRegistry registry;
    private final Counter unreadable;
    private final Counter dataLost;
    private final Counter restored;
    private final Counter notRestored;

    public EventMeters(MeterRegistry registry) {
        this.registry = registry;
        unreadable = counter("semel.unreadable.records", "Requests that met a record which could not be read");
        restored = counter("semel.store.keys.restored", "Keys written back after the store lost them");
        notRestored = counter("semel.store.keys.not.restored", "Remembered keys that could not be written back");
        dataLost = counter("semel.store.data.lost", "Times that the store was found to have lost data");
    }

    /** Starts at zero the counters of each route and upstream, because Prometheus sees no increase in a series that is born at 1. */
    public void expect(Config config) {
        for (RoutePolicy route : config.routes()) {
            if (route.idempotency() != null) {
                unknown(route.name());
                late(route.name());
                notKept(route.name());
                if (route.idempotency().observe()) {
                    OBSERVED.forEach(would -> observed(route.name(), would));
                }
                if (route.idempotency().passWhenStoreDown()) {
                    unguarded(route.name());
                }
            }
        }
        for (String upstream : config.upstreams().keySet()) {
            exhausted(upstream);
            Stream.of("not_sent", "reset", "timeout", "429", "5xx").forEach(reason -> retries(upstream, reason));
        }
    }

    @Override
    public void retried(Request request, String upstream, String reason) {
        retries(upstream, reason).increment();
        log("info", "Retrying", request, json -> {
            json.writeStringField("upstream", upstream);
            json.writeStringField("reason", reason);
        });
    }

    @Override
    public void retryBudgetExhausted(String upstream) {
        exhausted(upstream).increment();
    }

    @Override
    public void leftUnknown(Request request) {
        request.stats().leftUnknown = true;
        unknown(request.route()).increment();
        log("warn", "The outcome is unknown", request, json -> {});
    }

    @Override
    public void responseNotKept(Request request) {
        notKept(request.route()).increment();
    }

    @Override
    public void observed(Request request, Outcome would) {
        observed(request.route(), would).increment();
    }

    @Override
    public void passedUnguarded(Request request) {
        unguarded(request.route()).increment();
    }

    @Override
    public void unreadableRecord(String name, String reason) {
        unreadable.increment();
        LOG.error("The record {} cannot be read, so its key is refused: {}", name, reason);
    }

    @Override
    public void storeLostData() {
        dataLost.increment();
        LOG.error(
                "The store has lost data. New keys wait until the gateways have restored the keys that they remember.");
    }

    @Override
    public void keysRestored(RestoreReport report) {
        restored.increment((double) report.keys());
        String since = report.since().isEmpty()
                ? ""
                : " Its memory reaches back to "
                        + Instant.ofEpochMilli(report.since().getAsLong()) + ".";
        LOG.warn(
                "This gateway restored {} keys in {} ms.{} {}",
                report.keys(),
                report.took().toMillis(),
                since,
                report.complete()
                        ? "That covers every key that it has claimed since it started."
                        : "An older key of its own can run again if the store lost it; see store.remember.");
        if (report.skipped() > 0) {
            notRestored.increment((double) report.skipped());
            LOG.error(
                    "This gateway could not restore {} keys. They can run again if the store lost them.",
                    report.skipped());
        }
    }

    @Override
    public void restoreDelayed(String reason) {
        LOG.warn("Some keys could not be restored yet, and will be tried again: {}", reason);
    }

    @Override
    public void recordNotRestored(String name, Throwable cause) {
        LOG.error("The record {} could not be restored", name, cause);
    }

    @Override
    public void memoryAdopted(String gateway, long entries, boolean complete) {
        LOG.info(
                "This gateway took over {} remembered keys from gateway {}, which has stopped{}",
                entries,
                gateway,
                complete ? "" : ". The store no longer had the rest.");
    }

    @Override
    public void memoryNotHandedOver(long entries, String reason) {
        LOG.warn(
                "This gateway could not hand over {} remembered keys, which can run again if the store loses them: {}",
                entries,
                reason);
    }

    @Override
    public void lateOutcome(Request request, String detail) {
        late(request.route()).increment();
        log(
                "error",
                "The backend's outcome arrived after the key had been settled",
                request,
                json -> json.writeStringField("detail", detail));
    }

    @Override
    public void peersGivenUp(List<String> gateways) {
        LOG.warn(
                "The gateways {} have shown no sign of life for 15 s, and new keys no longer wait for them. Keys that only they remembered can run again if it lost them.",
                gateways);
    }

    @Override
    public void credentialsChanged(Request request, List<String> headers) {
        log(
                "warn",
                "A known key came with other credentials. If they are one caller's, adjust the route's caller setting",
                request,
                json -> json.writeStringField("differed", PercentEncoding.text(String.join(", ", headers))));
    }

    private Counter notKept(String route) {
        return counter("semel.answers.not.kept", "Answers stored without their body", "route", route);
    }

    private Counter observed(String route, Outcome would) {
        return counter(
                "semel.observed",
                "In observe mode, how requests would have ended",
                "route",
                route,
                "would",
                would.code());
    }

    private Counter unknown(String route) {
        return counter("semel.unknown.outcomes", "Keys that this gateway left unknown", "route", route);
    }

    private Counter late(String route) {
        return counter(
                "semel.late.outcomes",
                "Outcomes that arrived after a probe or an operator had settled the key",
                "route",
                route);
    }

    private Counter unguarded(String route) {
        return counter(
                "semel.unguarded", "Keyed requests forwarded unguarded while the store was down", "route", route);
    }

    private Counter exhausted(String upstream) {
        return counter("semel.retry.budget.exhausted", "Retries that the budget refused", "upstream", upstream);
    }

    private Counter retries(String upstream, String reason) {
        return counter("semel.retries", "Retries, by what went wrong", "upstream", upstream, "reason", reason);
    }

    private Counter counter(String name, String description, String... tags) {
        return Counter.builder(name).description(description).tags(tags).register(registry);
    }

    private static void log(String level, String message, Request request, Json.Members more) {
        RequestStats stats = request.stats();
        String target = String.valueOf(stats.target);
        int attempt = stats.attempts;
        String requestId = AccessLog.cut(request.headers().get(ForwardingHeaders.REQUEST_ID), 128);
        JsonLogging.lines().add(json -> {
            json.writeStringField("level", level);
            json.writeStringField("message", message);
            json.writeStringField("route", request.route());
            if (stats.key != null) {
                json.writeStringField("key", PercentEncoding.text(stats.key));
            }
            json.writeStringField("target", target);
            json.writeNumberField("attempt", attempt);
            json.writeStringField("requestId", requestId);
            more.writeTo(json);
        });
    }
}
