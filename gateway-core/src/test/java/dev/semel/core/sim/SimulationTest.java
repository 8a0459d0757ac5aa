package dev.semel.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.http.Outcome;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Drives the real core through seeded histories of faults. {@code -Dsemel.seed=N} reruns one seed, and {@code
 * -Dsemel.seeds=N} runs that many.
 */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("semel.seeds", 2000);

    @Test
    void thePromiseHoldsOnEverySeed() {
        Long only = Long.getLong("semel.seed");
        if (only != null) {
            System.out.println(run(only, new Coverage()).history());
            return;
        }
        Set<Outcome> seen = new HashSet<>();
        Coverage coverage = new Coverage();
        for (long seed = 1; seed <= SEEDS; seed++) {
            run(seed, coverage).attempts.forEach(attempt -> seen.add(attempt.exchange.outcome()));
        }
        System.out.println(coverage);
        // A waiver that excused too much would leave nothing to check.
        assertThat(coverage.of(Coverage.LOST_RUNS)).isGreaterThan(SEEDS / 2);
        assertThat(coverage.checkedShare(Coverage.LOST_RUNS)).isGreaterThan(0.6);
        assertThat(coverage.checkedShare(Coverage.KEPT_RUNS)).isGreaterThan(0.7);
        assertThat(coverage.checkedShare(Coverage.RECORDS)).isGreaterThan(0.9);
        assertThat(coverage.of(Coverage.LOST_DECISIONS)).isGreaterThan(SEEDS / 20);
        assertThat(coverage.checkedShare(Coverage.LOST_DECISIONS)).isGreaterThan(0.75);
        assertThat(List.of("handovers", "late outcomes", "rejections")).allMatch(what -> coverage.of(what) > 0);
        assertThat(seen)
                .as("the outcomes that the seeds reach")
                .contains(
                        Outcome.EXECUTED,
                        Outcome.REPLAYED,
                        Outcome.IN_PROGRESS,
                        Outcome.RESOURCE_LOCKED,
                        Outcome.CREDENTIALS_CHANGED,
                        Outcome.RESPONSE_NOT_KEPT,
                        Outcome.KEY_REUSED,
                        Outcome.UPSTREAM_UNREACHABLE,
                        Outcome.OUTCOME_UNKNOWN,
                        Outcome.CIRCUIT_OPEN,
                        Outcome.STORE_UNAVAILABLE,
                        Outcome.OVERLOADED,
                        Outcome.UPSTREAM_TIMEOUT);
    }

    @Test
    void aSeedAlwaysGivesTheSameHistory() {
        for (long seed = 1; seed <= 20; seed++) {
            assertThat(run(seed, new Coverage()).history())
                    .isEqualTo(run(seed, new Coverage()).history());
        }
    }

    private static Simulation run(long seed, Coverage coverage) {
        Simulation simulation = new Simulation(seed);
        try {
            simulation.run(coverage);
            return simulation;
        } catch (AssertionError | RuntimeException failure) {
            throw new AssertionError(
                    "Seed %d failed: %s%nRerun it with: mvn test -pl gateway-core -Dtest=SimulationTest -Dsemel.seed=%d%n%s"
                            .formatted(seed, failure.getMessage(), seed, simulation.history()),
                    failure);
        }
    }
}
