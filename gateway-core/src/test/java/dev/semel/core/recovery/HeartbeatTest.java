package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore;
import dev.semel.core.http.Outcome;
import dev.semel.core.record.StoreNames;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class HeartbeatTest extends RecoveryFixture {
    @Test
    void aDeadGatewaysClaimReadsAsUnknownAfterFifteenSeconds() {
        FakeGateway other = claimAndStartAnother();
        gateway().process.crash();
        time.advance(14_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.IN_PROGRESS);
        time.advance(1100);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    @Test
    void anOutageDoesNotMakeALivingGatewayLookDead() {
        FakeGateway other = claimAndStartAnother();
        store.down = true;
        time.advance(30_000);
        gateway().process.pause(10_000);
        store.down = false;
        while (time.millis() < 60_000) {
            assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.IN_PROGRESS);
            time.advance(500);
        }
    }

    @Test
    void aDeathDuringAnOutageIsNoticedFifteenSecondsAfterIt() {
        FakeGateway other = claimAndStartAnother();
        store.down = true;
        gateway().process.crash();
        time.advance(30_000);
        store.down = false;
        time.advance(14_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.IN_PROGRESS);
        time.advance(3100);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    @Test
    void anOwnerThatWasOnlyPausedStillCompletes() {
        FakeGateway other = claimAndStartAnother();
        gateway().process.pause(100_000);
        time.advance(99_000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        time.advance(2000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.REPLAYED);
    }

    @Test
    void inAStoreOfOneProcessAForerunnersClaimIsUnknownAtOnce() {
        store.shared = false;
        FakeGateway restarted = claimAndStartAnother();
        gateway().process.crash();
        assertThat(restarted.call(PAY).outcome()).isEqualTo(Outcome.OUTCOME_UNKNOWN);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5000})
    void aWipeOrAnOlderCopyIsReportedOnce(int ageOfGateway) {
        gateway();
        time.advance(ageOfGateway);
        Runnable restore = store.backUp();
        time.advance(5000);
        restore.run();
        time.advance(20_000);
        assertThat(events.lines).containsExactly("store lost data", "restored 0");
    }

    @Test
    void theLossOfOneShardIsReported() {
        store.sharded = true;
        gateway();
        time.advance(5000);
        store.names().stream().filter(name -> name.startsWith("{beat37}")).forEach(store::remove);
        time.advance(5000);
        assertThat(events.lines).containsExactly("store lost data", "restored 0");
    }

    @ParameterizedTest
    @EnumSource
    void noFateOfABeatPassesForALoss(FakeStore.Fate fate) {
        gateway();
        time.advance(5000);
        store.fates = command -> command.verb().equals("upsert") ? fate : FakeStore.Fate.ANSWERED;
        time.advance(2000);
        cluster.healStore();
        time.advance(30_000);
        assertThat(events.lines).isEmpty();
    }

    /** A peer that read the older beat twice would take the time between for silence. */
    @Test
    void aBeatThatLandsLateDoesNotReplaceANewerOne() {
        String name = StoreNames.heartbeat(gateway().instance.id());
        List<Long> counts = new ArrayList<>();
        store.observer = (command, fate, before, after) -> {
            if (command.name().equals(name) && after != null) {
                counts.add(ByteBuffer.wrap(after).getLong(Store.VERSION_BYTES));
            }
        };
        store.fates = command -> command.name().equals(name) ? FakeStore.Fate.LANDS_LATE : FakeStore.Fate.ANSWERED;
        time.advance(2000);
        cluster.healStore();
        time.advance(20_000);
        assertThat(counts).hasSizeGreaterThan(8).isSorted();
    }

    @Test
    void beatsGoOnAfterOneWhoseReplyWasLost() {
        FakeGateway other = claimAndStartAnother();
        String name = StoreNames.heartbeat(gateway().instance.id());
        store.fates = command -> command.name().equals(name) ? FakeStore.Fate.REPLY_LOST : FakeStore.Fate.ANSWERED;
        time.advance(2000);
        cluster.healStore();
        while (time.millis() < 40_000) {
            assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.IN_PROGRESS);
            time.advance(100);
        }
    }

    @Test
    void aGatewayThatStopsLeavesNothingBehind() {
        gateway();
        time.advance(5000);
        gateway().stop();
        time.advance(100);
        assertThat(store.names()).containsOnly(Roster.NAME);
        assertThat(Roster.of(StoredTable.decode(store.get(Roster.NAME)).rows()).members())
                .isEmpty();
    }

    private FakeGateway claimAndStartAnother() {
        backend.next(BackendScript.status(201).after(90_000));
        reachBackend(PAY);
        return cluster.start();
    }
}
