package dev.semel.core.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Loop;
import dev.semel.core.store.Store;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The audit trail of keys, kept in the store so that every gateway shows the same one.
 *
 * <p>What operators did and what gateways did by themselves are two logs, so that a flood of probes cannot push out an
 * operator's entries. An instance belongs to one event loop.
 */
public final class KeyHistory {
    public static final int MAX_PAGE_EVENTS = 1000;

    private static final long RETENTION_MILLIS = TimeUnit.DAYS.toMillis(400);

    /** About 16 MB for operators, and 4 MB for probes and expiries. */
    private static final int OPERATOR_SEGMENTS = 1024;

    private static final int AUTOMATIC_SEGMENTS = 256;
    private static final Pattern CURSOR = Pattern.compile("(\\w+)\\.(\\d{1,9})-(\\w+)\\.(\\d{1,9})");

    /** No segment's id sorts after {@code z}. */
    private static final String START = "z.0-z.0";

    /**
     * One change of one key. It holds no captured value and no response, so erasing a key need not touch it.
     *
     * @param actor an operator's name, or {@code probe} or {@code gateway}
     * @param action {@code release}, {@code complete}, {@code erase}, {@code expire}, {@code hold} or {@code late_outcome}
     * @param detail such as the status that was stored; it may be empty
     */
    public record Event(
            long atMillis,
            String actor,
            String action,
            String reason,
            String key,
            String id,
            String route,
            String detail) {
        private List<String> toRow() {
            return List.of(
                    Long.toString(atMillis + RETENTION_MILLIS),
                    Long.toString(atMillis),
                    actor,
                    action,
                    reason,
                    key,
                    id,
                    route,
                    detail);
        }

        public static Event fromRow(List<String> row) {
            return new Event(
                    Long.parseLong(row.get(1)),
                    row.get(2),
                    row.get(3),
                    row.get(4),
                    row.get(5),
                    row.get(6),
                    row.get(7),
                    row.get(8));
        }
    }

    /** Some events, newest first; {@code next} is null on the last page. */
    public record Page(List<Event> events, @Nullable String next) {}

    private final SegmentedLog byOperators;
    private final SegmentedLog automatic;

    public KeyHistory(Store store, Loop loop) {
        byOperators = new SegmentedLog(store, loop, "{history}operators", OPERATOR_SEGMENTS);
        automatic = new SegmentedLog(store, loop, "{history}automatic", AUTOMATIC_SEGMENTS);
    }

    /** Completes when the event is stored or the first attempt has failed. After a failure, attempts go on. */
    public CompletableFuture<Void> recordByOperator(Event event) {
        byOperators.append(event.toRow());
        return byOperators.flush();
    }

    void recordAutomatic(Event event) {
        automatic.append(event.toRow());
    }

    /** Whether the text has the form of the cursor that a page gives. */
    public static boolean isCursor(String text) {
        return CURSOR.matcher(text).matches();
    }

    /** Reads both logs backwards, and merges them by time. The cursor holds a position in each. */
    public CompletableFuture<Page> list(Predicate<Event> filter, @Nullable String cursor, int limit) {
        Matcher at = CURSOR.matcher(cursor == null ? START : cursor);
        if (!at.matches()) {
            throw new IllegalArgumentException("not a cursor of the history");
        }
        return automatic
                .flush()
                .thenCompose(flushed -> byOperators.segmentIds())
                .thenCombine(
                        automatic.segmentIds(),
                        (first, second) -> List.of(
                                new Reader(byOperators, first, at.group(1), Integer.parseInt(at.group(2))),
                                new Reader(automatic, second, at.group(3), Integer.parseInt(at.group(4)))))
                .thenCompose(readers -> fill(readers, filter, limit, new LinkedHashSet<>()));
    }

    /** Stores what is still queued, if the store allows. */
    public CompletableFuture<Void> stop() {
        return CompletableFuture.allOf(byOperators.stop(), automatic.stop());
    }

    private static CompletableFuture<Page> fill(
            List<Reader> readers, Predicate<Event> filter, int limit, Set<Event> found) {
        while (true) {
            for (Reader reader : readers) {
                if (reader.needsSegment()) {
                    return reader.readSegment().thenCompose(read -> fill(readers, filter, limit, found));
                }
            }
            Reader newest = readers.stream()
                    .filter(reader -> !reader.events.isEmpty())
                    .max(Comparator.comparingLong(reader -> reader.events.getLast().atMillis))
                    .orElse(null);
            if (newest == null) {
                return completedFuture(new Page(List.copyOf(found), null));
            }
            if (filter.test(newest.events.getLast())) {
                if (found.size() == limit) {
                    String next =
                            readers.get(0).position() + "-" + readers.get(1).position();
                    return completedFuture(new Page(List.copyOf(found), next));
                }
                found.add(newest.events.getLast());
            }
            newest.events.removeLast();
        }
    }

    /** Goes backwards through one log. A segment only grows at its end, so an id and a count of rows mark a place. */
    private static final class Reader {
        final ArrayDeque<Event> events = new ArrayDeque<>();
        private final SegmentedLog log;
        private final TreeSet<String> unread;
        private final int firstRows;
        private String segment;

        Reader(SegmentedLog log, List<String> ids, String segment, int rows) {
            this.log = log;
            this.segment = segment;
            firstRows = rows;
            unread = new TreeSet<>(new TreeSet<>(ids).headSet(segment, true));
        }

        boolean needsSegment() {
            return events.isEmpty() && !unread.isEmpty();
        }

        CompletableFuture<Void> readSegment() {
            String id = requireNonNull(unread.pollLast());
            long rows = id.equals(segment) ? firstRows : Long.MAX_VALUE;
            segment = id;
            return log.read(id)
                    .thenAccept(read ->
                            read.rows().stream().limit(rows).map(Event::fromRow).forEach(events::add));
        }

        /** An empty log ends here too, so that what is added to it later does not turn up among older pages. */
        String position() {
            return events.isEmpty() ? "0.0" : segment + "." + events.size();
        }
    }
}
