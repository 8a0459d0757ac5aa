package dev.semel.core.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeExchange;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.record.StoreNames;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HandoverTest extends RecoveryFixture {
    @Test
    void aRollingDeployForgetsNoKeyAndNoSettlement() {
        List<RequestBuilder> orders = IntStream.range(0, 900)
                .mapToObj(number -> RequestBuilder.keyed("k" + number))
                .toList();
        orders.forEach(this::call);
        leaveUnknown(RequestBuilder.keyed("lost"));
        leaveUnknown(RequestBuilder.keyed("released"));
        FakeGateway second = startPeer();
        cluster.await(second.keyAdmin().release(recordOf(second, "released")));
        cluster.await(gateway().exit());
        FakeGateway third = startPeer();
        cluster.await(second.exit());
        time.advance(1000);
        assertThat(store.names()).as("the pages have been removed").noneMatch(name -> name.matches(".*memory-.*-\\d+"));

        store.restartEmpty();
        assertThat(orders).map(order -> third.call(order).outcome()).containsOnly(Outcome.RESPONSE_NOT_KEPT);
        assertThat(recordOf(third, "lost").key()).isEqualTo("lost");
        assertThat(third.call(RequestBuilder.keyed("released")).outcome()).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void aLoneGatewayLeavesItsMemoryToTheNextThatStartsWhichWritesNothingBack() {
        store.evictions = 7; // Those from before the handover are no reason to.
        call(PAY);
        cluster.await(gateway().exit());
        time.advance(60_000);
        int commands = store.commands;
        FakeGateway next = cluster.startReady();
        assertThat(store.commands).isEqualTo(commands);
        store.restartEmpty();
        assertThat(next.call(PAY).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void aGatewayThatStopsWhileTheStoreRestartsWaitsToHandOver() {
        call(PAY);
        FakeGateway other = startPeer();
        store.down = true;
        CompletableFuture<Void> exited = gateway().exit();
        time.advance(20_000);
        store.restartEmpty();
        store.down = false;
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
        assertThat(exited).isDone();
    }

    @Test
    void pagesThatTheStoreLosesBeforeTheyAreAdoptedAreWrittenAgain() {
        call(PAY);
        FakeGateway other = startPeer();
        other.process.pause(2000);
        gateway().exit();
        time.advance(1000);
        store.restartEmpty();
        time.advance(1000);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void aShardThatIsLostWhileNoGatewayRunsIsRestored() {
        store.sharded = true;
        call(PAY);
        cluster.await(gateway().exit());
        store.names().stream()
                .filter(name -> name.startsWith("{beat37}") || name.startsWith(StoreNames.group("k")))
                .forEach(store::remove);
        assertThat(cluster.start().call(PAY).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void aKeyThatIsEvictedWhileNoGatewayRunsIsRestored() {
        call(PAY);
        cluster.await(gateway().exit());
        store.names('k').forEach(store::remove);
        store.evictions++;
        assertThat(cluster.start().call(PAY).outcome()).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void theMemberWithTheMostRoomAdopts() {
        call(PAY);
        FakeGateway busy = startPeer();
        IntStream.range(0, 10).forEach(number -> busy.call(RequestBuilder.keyed("busy" + number)));
        FakeGateway idle = startPeer();
        time.advance(2000);
        cluster.await(gateway().exit());
        assertThat(idle.instance.remembersSince()).isEqualTo(gateway().instance.remembersSince());
    }

    @Test
    void aBackupThatListsAGatewayWhichHasSinceStoppedDelaysNobody() {
        call(PAY);
        FakeGateway other = startPeer();
        Runnable restoreBackup = backUp();
        cluster.await(gateway().exit());
        restoreBackup.run();
        assertThat(other.instance.isRecovering()).isFalse();
    }

    @Test
    void aLoneGatewayWhoseStoreHasGoneStopsPromptlyAndSaysWhatItLoses() {
        call(PAY);
        store.down = true;
        long from = time.millis();
        cluster.await(gateway().exit());
        assertThat(time.millis() - from).isLessThan(2000);
        assertThat(events.lines).contains("not handed over 1");
    }

    @Test
    void anOutcomeThatAnOutageHeldUpIsStoredBeforeTheHandover() {
        FakeGateway other = startPeer();
        backend.next(BackendScript.status(201).after(100));
        FakeExchange running = reachBackend(PAY);
        store.down = true;
        running.await();
        time.advance(5000);
        CompletableFuture<Void> exited = gateway().exit();
        time.advance(600);
        store.down = false;
        cluster.await(exited);
        assertThat(other.call(PAY).outcome()).isEqualTo(Outcome.REPLAYED);
    }
}
