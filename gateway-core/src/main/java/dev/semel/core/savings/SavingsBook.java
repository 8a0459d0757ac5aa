package dev.semel.core.savings;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Loop;
import dev.semel.core.async.RepeatingTask;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import java.time.LocalDate;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds this gateway's counts to the day's table about once a second, and reads the tables of all. A batch is repeated
 * until the store confirms it, so an outage loses nothing. Days are in UTC, by the store's clock.
 */
public final class SavingsBook {
    public static final int KEPT_DAYS = 400;

    private static final long FLUSH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Store store;
    private final Loop loop;
    private final String gateway;
    private final SavingsCounter counter;
    private final RepeatingTask task;
    private final NavigableMap<LocalDate, Savings> waiting = new TreeMap<>();

    /** The store may or may not have this batch, so nothing more is added to it. */
    private Map.@Nullable Entry<LocalDate, Savings> unconfirmed;

    private long batchNumber;

    public SavingsBook(Store store, Loop loop, String gateway, SavingsCounter counter) {
        this.store = store;
        this.loop = loop;
        this.gateway = gateway;
        this.counter = counter;
        task = new RepeatingTask(loop, FLUSH_NANOS, this::flush);
    }

    /** It must be called on the store's loop, as must {@link #stop}. */
    public void start() {
        task.runNow();
    }

    public CompletableFuture<Void> stop() {
        task.stop();
        return task.runNow().thenCompose(ended -> flush()).thenAccept(pause -> {});
    }

    /** Today and the days before it. Any thread may ask. */
    public CompletableFuture<NavigableMap<LocalDate, Savings>> read(int days) {
        return loop.submit(() -> task.runNow().thenCompose(flushed -> readStored(days)));
    }

    private CompletableFuture<NavigableMap<LocalDate, Savings>> readStored(int days) {
        NavigableMap<LocalDate, Savings> read = new TreeMap<>();
        return CompletableFuture.allOf(Stream.iterate(today(), day -> day.minusDays(1))
                        .limit(days)
                        .map(day -> table(day)
                                .read()
                                .thenAccept(stored -> read.put(day, new SavingsDay(stored.rows()).savings)))
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> read);
    }

    private CompletableFuture<Long> flush() {
        Savings counted = counter.take();
        if (!counted.lines().isEmpty()) {
            waiting.computeIfAbsent(today(), absent -> new Savings()).add(counted);
        }
        return writeWaiting().thenApply(written -> FLUSH_NANOS);
    }

    private CompletableFuture<Void> writeWaiting() {
        if (unconfirmed == null && !waiting.isEmpty()) {
            unconfirmed = waiting.pollFirstEntry();
            batchNumber++;
        }
        Map.Entry<LocalDate, Savings> batch = unconfirmed;
        if (batch == null) {
            return completedFuture(null);
        }
        return table(batch.getKey())
                .update(
                        rows -> new SavingsDay(rows)
                                .with(gateway, batchNumber, batch.getValue())
                                .toRows(),
                        TimeUnit.DAYS.toMillis(KEPT_DAYS))
                .thenCompose(written -> {
                    unconfirmed = null;
                    return writeWaiting();
                });
    }

    private LocalDate today() {
        return LocalDate.ofEpochDay(TimeUnit.MILLISECONDS.toDays(store.nowMillis()));
    }

    private StoredTable table(LocalDate day) {
        return new StoredTable(store, loop, SavingsDay.NAME_PREFIX + day);
    }
}
