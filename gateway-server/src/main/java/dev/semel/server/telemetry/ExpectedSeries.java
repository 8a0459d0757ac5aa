package dev.semel.server.telemetry;

import dev.semel.core.http.Outcome;
import dev.semel.core.policy.RoutePolicy;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The ways in which requests can end. Their series start at zero, because Prometheus sees no increase in one that starts at 1. */
final class ExpectedSeries {
    private static final Set<Outcome> ON_ANY_ROUTE = EnumSet.of(
            Outcome.CLIENT_GONE,
            Outcome.BAD_REQUEST,
            Outcome.REQUEST_TIMEOUT,
            Outcome.REQUEST_TOO_LARGE,
            Outcome.OVERLOADED);

    private static final Set<Outcome> WITH_AN_UPSTREAM = EnumSet.of(
            Outcome.PASSED,
            Outcome.UPSTREAM_UNREACHABLE,
            Outcome.UPSTREAM_FAILED,
            Outcome.UPSTREAM_TIMEOUT,
            Outcome.CIRCUIT_OPEN);

    private ExpectedSeries() {}

    /** By the name under which a route is counted. */
    static Map<String, Set<Outcome>> outcomes(List<RoutePolicy> routes) {
        Map<String, Set<Outcome>> expected = new HashMap<>();
        expected.put("", union(ON_ANY_ROUTE, Set.of(Outcome.NO_ROUTE)));
        expected.put(
                ".semel", union(ON_ANY_ROUTE, Set.of(Outcome.SERVED, Outcome.NO_ROUTE, Outcome.STORE_UNAVAILABLE)));
        for (RoutePolicy route : routes) {
            Set<Outcome> outcomes = route.idempotency() == null
                    ? union(ON_ANY_ROUTE, WITH_AN_UPSTREAM)
                    : EnumSet.complementOf(EnumSet.of(Outcome.NO_ROUTE));
            if (route.cors() != null) {
                outcomes.add(Outcome.SERVED);
            }
            expected.put(route.name(), outcomes);
        }
        return expected;
    }

    /** A status of each class that the outcome can have. */
    static List<Integer> statuses(Outcome outcome) {
        return switch (outcome) {
            case PASSED -> List.of(101, 200, 300, 400, 500);
            case EXECUTED, REPLAYED, SERVED -> List.of(200, 300, 400, 500);
            case ACCEPTED -> List.of(202);
            default -> List.of(outcome.status());
        };
    }

    private static Set<Outcome> union(Set<Outcome> some, Set<Outcome> others) {
        Set<Outcome> all = EnumSet.copyOf(some);
        all.addAll(others);
        return all;
    }
}
