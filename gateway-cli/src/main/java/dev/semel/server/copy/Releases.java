package dev.semel.server.copy;

import dev.semel.core.reconcile.KeyHistory;
import dev.semel.core.store.StoredTable;
import dev.semel.server.store.BlockingStore;
import dev.semel.server.wire.NettyLoop;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** The keys that operators and probes have released, by one store's history. It tells a released record from a lost one. */
final class Releases {
    private static final String SEGMENT = "\\{history}\\w+-.*";

    private final Map<String, Long> latestByName = new HashMap<>();

    static Releases readFrom(BlockingStore store, NettyLoop loop) throws IOException {
        var releases = new Releases();
        String cursor = null;
        do {
            String from = cursor;
            var page = store.call(
                    view -> new KeyHistory(view, loop).list(event -> true, from, KeyHistory.MAX_PAGE_EVENTS));
            page.events().forEach(releases::add);
            cursor = page.next();
        } while (cursor != null);
        return releases;
    }

    /** Takes in the entry's events, if it is a segment of the history. */
    void addFrom(HashedEntry entry) {
        if (entry.name().matches(SEGMENT)) {
            StoredTable.decode(entry.value()).rows().stream()
                    .map(KeyHistory.Event::fromRow)
                    .forEach(this::add);
        }
    }

    /** Whether its key was released after the entry was written. */
    boolean covers(HashedEntry entry) {
        long writtenAt = entry.record() == null ? 0 : entry.record().updatedAt();
        return entry.possibleNames().stream().anyMatch(name -> latestByName.getOrDefault(name, -1L) >= writtenAt);
    }

    private void add(KeyHistory.Event event) {
        if (event.action().equals("release")) {
            latestByName.merge(event.id(), event.atMillis(), Math::max);
        }
    }
}
