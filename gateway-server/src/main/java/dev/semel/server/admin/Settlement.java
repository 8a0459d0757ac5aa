package dev.semel.server.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.ledger.Answer;
import dev.semel.core.ledger.Register;
import dev.semel.core.ledger.Standing;
import dev.semel.core.select.Percent;
import dev.semel.server.admin.Result.Kind;
import dev.semel.server.observe.JsonLogging;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one order. It finds all its records before it changes any, so a call that fails has changed nothing, and
 * one that has changed something always gets to say what.
 */
final class Settlement {
    private static final int AT_ONCE = 32;

    private final Desk desk;
    private final Order order;
    private final String client;
    private final Cursor cursor;
    private final long before;
    private final List<Result> results = new ArrayList<>();
    private @Nullable String next;
    private boolean storeFailed;

    Settlement(Desk desk, Order order, String client) {
        this.desk = desk;
        this.order = order;
        this.client = client;
        cursor = Cursor.of(order.cursor(), desk.store());
        // A released key can run, and be unknown again, before the scan ends. That run is not the one that was judged.
        before = Math.min(cursor.asOf(), order.before().orElse(Long.MAX_VALUE));
    }

    CompletableFuture<Void> run() {
        if (!order.ids().isEmpty()) {
            return inTurns(List.copyOf(order.ids()), 0, this::settleById);
        }
        return (order.keys().isEmpty() ? byFilter() : byKeys())
                .thenCompose(entries -> inTurns(entries, 0, this::settleListed));
    }

    long total(Result.Effect effect) {
        return results.stream().filter(result -> result.kind().effect == effect).count();
    }

    void writeMembers(JsonGenerator json) throws IOException {
        json.writeBooleanField("dryRun", order.dryRun());
        json.writeNumberField("changed", total(Result.Effect.CHANGED));
        json.writeNumberField("unchanged", total(Result.Effect.UNCHANGED));
        json.writeNumberField("inDoubt", total(Result.Effect.IN_DOUBT));
        cursor.writeMembers(json, next);
        json.writeArrayFieldStart("results");
        for (Result result : results) {
            json.writeStartObject();
            result.writeMembers(json, order);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private CompletableFuture<List<Register.Entry>> byFilter() {
        return new Walk(desk, null, order.selection()).page(cursor.position()).thenApply(page -> {
            next = page.next();
            return page.entries().stream()
                    .filter(entry -> Entries.claimedAt(entry) <= before)
                    .toList();
        });
    }

    /** One scan for all the keys, to its end, because only then is it known that a key has no second record. */
    private CompletableFuture<List<Register.Entry>> byKeys() {
        String only = order.keys().size() == 1 ? order.keys().iterator().next() : null;
        Map<String, Set<Register.Entry>> byKey = new LinkedHashMap<>();
        order.keys().forEach(key -> byKey.put(key, new TreeSet<>(Entries.OLDEST_FIRST)));
        int[] found = {0};
        return new Walk(desk, only, order.selection())
                .run(null, () -> 0, entries -> {
                    for (Register.Entry entry : entries) {
                        var records = byKey.get(
                                only == null && entry instanceof Register.Known known
                                        ? Entries.subject(known).key()
                                        : only);
                        if (records != null && records.add(entry)) {
                            Rejection.require(
                                    ++found[0] <= Order.MAX_NAMED,
                                    "These keys have more than " + Order.MAX_NAMED
                                            + " records. Name fewer, or add a filter.");
                        }
                    }
                    return true;
                })
                .thenApply(end -> unambiguous(byKey));
    }

    private List<Register.Entry> unambiguous(Map<String, Set<Register.Entry>> byKey) {
        List<Register.Entry> chosen = new ArrayList<>();
        byKey.forEach((key, records) -> {
            if (records.isEmpty()) {
                results.add(Result.notFound(Percent.text(key)));
            } else if (records.size() > 1 && !order.allRecords()) {
                records.forEach(entry -> results.add(Result.of(Kind.SEVERAL_RECORDS, entry)));
            } else {
                chosen.addAll(records);
            }
        });
        return chosen;
    }

    private <T> CompletableFuture<Void> inTurns(List<T> items, int from, Function<T, CompletableFuture<Result>> work) {
        if (from >= items.size()) {
            return completedFuture(null);
        }
        List<CompletableFuture<Result>> turn = items.subList(from, Math.min(from + AT_ONCE, items.size())).stream()
                .map(work)
                .toList();
        return CompletableFuture.allOf(turn.toArray(CompletableFuture<?>[]::new))
                .thenComposeAsync(
                        all -> {
                            turn.forEach(result -> results.add(result.join()));
                            return inTurns(items, from + AT_ONCE, work);
                        },
                        desk.loop());
    }

    private CompletableFuture<Result> settleById(String id) {
        return settleAsItIsNow(id, Result.notFound(id), new Result(Kind.STORE_FAILED, null, id));
    }

    private CompletableFuture<Result> settleListed(Register.Entry listed) {
        return settleAsItIsNow(
                listed.name(), Result.of(Kind.CHANGED_MEANWHILE, listed), Result.of(Kind.STORE_FAILED, listed));
    }

    /** It reads again even what was just listed: a claim that looked dead then may have been renewed since. */
    private CompletableFuture<Result> settleAsItIsNow(String id, Result ifGone, Result ifFailed) {
        if (storeFailed) {
            return completedFuture(ifFailed); // Waiting out the store's timeout for every turn would take minutes.
        }
        return desk.register()
                .get(id)
                .thenCompose(now -> now.filter(order.selection()::matches)
                        .map(this::settle)
                        .orElseGet(() -> completedFuture(ifGone)))
                .exceptionally(failure -> {
                    storeFailed = true;
                    return ifFailed;
                });
    }

    private CompletableFuture<Result> settle(Register.Entry entry) {
        Answer answer = order.answer();
        Kind obstacle = obstacle(entry, answer);
        if (obstacle != null) {
            return completedFuture(Result.of(obstacle, entry));
        }
        if (order.dryRun()) {
            return completedFuture(Result.of(answer == null ? Kind.WOULD_RELEASE : Kind.WOULD_COMPLETE, entry));
        }
        Kind done = answer == null ? Kind.RELEASED : Kind.COMPLETED;
        return (answer == null
                        ? desk.register().release(entry)
                        : desk.register().complete(entry, answer))
                .handle((changed, failure) -> {
                    storeFailed |= failure != null;
                    return logged(Result.of(
                            failure != null ? Kind.IN_DOUBT : changed ? done : Kind.CHANGED_MEANWHILE, entry));
                });
    }

    private @Nullable Kind obstacle(Register.Entry entry, @Nullable Answer answer) {
        Standing standing = entry instanceof Register.Known known ? known.standing() : null;
        if (standing == Standing.PROCESSING) {
            return Kind.STILL_PROCESSING;
        }
        if (standing != Standing.UNKNOWN && !order.force()) {
            return answer == null ? Kind.NEEDS_FORCE : Kind.NOT_UNKNOWN;
        }
        if (Entries.claimedAt(entry) > before) {
            return Kind.CLAIMED_LATER;
        }
        // The ledger would keep the answer without its body, which is not what was ordered.
        return answer == null
                        || desk.store().hasRoomFor(entry.name(), (int)
                                requireNonNull(answer.body()).length())
                ? null
                : Kind.NO_ROOM;
    }

    private Result logged(Result result) {
        if (result.kind().effect != Result.Effect.UNCHANGED) {
            Answer answer = order.answer();
            JsonLogging.lines().add(json -> {
                json.writeStringField("level", "warn");
                json.writeStringField("message", "An operator settled a key");
                json.writeStringField("action", answer == null ? "release" : "complete");
                json.writeStringField("reason", order.reason());
                json.writeStringField("client", client);
                if (answer != null) {
                    json.writeNumberField("givenStatus", answer.status());
                }
                result.writeMembers(json, order);
            });
        }
        return result;
    }
}
