package dev.semel.server.telemetry;

import dev.semel.core.http.Outcome;
import dev.semel.core.http.RequestStats;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.server.listener.FinishedRequest;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts and times requests, by route, outcome and class of status. */
public final class RequestMeters implements Consumer<FinishedRequest> {
    private static final List<Outcome> OUTCOMES = List.of(Outcome.values());

    /** 1xx to 5xx are at their first digit, and any other status is at 0. */
    private static final int STATUS_CLASSES = 6;

    private final MeterRegistry registry;
    private final Map<String, RouteMeters> routes = new ConcurrentHashMap<>();

    /** Responses of the backend that left their key unknown, by class of status. */
    private final AtomicLongArray leftUnknown = new AtomicLongArray(STATUS_CLASSES);

    private List<RoutePolicy> expected = List.of();

    public RequestMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void accept(FinishedRequest finished) {
        RequestStats stats = finished.request().stats();
        RouteMeters route = routes.get(finished.request().route());
        if (route == null) {
            route = routes.computeIfAbsent(finished.request().route(), RouteMeters::new);
        }
        int statusClass = statusClass(finished.outcome(), finished.status());
        route.counter(finished.outcome(), statusClass).increment();
        if (stats.leftUnknown && finished.outcome() == Outcome.EXECUTED) {
            leftUnknown.incrementAndGet(statusClass);
        }
        route.duration.record(finished.responseNanos(), TimeUnit.NANOSECONDS);
        route.added.record(Math.max(0, finished.responseNanos() - stats.waitedNanos), TimeUnit.NANOSECONDS);
    }

    /** Starts the series of these routes at zero. It waits for a scrape, so that a gateway which nobody scrapes is spared them. */
    public synchronized void expect(List<RoutePolicy> configured) {
        if (configured.equals(expected)) {
            return;
        }
        ExpectedSeries.outcomes(configured).forEach((name, outcomes) -> {
            // The registry gives these same meters to the route's first request.
            RouteMeters route = new RouteMeters(name);
            outcomes.forEach(outcome -> ExpectedSeries.statuses(outcome)
                    .forEach(status -> route.counter(outcome, statusClass(outcome, status))));
        });
        expected = configured;
    }

    public boolean hasAny() {
        return !routes.isEmpty();
    }

    /**
     * The requests of all routes so far, by the code of their outcome. Two kinds are counted apart from theirs: a
     * response that left its key unknown is {@code left_unknown}, and any other 5xx of the backend is
     * {@code backend_error}. Its replay is a replay.
     */
    public Map<String, Long> totals() {
        Map<String, Long> totals = new HashMap<>();
        for (int statusClass = 0; statusClass < STATUS_CLASSES; statusClass++) {
            long unknown = leftUnknown.get(statusClass);
            totals.merge("left_unknown", unknown, Long::sum);
            totals.merge(seriesName(Outcome.EXECUTED, statusClass), -unknown, Long::sum);
            for (RouteMeters route : routes.values()) {
                for (Outcome outcome : OUTCOMES) {
                    Counter counter = route.counters.get(index(outcome, statusClass));
                    if (counter != null) {
                        totals.merge(seriesName(outcome, statusClass), (long) counter.count(), Long::sum);
                    }
                }
            }
        }
        return totals;
    }

    private static String seriesName(Outcome outcome, int statusClass) {
        return statusClass == 5 && (outcome == Outcome.EXECUTED || outcome == Outcome.PASSED)
                ? "backend_error"
                : outcome.code();
    }

    /** A refusal has one series, though gRPC sends it with 200. */
    private static int statusClass(Outcome outcome, int sent) {
        int firstDigit = (outcome.isRefusal() ? outcome.status() : sent) / 100;
        return firstDigit < STATUS_CLASSES ? firstDigit : 0;
    }

    @SuppressWarnings("EnumOrdinal") // An array index is the cheapest look-up, and this runs for every request.
    private static int index(Outcome outcome, int statusClass) {
        return outcome.ordinal() * STATUS_CLASSES + statusClass;
    }

    private final class RouteMeters {
        private final String name;
        private final AtomicReferenceArray<@Nullable Counter> counters =
                new AtomicReferenceArray<>(OUTCOMES.size() * STATUS_CLASSES);
        private final Timer duration;
        private final Timer added;

        RouteMeters(String name) {
            this.name = name;
            duration = Histograms.coarse("semel.request.duration", "Time until the head of the response")
                    .tag("route", name)
                    .register(registry);
            added = Histograms.fine(
                            "semel.added.latency",
                            "That time, less uploads, the backend and waiting for other requests")
                    .tag("route", name)
                    .register(registry);
        }

        Counter counter(Outcome outcome, int statusClass) {
            Counter counter = counters.get(index(outcome, statusClass));
            if (counter == null) {
                counter = Counter.builder("semel.requests")
                        .description("Requests, by how they ended")
                        .tags(
                                "route",
                                name,
                                "outcome",
                                outcome.code(),
                                "status",
                                statusClass == 0 ? "other" : statusClass + "xx")
                        .register(registry);
                counters.set(index(outcome, statusClass), counter);
            }
            return counter;
        }
    }
}
