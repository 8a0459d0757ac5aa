package dev.semel.core.reconcile;

import dev.semel.core.async.Futures;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.LedgerListener;
import dev.semel.core.memory.MemoryBudget;
import dev.semel.core.policy.ProbePolicy;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One gateway's part in looking after unknown keys: it indexes them, counts them, finds those of dead gateways, and
 * probes them. The work runs on one event loop, and any thread may call.
 */
public final class Reconciler implements LedgerListener {
    private final ReconcileContext context;
    private final MemoryBudget memory;
    private final UnknownKeyMonitor monitor;
    private final UnknownKeySweeper sweeper;
    private final ControlKeeper controls;
    private final ConsumerWatch consumers = new ConsumerWatch();
    private Map<String, OutcomeProbe> probesByRoute = Map.of();
    private List<BackgroundProber> probers = List.of();

    /** {@code memory} is the budget for the responses to probes. */
    public Reconciler(ReconcileContext context, MemoryBudget memory) {
        this.context = context;
        this.memory = memory;
        monitor =
                new UnknownKeyMonitor(context, keys -> probers.forEach(prober -> prober.update(keys)), this::settlesBy);
        controls = new ControlKeeper(context);
        sweeper = new UnknownKeySweeper(context, monitor, consumers);
    }

    public void start() {
        // A sweep before the first count would add every unknown key to the index again.
        context.loop().execute(() -> monitor.checkNow().thenRun(sweeper::start));
    }

    /** Replaces the routes' probes. They must belong to this reconciler's loop. */
    public void setProbes(Collection<OutcomeProbe> probes) {
        context.loop().execute(() -> {
            probesByRoute = probes.stream().collect(Collectors.toMap(OutcomeProbe::route, probe -> probe));
            probers.forEach(BackgroundProber::stop);
            probers = probes.stream()
                    .flatMap(probe -> Stream.ofNullable(probe.policy().background())
                            .map(background -> new BackgroundProber(context, probe, background, memory)))
                    .toList();
            for (BackgroundProber prober : probers) {
                prober.update(monitor.unknownKeys());
                prober.start();
            }
        });
    }

    /** The result waits for the index, so that every gateway lists a key by the time that its client hears of it. */
    @Override
    public CompletableFuture<Void> becameUnknown(Ledger ledger, StoredRecord record) {
        KeyAdmin.Known key = new KeyAdmin(ledger).asUnknown(record);
        return ledger.loop().resumeAfter(context.loop().submit(() -> {
            OutcomeProbe probe = probesByRoute.get(key.route());
            return probe == null ? index(key) : CompletableFuture.allOf(index(key), controls.lost(key, probe.policy()));
        }));
    }

    @Override
    public void completed(Ledger ledger, StoredRecord claim, StoredResponse response) {
        if (ControlKeeper.canBeControl(claim, response)) {
            long at = ledger.nowMillis();
            withProbe(claim, (key, policy) -> controls.succeeded(key, policy, at));
        }
    }

    @Override
    public void consumerHolds(String name, RecordVersion claim, long untilMillis) {
        consumers.watch(name, claim, untilMillis);
    }

    @Override
    public void consumerEnded(RecordVersion claim) {
        consumers.forget(claim);
    }

    @Override
    public void erased(Ledger ledger, StoredRecord record) {
        withProbe(record, controls::erased);
    }

    @Override
    public void lateOutcome(Ledger ledger, StoredRecord claim, String detail) {
        KeyAdmin.Known key = new KeyAdmin(ledger).asUnknown(claim);
        KeyHistory.Event event = new KeyHistory.Event(
                ledger.nowMillis(),
                "gateway",
                "late_outcome",
                "the key had been settled wrongly",
                key.key(),
                key.name(),
                key.route(),
                detail);
        context.loop().execute(() -> context.history().recordAutomatic(event));
    }

    @Override
    public void gatewayDied(Ledger ledger, long gateway) {
        context.loop().execute(sweeper::requestSweep);
    }

    /** An operator has settled keys, so the count is out of date. */
    public void keysSettled() {
        context.loop().execute(() -> {
            monitor.forgetFindings();
            monitor.checkNow();
        });
    }

    /** Null until the keys have been counted once. While the store is down, the last count stays. */
    public @Nullable UnknownKeyCount count() {
        return monitor.count();
    }

    /**
     * Whether the index is complete. It is not while a sweep looks for the keys of a dead gateway, and this waits a
     * little for such a sweep. Any thread may ask.
     */
    public CompletableFuture<Boolean> awaitIndex() {
        return context.loop().submit(sweeper::awaitSwept);
    }

    /** Stops, and writes what is still queued. If that fails, it asks the other gateways for a sweep. */
    public CompletableFuture<Void> stop() {
        return context.loop().submit(() -> {
            monitor.stop();
            SegmentedLog log = context.index().log;
            return Futures.all(probers.stream().map(BackgroundProber::stop).toList())
                    .thenCompose(stopped -> log.stop())
                    .thenCompose(flushed -> {
                        if (log.hasQueuedRows()) {
                            sweeper.requestSweep();
                        }
                        return CompletableFuture.allOf(
                                sweeper.stop(),
                                controls.stop(),
                                context.history().stop());
                    });
        });
    }

    private CompletableFuture<Void> index(KeyAdmin.Known unknown) {
        SegmentedLog log = context.index().log;
        if (!log.append(IndexedKey.of(unknown).toRow())) {
            sweeper.requestSweep();
            return CompletableFuture.allOf();
        }
        return log.flush();
    }

    private long settlesBy(KeyAdmin.Known unknown) {
        OutcomeProbe probe = probesByRoute.get(unknown.route());
        return probe == null ? 0 : probe.settlesBy(unknown);
    }

    private void withProbe(StoredRecord record, BiConsumer<KeyAdmin.Known, ProbePolicy> work) {
        context.loop().execute(() -> {
            KeyAdmin.Known key = context.keys().asUnknown(record);
            OutcomeProbe probe = probesByRoute.get(key.route());
            if (probe != null) {
                work.accept(key, probe.policy());
            }
        });
    }
}
