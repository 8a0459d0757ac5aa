package dev.semel.server.copy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.savings.SavingsDay;
import dev.semel.core.store.StoredTable;
import java.util.concurrent.CompletableFuture;

/** Copies the counts of stopped duplicates. Both stores may have counted on one day. */
final class SavingsMerge {
    private SavingsMerge() {}

    static boolean isSavings(String name) {
        return name.startsWith(SavingsDay.NAME_PREFIX);
    }

    static CompletableFuture<CopyResult> merge(HashedEntry source, StoredTable destination, StoreCopy.Mode mode) {
        return destination.read().thenCompose(found -> {
            var rows = SavingsDay.merge(
                    found.rows(), StoredTable.decode(source.value()).rows());
            if (rows.equals(found.rows())) {
                return completedFuture(CopyResult.UNCHANGED);
            }
            CopyResult result = found.exists() ? CopyResult.UPDATED : CopyResult.ADDED;
            return mode == StoreCopy.Mode.DRY_RUN
                    ? completedFuture(result)
                    : destination
                            .compareAndSet(found, rows, source.ttlMillis())
                            .thenCompose(
                                    written -> written ? completedFuture(result) : merge(source, destination, mode));
        });
    }
}
