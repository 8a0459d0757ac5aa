package dev.semel.core.observe;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Loop;
import dev.semel.core.http.Observation;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestStats;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Counts what observe mode finds. Each gateway adds its counts to one table in the store about once a second, so the
 * report covers all gateways and outlives their restarts. Any thread may call.
 */
public final class ObserveReport {
    private static final long TTL_MILLIS = TimeUnit.DAYS.toMillis(30);
    private static final long FLUSH_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Clients choose the names of fields and headers, so these are bounded. Further ones count as {@code other}. */
    private static final int MAX_NAMES_PER_SECTION = 25;

    private static final int MAX_NAME_CHARS = 80;
    private static final int MAX_PENDING = 10_000;
    private static final String OTHER = "other";

    /** What a count is about. The names are part of the stored format. */
    public enum Section {
        /** Every request, by the outcome that it would have had. */
        WOULD,
        /** Duplicates that reached the backend, and would not have. */
        STOPPED,
        /** Requests that succeeded, and would have got an error. */
        HURT,
        DIFFERED,
        UNREAD_HEADER
    }

    /** One line of the report. */
    public record Item(String route, Section section, String name) {}

    /** The counts since {@code sinceMillis}, which is empty if nothing has been observed. */
    public record Totals(OptionalLong sinceMillis, Map<Item, Long> counts) {}

    private final Store store;
    private final Loop loop;
    private final StoredTable table;

    /** Guarded by this. */
    private Map<Item, Long> pending = new HashMap<>();

    public ObserveReport(Store store, Loop loop) {
        this.store = store;
        this.loop = loop;
        table = new StoredTable(store, loop, "{observe}report");
    }

    /** Counts a request that has ended with this status, if its route observes. */
    public void add(Request request, int status) {
        RequestStats stats = request.stats();
        if (stats.observation != null) {
            stats.observation.thenAccept(observation -> add(request.route(), observation, status));
        }
    }

    /** Any thread may call this, and the next two methods. */
    public CompletableFuture<Totals> read() {
        return loop.submit(
                () -> writePending().thenCompose(written -> table.read()).thenApply(stored -> decode(stored.rows())));
    }

    public CompletableFuture<Void> reset() {
        return loop.submit(() -> writePending().thenCompose(written -> table.update(rows -> List.of(), TTL_MILLIS)));
    }

    public CompletableFuture<Void> flush() {
        return loop.submit(this::writePending);
    }

    /** Counts that the store does not confirm are dropped, since adding them again could count them twice. */
    private CompletableFuture<Void> writePending() {
        Map<Item, Long> counts = takePending();
        return counts.isEmpty() ? completedFuture(null) : table.update(rows -> merge(rows, counts), TTL_MILLIS);
    }

    private synchronized void add(String route, Observation observation, int status) {
        if (pending.isEmpty()) {
            loop.execute(() -> loop.schedule(FLUSH_NANOS, this::writePending));
        }
        Outcome would = observation.would();
        boolean succeeded = status < 400;
        count(route, Section.WOULD, would.code());
        if (would == Outcome.REPLAYED && succeeded && observation.storedStatus() >= 400) {
            count(route, Section.HURT, "replayed " + observation.storedStatus());
        } else if (would == Outcome.REPLAYED || would == Outcome.IN_PROGRESS) {
            count(route, Section.STOPPED, would.code());
        } else if (would.isRefusal() && would != Outcome.CLIENT_GONE && succeeded) {
            count(route, Section.HURT, would.code());
        }
        observation.differences().forEach(name -> count(route, Section.DIFFERED, name));
        observation.unreadKeyHeaders().forEach(name -> count(route, Section.UNREAD_HEADER, name));
    }

    private void count(String route, Section section, String name) {
        String bounded =
                pending.size() < MAX_PENDING ? name.substring(0, Math.min(name.length(), MAX_NAME_CHARS)) : OTHER;
        pending.merge(new Item(route, section, bounded), 1L, Long::sum);
    }

    private synchronized Map<Item, Long> takePending() {
        Map<Item, Long> taken = pending;
        pending = new HashMap<>();
        return taken;
    }

    private List<List<String>> merge(List<List<String>> rows, Map<Item, Long> added) {
        Totals stored = decode(rows);
        Map<Item, Long> counts = stored.counts;
        Map<Item, Long> namesPerSection = new HashMap<>();
        counts.keySet()
                .forEach(item -> namesPerSection.merge(new Item(item.route, item.section, OTHER), 1L, Long::sum));
        added.forEach((item, count) -> {
            Item other = new Item(item.route, item.section, OTHER);
            boolean fits =
                    counts.containsKey(item) || namesPerSection.merge(other, 1L, Long::sum) <= MAX_NAMES_PER_SECTION;
            counts.merge(fits ? item : other, count, Long::sum);
        });
        List<List<String>> merged = new ArrayList<>();
        merged.add(List.of(Long.toString(stored.sinceMillis.orElse(store.nowMillis()))));
        counts.forEach(
                (item, count) -> merged.add(List.of(item.route, item.section.name(), item.name, count.toString())));
        return merged;
    }

    private static Totals decode(List<List<String>> rows) {
        Map<Item, Long> counts = new HashMap<>();
        rows.stream()
                .skip(1)
                .forEach(row -> counts.put(
                        new Item(row.get(0), Section.valueOf(row.get(1)), row.get(2)), Long.valueOf(row.get(3))));
        return new Totals(
                rows.stream()
                        .limit(1)
                        .mapToLong(row -> Long.parseLong(row.get(0)))
                        .findFirst(),
                counts);
    }
}
