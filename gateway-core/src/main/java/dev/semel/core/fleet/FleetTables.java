package dev.semel.core.fleet;

import dev.semel.core.async.Loop;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoredTable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The names under which gateways publish. Every release leaves this group out of key listings and copies. */
record FleetTables(Store store, Loop loop) {
    static final long TTL_MILLIS = TimeUnit.DAYS.toMillis(1);

    /** A running gateway renews its row in the directory this often. */
    static final long RENEW_MILLIS = TimeUnit.MINUTES.toMillis(1);

    private static final int MAX_LISTED = 256;
    private static final int MAX_ENDED = 32;

    /** Each row has a gateway's id, and when it last renewed that row. The latest comes first. */
    StoredTable directory() {
        return table("reports");
    }

    StoredTable report(String gateway) {
        return table("report-" + gateway);
    }

    StoredTable hour(String gateway) {
        return table("traffic-" + gateway);
    }

    StoredTable settings(String gateway) {
        return table("settings-" + gateway);
    }

    /** Puts this gateway first, and removes the gateways that no longer fit, with their tables. */
    CompletableFuture<Void> renew(String gateway) {
        long now = store.nowMillis();
        List<String> dropped = new ArrayList<>();
        return directory()
                .update(
                        rows -> {
                            dropped.clear();
                            List<List<String>> kept = new ArrayList<>();
                            kept.add(List.of(gateway, Long.toString(now)));
                            int ended = 0;
                            for (List<String> row : rows) {
                                if (row.get(0).equals(gateway)) {
                                    continue;
                                }
                                long age = now - Long.parseLong(row.get(1));
                                if (age > TTL_MILLIS
                                        || kept.size() == MAX_LISTED
                                        || (age > 3 * RENEW_MILLIS && ++ended > MAX_ENDED)) {
                                    dropped.add(row.get(0));
                                } else {
                                    kept.add(row);
                                }
                            }
                            return kept;
                        },
                        TTL_MILLIS)
                .thenCompose(listed -> CompletableFuture.allOf(dropped.stream()
                        .flatMap(id -> Stream.of(report(id), hour(id), settings(id)))
                        .map(table -> store.deleteAny(table.name()))
                        .toArray(CompletableFuture<?>[]::new)));
    }

    private StoredTable table(String name) {
        return new StoredTable(store, loop, "{gateways}" + name);
    }
}
