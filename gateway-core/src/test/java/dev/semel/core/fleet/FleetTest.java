package dev.semel.core.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.FakeCluster;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fleet.GatewayReport.State;
import dev.semel.core.ledger.GatewayInstance;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FleetTest {
    private final FakeCluster cluster = new FakeCluster(1);

    @BeforeEach
    void addRoute() {
        cluster.route(policy -> {});
    }

    private final class Member implements FleetPublisher.Source {
        final FakeGateway gateway = cluster.start();
        final Map<String, Long> outcomes = new HashMap<>();
        final List<TargetHealth> targets = new ArrayList<>();
        final String id = GatewayInstance.nameOf(gateway.instance.id());
        final FleetPublisher publisher = new FleetPublisher(
                gateway.contexts.get(0).store(), gateway.contexts.get(0).loop(), id, this);
        final FleetReader reader = new FleetReader(publisher, gateway.instance.liveness());

        Member() {
            publisher.start();
            cluster.time.advance(100);
        }

        Fleet sees() {
            return cluster.await(reader.read());
        }

        List<State> states() {
            return sees().gateways().stream().skip(1).map(GatewayReport::state).toList();
        }

        long sees(String outcome) {
            return Arrays.stream(sees().traffic().series().getOrDefault(outcome, new long[0]))
                    .sum();
        }

        @Override
        public GatewayReport.Profile profile() {
            return new GatewayReport.Profile("host:80", "1", "digest");
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public List<TargetHealth> targets() {
            return List.copyOf(targets);
        }

        @Override
        public Map<String, Long> outcomes() {
            return outcomes;
        }

        @Override
        public List<List<String>> settings() {
            return List.of(List.of("id", id));
        }
    }

    @Test
    void aDeathIsToldFromACleanStopAndBothAreForgottenAfterADay() {
        Member watcher = new Member();
        Member killed = new Member();
        Member stopped = new Member();
        cluster.time.advance(30_000);
        assertThat(watcher.states()).containsExactly(State.READY, State.READY);

        cluster.await(stopped.publisher.stop());
        killed.gateway.process.crash();
        cluster.time.advance(8000);
        assertThat(watcher.states()).containsExactly(State.STOPPED, State.SILENT);
        cluster.time.advance(8000);
        assertThat(watcher.states()).containsExactly(State.STOPPED, State.DIED);

        cluster.gateways.forEach(gateway -> gateway.process.crash());
        cluster.time.advance(FleetTables.TTL_MILLIS + 1);
        assertThat(new Member().states()).isEmpty();
    }

    @Test
    void anOutageKillsNobodyAndIsSaidToMakeTheFiguresOld() {
        Member watcher = new Member();
        Member peer = new Member();
        watcher.sees();
        cluster.store.down = true;
        cluster.time.advance(60_000);
        assertThat(watcher.sees()).matches(fleet -> !fleet.isCurrent() && fleet.isWriteRefused());
        assertThat(watcher.states()).containsExactly(State.READY);

        peer.gateway.process.pause(5000);
        cluster.store.down = false;
        cluster.time.advance(4000);
        assertThat(watcher.states()).containsExactly(State.SILENT);
        cluster.time.advance(5000);
        assertThat(watcher.states()).containsExactly(State.READY);
        assertThat(watcher.sees()).matches(fleet -> fleet.isCurrent() && !fleet.isWriteRefused());
    }

    @Test
    void eachRequestOfTheLastHourIsShownOnceAlsoAfterTheStoreLostItsData() {
        Member watcher = new Member();
        Member busy = new Member();
        for (int sent = 1; sent <= 60; sent++) {
            busy.outcomes.merge("executed", 1L, Long::sum);
            cluster.time.advance(7000);
            assertThat(watcher.sees("executed")).isEqualTo(sent);
        }
        cluster.store.restartEmpty();
        cluster.time.advance(15_000);
        assertThat(watcher.sees("executed")).isEqualTo(60);
        assertThat(cluster.await(watcher.reader.settingsOf(busy.id))).isEqualTo(busy.settings());

        busy.gateway.process.crash();
        cluster.time.advance(3_000_000);
        assertThat(watcher.sees("executed")).isEqualTo(60);
        cluster.time.advance(600_000);
        assertThat(watcher.sees("executed")).isZero();
    }

    @Test
    void theWorstViewOfATargetCountsAndSurvivesTheLimitOnTargets() {
        Member watcher = new Member();
        Member peer = new Member();
        for (int i = 0; i < 500; i++) {
            watcher.targets.add(new TargetHealth("shop", 5, "t" + i, "closed", true, 1, false, 0));
            peer.targets.add(new TargetHealth("shop", 5, "t" + i, i == 499 ? "open" : "closed", true, 1, false, 0));
        }
        cluster.time.advance(2000);
        Fleet fleet = watcher.sees();
        assertThat(fleet.gateways().get(1).targets()).hasSize(100);
        assertThat(fleet.targets())
                .hasSize(500)
                .last()
                .isEqualTo(new TargetHealth("shop", 5, "t499", "open", true, 2, false, 0));
    }

    @Test
    void aCrashLoopLeavesABoundedNumberOfReports() {
        for (int i = 0; i < 80; i++) {
            new Member().gateway.process.crash();
            cluster.time.advance(60_000);
        }
        assertThat(new Member().states()).hasSizeBetween(32, 36).containsOnly(State.DIED);
        assertThat(cluster.store.names())
                .filteredOn(name -> name.matches("\\{gateways}(report|traffic|settings)-.*"))
                .hasSizeLessThanOrEqualTo(3 * 37);
    }
}
