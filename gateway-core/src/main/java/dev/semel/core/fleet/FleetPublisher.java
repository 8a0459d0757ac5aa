package dev.semel.core.fleet;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Loop;
import dev.semel.core.async.RepeatingTask;
import dev.semel.core.fleet.GatewayReport.State;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Keeps this gateway's report, traffic and settings in the store, for the consoles of the others. It runs on the store's loop. */
public final class FleetPublisher {
    private static final long TICK_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A report that has not changed is repeated this often, to show that its gateway is alive. */
    static final long REPEAT_MILLIS = 3000;

    /** On a store that is not shared, only the next process reads the report. */
    private static final long UNSHARED_REPEAT_MILLIS = 30_000;

    /** The store may have lost the directory, so it is looked at between renewals too. */
    private static final long DIRECTORY_CHECK_MILLIS = 10_000;

    private static final long LARGE_TABLE_REPEAT_MILLIS = TimeUnit.HOURS.toMillis(1);

    /** What a gateway tells of itself. */
    public interface Source {
        GatewayReport.Profile profile();

        boolean isReady();

        List<TargetHealth> targets();

        /** How many requests have ended in each way since it started. */
        Map<String, Long> outcomes();

        /** Rows of a name and a value, without secrets. */
        List<List<String>> settings();
    }

    final FleetTables tables;
    final String id;
    final Source source;
    private final Store store;
    private final RepeatingTask task;
    private final byte[] version;
    private final Map<String, Long> counted = new HashMap<>();
    private final Traffic hour = new Traffic(Traffic.HOUR_STEPS, 0);
    private final Map<String, Written> written = new HashMap<>();
    private long startedAt;
    private long checkedAt;
    private long hourAt;
    private boolean stopped;
    private boolean refused;

    /** What the store has confirmed for one table. */
    private record Written(Object content, long at) {}

    public FleetPublisher(Store store, Loop loop, String id, Source source) {
        this.store = store;
        this.id = id;
        this.source = source;
        tables = new FleetTables(store, loop);
        version = StoredTable.newVersion(loop);
        task = new RepeatingTask(loop, TICK_NANOS, this::publish);
    }

    public void start() {
        startedAt = store.nowMillis();
        task.runNow();
    }

    /** Says that this gateway has stopped cleanly. */
    public CompletableFuture<Void> stop() {
        if (startedAt == 0) {
            return completedFuture(null);
        }
        task.stop();
        return task.runNow().thenCompose(ended -> {
            stopped = true;
            return publish().thenAccept(pause -> {});
        });
    }

    /** Whether the last attempt to publish failed, which shows a store that refuses writes even when no request comes. */
    boolean isRefused() {
        return refused;
    }

    /** This gateway as it is now. */
    GatewayReport report() {
        long now = store.nowMillis();
        hour.advanceTo(now);
        source.outcomes().forEach((outcome, total) -> {
            long added = total - counted.getOrDefault(outcome, 0L);
            if (added > 0) {
                hour.addNow(outcome, added);
                counted.put(outcome, total);
            }
        });
        State state = stopped ? State.STOPPED : source.isReady() ? State.READY : State.NOT_READY;
        return new GatewayReport(
                id,
                source.profile(),
                state,
                startedAt,
                now,
                hourAt,
                source.targets(),
                hour.window(GatewayReport.RECENT_STEPS, now));
    }

    Traffic hour() {
        return hour;
    }

    private CompletableFuture<Long> publish() {
        // The report comes first, so that traffic is counted in its own step while the store is down.
        GatewayReport report = report();
        List<List<String>> rows = report.toRows();
        return stayListed()
                .thenCompose(listed ->
                        write(tables.settings(id), report.profile(), LARGE_TABLE_REPEAT_MILLIS, source::settings))
                .thenCompose(settled -> write(
                        tables.report(id),
                        rows.subList(1, rows.size()),
                        store.isShared() ? REPEAT_MILLIS : UNSHARED_REPEAT_MILLIS,
                        () -> rows))
                .thenCompose(reported -> writeHour())
                .whenComplete((done, failure) -> refused = failure != null)
                .thenApply(done -> TICK_NANOS);
    }

    private CompletableFuture<Void> stayListed() {
        if (!hasPassed(DIRECTORY_CHECK_MILLIS, checkedAt)) {
            return completedFuture(null);
        }
        return tables.directory()
                .read()
                .thenCompose(directory -> {
                    List<String> own = directory.rows().stream()
                            .filter(row -> row.get(0).equals(id))
                            .findFirst()
                            .orElse(null);
                    if (own == null) {
                        written.clear();
                        hourAt = 0;
                    }
                    return own == null || hasPassed(FleetTables.RENEW_MILLIS, Long.parseLong(own.get(1)))
                            ? tables.renew(id)
                            : completedFuture(null);
                })
                .thenRun(() -> checkedAt = store.nowMillis());
    }

    private CompletableFuture<Void> writeHour() {
        if (!hasPassed(FleetTables.RENEW_MILLIS, hourAt)) {
            return completedFuture(null);
        }
        long now = store.nowMillis();
        List<List<String>> rows = hour.toRows();
        return write(tables.hour(id), rows, LARGE_TABLE_REPEAT_MILLIS, () -> rows)
                .thenRun(() -> hourAt = now);
    }

    /** Writes a table if its content has changed, or if it is time to repeat it. */
    private CompletableFuture<Void> write(
            StoredTable table, Object content, long repeatMillis, Supplier<List<List<String>>> rows) {
        Written last = written.get(table.name());
        if (last != null && last.content.equals(content) && !hasPassed(repeatMillis, last.at)) {
            return completedFuture(null);
        }
        long now = store.nowMillis();
        written.remove(table.name());
        return table.overwrite(version, rows.get(), FleetTables.TTL_MILLIS)
                .thenRun(() -> written.put(table.name(), new Written(content, now)));
    }

    /** Also true if the store's clock has been set back by that much. */
    private boolean hasPassed(long millis, long since) {
        return Math.abs(store.nowMillis() - since) >= millis;
    }
}
