package dev.semel.server.admin.keys;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.codec.Json;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.reconcile.ReconcileContext;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.UnreadableRecordException;
import dev.semel.core.store.StoreException;
import dev.semel.server.admin.api.AdminApiException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one {@link SettleRequest}.
 *
 * <p>It finds all the records before it changes any. So a call that fails has changed nothing, and a call that has
 * changed something always reports what. Each change is a compare-and-swap on the record as it was just read.
 */
final class SettleOperation {
    private static final int CONCURRENCY = 32;

    /** A record that was found, and what to do with it. {@code soughtKey} is empty unless it was found by its key. */
    private record Change(KeyAdmin.Entry entry, String soughtKey, SettleAction action, long claimedBy) {}

    /** One item of the response. Its subject is the record as it was before, or the name that has no record. */
    private record Item(SettleResult result, Json.Members subject) {
        static Item of(SettleResult result, KeyAdmin.Entry entry, String soughtKey) {
            return new Item(result, json -> KeyJson.writeMembers(json, entry, soughtKey));
        }

        static Item of(SettleResult result, Change change) {
            return of(result, change.entry, change.soughtKey);
        }

        Item with(String confirmation) {
            return new Item(result, json -> {
                subject.writeTo(json);
                json.writeStringField("confirmation", confirmation);
            });
        }
    }

    private final ReconcileContext context;
    private final SettleRequest request;
    private final AuditTrail audit;
    private final ScanCursor cursor;
    private final long before;
    private final Map<String, Change> changes = new LinkedHashMap<>();
    private final List<Item> results = new ArrayList<>();
    private @Nullable String next;
    private @Nullable String purgeError;
    private boolean storeFailed;

    SettleOperation(ReconcileContext context, SettleRequest request, AuditTrail audit) {
        this.context = context;
        this.request = request;
        this.audit = audit;
        cursor = ScanCursor.of(request.cursor(), context.store());
        // A released key can run, and be unknown again, before the scan ends. The operator has not judged that run.
        before = Math.min(cursor.asOf(), request.before());
    }

    CompletableFuture<Void> run() {
        SettleAction filterAction = request.filterAction();
        CompletableFuture<Void> found = filterAction == null ? findNamed() : findByFilter(filterAction);
        return found.thenCompose(all ->
                        inBatches(List.copyOf(changes.values()), 0, this::apply, (change, item) -> results.add(item)))
                .thenCompose(applied -> purgeErased());
    }

    void writeMembers(JsonGenerator json) throws IOException {
        json.writeBooleanField("dryRun", request.dryRun());
        json.writeNumberField("changed", total(SettleResult.Effect.CHANGED));
        json.writeNumberField("unchanged", total(SettleResult.Effect.UNCHANGED));
        json.writeNumberField("inDoubt", total(SettleResult.Effect.IN_DOUBT));
        cursor.writeMembers(json, next);
        KeyJson.writeTexts(json, "warnings", request.warnings());
        if (request.file() != null) {
            json.writeNumberField("skipped", request.file().skipped());
        }
        if (purgeError != null) {
            json.writeStringField("purgeError", purgeError);
        }
        json.writeArrayFieldStart("results");
        for (Item item : results) {
            json.writeStartObject();
            item.result.writeMembers(json);
            item.subject.writeTo(json);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private long total(SettleResult.Effect effect) {
        return results.stream().filter(item -> item.result.effect == effect).count();
    }

    private CompletableFuture<Void> findByFilter(SettleAction action) {
        return new KeyScan(context, null, request.filter())
                .page(cursor.position())
                .thenAccept(page -> {
                    next = page.next();
                    page.entries().stream()
                            .filter(entry -> entry.claimedAt() <= before)
                            .forEach(entry -> changes.put(entry.name(), new Change(entry, "", action, before)));
                });
    }

    private CompletableFuture<Void> findNamed() {
        Map<String, Map<String, KeyAdmin.Entry>> byKey = new HashMap<>();
        request.named().stream()
                .filter(named -> named.id() == null)
                .forEach(named -> byKey.put(named.key(), new TreeMap<>()));
        if (byKey.size() < 2 || !context.keys().scansForKeys()) {
            return inBatches(request.named(), 0, this::find, this::choose);
        }
        // Each look-up would be a scan, so one scan serves them all.
        return new KeyScan(context, null, request.filter())
                .run(null, entries -> {
                    for (KeyAdmin.Entry entry : entries) {
                        if (entry instanceof KeyAdmin.Known known && byKey.containsKey(known.key())) {
                            byKey.get(known.key()).put(known.name(), known);
                        }
                    }
                    return true;
                })
                .thenCompose(end -> inBatches(
                        request.named(),
                        0,
                        named -> named.id() == null
                                ? completedFuture(List.copyOf(
                                        requireNonNull(byKey.get(named.key())).values()))
                                : find(named),
                        this::choose));
    }

    /** Done even if nothing changed, so that repeating the call finishes a purge that failed. */
    private CompletableFuture<Void> purgeErased() {
        if (!request.erases() || request.dryRun() || next != null) {
            return completedFuture(null);
        }
        return context.store().purgeDeleted().exceptionally(failure -> {
            purgeError = "The erased data may still be on disk ("
                    + Failures.cause(failure).getMessage() + "). Repeat the command.";
            return null;
        });
    }

    private CompletableFuture<List<KeyAdmin.Entry>> find(Decision named) {
        return named.id() == null
                ? new KeyScan(context, PercentEncoding.octets(requireNonNull(named.key())), request.filter())
                        .all(SettleRequest.MAX_NAMED)
                : context.keys()
                        .get(named.id())
                        .thenApply(entry ->
                                entry.filter(request.filter()::matches).stream().toList());
    }

    private void choose(Decision named, List<KeyAdmin.Entry> records) {
        if (records.isEmpty()) {
            results.add(new Item(SettleResult.NOT_FOUND, named::writeName));
        }
        String soughtKey = named.id() == null ? requireNonNull(named.key()) : "";
        for (KeyAdmin.Entry entry : records) {
            if (records.size() > 1 && !request.allRecords()) {
                results.add(Item.of(SettleResult.SEVERAL_RECORDS, entry, soughtKey));
            } else if (named.contradicts(entry)) {
                results.add(Item.of(SettleResult.KEY_MISMATCH, entry, soughtKey));
            } else {
                Change change = new Change(entry, soughtKey, named.action(), Math.min(before, named.claimedBy()));
                Change earlier = changes.putIfAbsent(entry.name(), change);
                AdminApiException.require(
                        earlier == null || earlier.action.equals(change.action),
                        "The record " + entry.name() + " is named twice, with different actions.");
            }
        }
        AdminApiException.require(
                changes.size() + results.size() <= SettleRequest.MAX_NAMED,
                "These keys have more than " + SettleRequest.MAX_NAMED + " records. Name fewer, or add a filter.");
    }

    /** Reads the record again first, because a claim that looked dead when it was listed may have been renewed since. */
    private CompletableFuture<Item> apply(Change change) {
        if (storeFailed) {
            // Waiting for the store's timeout in every batch would take minutes.
            return completedFuture(Item.of(SettleResult.STORE_FAILED, change));
        }
        return context.keys()
                .get(change.entry.name())
                .thenCompose(current -> current.filter(request.filter()::matches)
                        .map(entry -> applyTo(entry, change))
                        .orElseGet(() -> completedFuture(Item.of(SettleResult.CHANGED_MEANWHILE, change))))
                .exceptionally(failure -> Item.of(resultOf(failure, /* isWrite= */ false), change));
    }

    /** Turns a failure into a result. After a failure of the store, the remaining changes are not tried. */
    private SettleResult resultOf(Throwable failure, boolean isWrite) {
        if (Failures.logIfUnexpected("Settling a key", failure)) {
            return SettleResult.GATEWAY_FAILED;
        }
        if (Failures.cause(failure) instanceof UnreadableRecordException) {
            return SettleResult.UNREADABLE;
        }
        storeFailed = true;
        return isWrite && StoreException.mayHaveApplied(failure) ? SettleResult.IN_DOUBT : SettleResult.STORE_FAILED;
    }

    private CompletableFuture<Item> applyTo(KeyAdmin.Entry entry, Change change) {
        SettleAction action = change.action;
        SettleResult obstacle = entry.isIn(KeyState.PROCESSING)
                ? SettleResult.STILL_PROCESSING
                : action.obstacle(entry, context.store());
        if (obstacle == null && entry.claimedAt() > change.claimedBy) {
            obstacle = SettleResult.CLAIMED_LATER;
        }
        String confirmation = Confirmation.of(entry, action, /* withResponse= */ request.file() != null);
        if (obstacle == null
                && request.confirmations() != null
                && !request.confirmations().contains(confirmation)) {
            obstacle = SettleResult.NOT_IN_DRY_RUN;
        }
        if (obstacle != null) {
            return completedFuture(Item.of(obstacle, entry, change.soughtKey));
        }
        if (request.dryRun()) {
            return completedFuture(Item.of(action.success(/* dryRun= */ true), entry, change.soughtKey)
                    .with(confirmation));
        }
        return action.apply(context.keys(), entry)
                .handle((changed, failure) -> failure != null
                        ? resultOf(failure, /* isWrite= */ true)
                        : changed ? action.success(/* dryRun= */ false) : SettleResult.CHANGED_MEANWHILE)
                .thenCompose(result -> audit.record(action, result, entry, change.soughtKey)
                        .thenApply(recorded -> Item.of(result, entry, change.soughtKey)));
    }

    /** Works on a bounded number of items at a time, and hands over the results in the items' order. */
    private <T, R> CompletableFuture<Void> inBatches(
            List<T> items, int from, Function<T, CompletableFuture<R>> work, BiConsumer<T, R> onResult) {
        if (from >= items.size()) {
            return completedFuture(null);
        }
        List<T> batch = items.subList(from, Math.min(from + CONCURRENCY, items.size()));
        return context.loop()
                .resumeAfter(Futures.all(batch.stream().map(work).toList()))
                .thenCompose(done -> {
                    IntStream.range(0, batch.size()).forEach(i -> onResult.accept(batch.get(i), done.get(i)));
                    return inBatches(items, from + CONCURRENCY, work, onResult);
                });
    }
}
