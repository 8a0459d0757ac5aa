package dev.semel.core.fleet;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.async.Loop;
import dev.semel.core.fleet.GatewayReport.State;
import dev.semel.core.ledger.Liveness;
import dev.semel.core.store.StoredTable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Reads what the other gateways have published. It calls the store only when it is asked, and any thread may ask. */
public final class FleetReader {
    /** A console must still be told of a store that hangs, so the store is not waited for longer. */
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Long enough for one report to be missed. */
    private static final long SILENT_AFTER_MILLIS = 2 * FleetPublisher.REPEAT_MILLIS + 1000;

    private final FleetPublisher self;
    private final FleetTables tables;
    private final Loop loop;
    private final Liveness liveness;
    private Map<String, Peer> peers = Map.of();
    private long readAt;
    private CompletableFuture<Void> reading = completedFuture(null);

    private record Peer(GatewayReport report, Traffic hour) {}

    public FleetReader(FleetPublisher self, Liveness liveness) {
        this.self = self;
        this.liveness = liveness;
        tables = self.tables;
        loop = tables.loop();
    }

    /** It does not fail with the store. */
    public CompletableFuture<Fleet> read() {
        return loop.submit(() -> refresh().thenApply(refreshed -> fleet()));
    }

    /** Rows of a name and a value. There are none if the store does not know this gateway. */
    public CompletableFuture<List<List<String>>> settingsOf(String gateway) {
        return loop.submit(() -> gateway.equals(self.id)
                ? completedFuture(self.source.settings())
                : tables.settings(gateway).read().thenApply(StoredTable.Snapshot::rows));
    }

    private CompletableFuture<Void> refresh() {
        if (reading.isDone()) {
            reading = readPeers().exceptionally(failure -> {
                Failures.logIfUnexpected("Reading the other gateways' reports", failure);
                return null;
            });
        }
        return reading.acceptEither(loop.delay(PATIENCE_NANOS), either -> {});
    }

    private CompletableFuture<Void> readPeers() {
        long now = tables.store().nowMillis();
        return tables.directory()
                .read()
                .thenCompose(directory -> Futures.all(directory.rows().stream()
                        .map(row -> row.get(0))
                        .filter(id -> !id.equals(self.id))
                        .map(this::readPeer)
                        .toList()))
                .thenAccept(read -> {
                    Map<String, Peer> found = new HashMap<>();
                    read.forEach(peer -> peer.ifPresent(present -> found.put(present.report.id(), present)));
                    peers = found;
                    readAt = now;
                });
    }

    private CompletableFuture<Optional<Peer>> readPeer(String id) {
        return tables.report(id).read().thenCompose(stored -> {
            GatewayReport report;
            try {
                report = judge(GatewayReport.ofRows(id, stored.rows()));
            } catch (IllegalArgumentException | IndexOutOfBoundsException missingOrDamaged) {
                return completedFuture(Optional.empty());
            }
            return hourOf(report).thenApply(hour -> Optional.of(new Peer(report, hour)));
        });
    }

    private CompletableFuture<Traffic> hourOf(GatewayReport report) {
        Peer known = peers.get(report.id());
        return known != null && known.report.hourAt() == report.hourAt()
                ? completedFuture(known.hour)
                : tables.hour(report.id())
                        .read()
                        .thenApply(stored -> Traffic.of(stored.rows(), Traffic.HOUR_STEPS, report.at()));
    }

    /** Silence proves a death only if the store could have taken the reports, as it took this gateway's heartbeats. */
    private GatewayReport judge(GatewayReport report) {
        long silentMillis = tables.store().nowMillis() - report.at();
        if (!report.state().isRunning()) {
            return report;
        }
        if (!tables.store().isShared()
                || (silentMillis > Liveness.DEAD_AFTER_MILLIS
                        && liveness.healthyNanos(loop.nanoTime()) >= Liveness.DEAD_AFTER_NANOS)) {
            return report.as(State.DIED);
        }
        return silentMillis > SILENT_AFTER_MILLIS ? report.as(State.SILENT) : report;
    }

    private Fleet fleet() {
        GatewayReport own = self.report();
        Traffic all = self.hour().window(Traffic.HOUR_STEPS, own.at());
        for (Peer peer : peers.values()) {
            // The two overlap, and a step's count only grows.
            all.merge(peer.hour.window(Traffic.HOUR_STEPS, own.at()).merge(peer.report.recent(), Math::max), Long::sum);
        }
        Stream<GatewayReport> others = peers.values().stream()
                .map(Peer::report)
                .sorted(Comparator.comparing(GatewayReport::startedAt).reversed());
        return new Fleet(
                own.at(),
                Stream.concat(Stream.of(own), others).toList(),
                all,
                !tables.store().isShared() || own.at() - readAt < SILENT_AFTER_MILLIS,
                self.isRefused());
    }
}
