package dev.semel.core.recovery;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.RepeatingTask;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.Liveness;
import dev.semel.core.record.StoreNames;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Tells other gateways that this one is alive, and that its recovery is getting on. */
final class Heartbeat {
    /** After an outage, beats must be back before a gateway that starts then can miss them. */
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final int BYTES = Store.VERSION_BYTES + 3 * Long.BYTES;

    /**
     * What a beat says.
     *
     * @param count rises with each beat, unless the gateway's checks of the store keep failing
     * @param atMillis by the store's clock
     * @param room how many more entries the gateway can remember
     */
    record Beat(long count, long atMillis, long room) {}

    private final Ledger ledger;
    private final Liveness liveness;
    private final String name;
    private final RepeatingTask task;

    /** That of the last beat which is known to have been stored. */
    private byte[] version;

    private long count;
    private boolean checkedSinceBeat;
    private boolean lastCheckFailed;

    Heartbeat(Ledger ledger) {
        this.ledger = ledger;
        liveness = ledger.gateway().liveness();
        name = StoreNames.heartbeat(ledger.gateway().id());
        version = StoredTable.newVersion(ledger.loop());
        task = new RepeatingTask(ledger.loop(), RETRY_NANOS, this::beat);
    }

    static CompletableFuture<Optional<Beat>> read(Store store, long gateway) {
        return store.get(StoreNames.heartbeat(gateway)).thenApply(value -> {
            if (value == null || value.length < BYTES) {
                return Optional.empty();
            }
            ByteBuffer in = ByteBuffer.wrap(value).position(Store.VERSION_BYTES);
            return Optional.of(new Beat(in.getLong(), in.getLong(), in.getLong()));
        });
    }

    /** Beats now and from now on, and says whether this beat went through. */
    CompletableFuture<Boolean> beatNow() {
        return task.runNow()
                .thenApply(ended -> liveness.healthyNanos(ledger.loop().nanoTime() + 1) > 0);
    }

    /** A gateway that beats, but cannot reach all of the store, will never restore its keys. So that is no sign of life. */
    void noteCheck(boolean succeeded) {
        checkedSinceBeat |= succeeded;
        lastCheckFailed = !succeeded;
    }

    /** The store may have lost the heartbeats. */
    void distrustStore() {
        liveness.distrustStore();
        task.runNow();
    }

    CompletableFuture<Boolean> stop() {
        task.stop();
        return task.runNow().thenCompose(ended -> ledger.store().deleteAny(name));
    }

    private CompletableFuture<Long> beat() {
        count += checkedSinceBeat || !lastCheckFailed ? 1 : 0;
        checkedSinceBeat = false;
        // Each beat has a version of its own, so that one which lands late cannot replace a newer one.
        byte[] next = StoredTable.newVersion(ledger.loop());
        byte[] value = ByteBuffer.allocate(BYTES)
                .put(next)
                .putLong(count)
                .putLong(ledger.nowMillis())
                .putLong(ledger.gateway().recent().room())
                .array();
        return write(new Store.Write(value, Liveness.DEAD_AFTER_MILLIS))
                .whenComplete((written, failure) ->
                        liveness.noteBeat(failure == null, ledger.loop().nanoTime()))
                .thenApply(written -> {
                    version = next;
                    return Liveness.BEAT_INTERVAL_NANOS;
                });
    }

    /** The store has another version after a rollback, or if it took a beat that seemed to fail. */
    private CompletableFuture<Boolean> write(Store.Write beat) {
        Store store = ledger.store();
        return store.upsert(name, version, beat.value(), beat.ttlMillis())
                .thenCompose(written ->
                        written ? completedFuture(true) : store.update(name, present -> completedFuture(beat)));
    }
}
