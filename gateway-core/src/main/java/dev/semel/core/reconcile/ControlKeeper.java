package dev.semel.core.reconcile;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.async.Loop;
import dev.semel.core.http.WholeBody;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.ProbePolicy;
import dev.semel.core.protocol.DetectedProtocol;
import dev.semel.core.protocol.registry.Protocols;
import dev.semel.core.reconcile.ControlTable.Control;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes a gateway's successes to the {@link ControlTable}s, off the request path. Of a table's successes, only the newest
 * is written each second, and the last one before each loss. It runs on one event loop.
 */
final class ControlKeeper {
    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int TABLES_PER_INTERVAL = 50;
    private static final int MAX_WAITING_TABLES = 10_000;

    /** One for each second, which reaches back past the time that it takes to notice a dead gateway. */
    private static final int MAX_RECENT = 30;

    private static final int MAX_PINNED = 32;

    /** GraphQL, JSON-RPC and many plain APIs report a failure with a 200. Passing over a success does little harm. */
    private static final Pattern REPORTS_ERROR = Pattern.compile(
            "\"(errors?\"\\s*:\\s*(\\[\\s*[{\"]|\\{\\s*\"|\"[^\"]|true)|isError\"\\s*:\\s*true|(ok|success)\"\\s*:\\s*false)");

    /** Looking for these first spares most responses the pattern, which would be an eighth of their cost. */
    private static final List<String> ERROR_NAMES = List.of("rror", "ok\"", "success\"");

    private static final int ERROR_WINDOW = 1024;

    private sealed interface Change {}

    private record Success(StoredRecord claim, long at) implements Change {}

    private record Loss(long at, long heldUntil) implements Change {}

    private record Erasure(String recordName) implements Change {}

    /** The changes that one table has yet to get, the write that is under way, and the one that will follow it. */
    private static final class Backlog {
        final List<Change> changes = new ArrayList<>();
        CompletableFuture<Void> writing = completedFuture(null);

        @Nullable
        CompletableFuture<Void> next;
    }

    private final ReconcileContext context;
    private final Map<ControlTable, Backlog> backlogs = new LinkedHashMap<>();
    private Loop.Timer nextRound = Loop.Timer.NONE;
    private boolean stopped;

    ControlKeeper(ReconcileContext context) {
        this.context = context;
    }

    /** Whether the request surely had its effect, and its claim has what a probe needs. */
    static boolean canBeControl(StoredRecord claim, StoredResponse response) {
        WholeBody body = requireNonNullElse(response.body(), WholeBody.EMPTY);
        boolean callFailed = Protocols.any(DetectedProtocol::isFailure, response.headers())
                || Protocols.any(DetectedProtocol::isFailure, body.trailers());
        return response.status() / 100 == 2
                && !callFailed
                && claim.summary().attributes().get(RecordAttributes.Tag.PROBE_INPUT) != null
                && !reportsError(body.bytes()
                        .slice(0, Math.min(body.bytes().length(), ERROR_WINDOW))
                        .octets());
    }

    private static boolean reportsError(String json) {
        return ERROR_NAMES.stream().anyMatch(json::contains)
                && REPORTS_ERROR.matcher(json).find();
    }

    void succeeded(KeyAdmin.Known claim, ProbePolicy policy, long at) {
        ControlTable table = ControlTable.of(context, claim, policy);
        if (backlogs.size() >= MAX_WAITING_TABLES && !backlogs.containsKey(table)) {
            return;
        }
        List<Change> changes = backlogOf(table).changes;
        int last = changes.size() - 1;
        if (last >= 0 && changes.get(last) instanceof Success) {
            changes.remove(last);
        }
        changes.add(new Success(claim.found(), at));
        if (nextRound == Loop.Timer.NONE) {
            runRound();
        }
    }

    /** Pins the key's control, so that it is still there when {@code after} has passed. The result never fails. */
    CompletableFuture<Void> lost(KeyAdmin.Known unknown, ProbePolicy policy) {
        ControlTable table = ControlTable.of(context, unknown, policy);
        List<Change> changes = backlogOf(table).changes;
        if (changes.size() < 2 * MAX_PINNED) {
            changes.add(new Loss(
                    context.keys().lastActivity(unknown),
                    unknown.found().record().expiresAt()));
        }
        return write(table);
    }

    void erased(KeyAdmin.Known key, ProbePolicy policy) {
        ControlTable table = ControlTable.of(context, key, policy);
        backlogOf(table).changes.add(new Erasure(key.name()));
        write(table);
    }

    /** Writes one more round, if the store allows. */
    CompletableFuture<Void> stop() {
        stopped = true;
        nextRound.cancel();
        return writeOldest();
    }

    private Backlog backlogOf(ControlTable table) {
        return backlogs.computeIfAbsent(table, absent -> new Backlog());
    }

    private void runRound() {
        nextRound = Loop.Timer.NONE;
        if (!backlogs.isEmpty() && !stopped) {
            nextRound = context.loop().schedule(INTERVAL_NANOS, this::runRound);
            writeOldest();
        }
    }

    private CompletableFuture<Void> writeOldest() {
        List<ControlTable> oldest =
                backlogs.keySet().stream().limit(TABLES_PER_INTERVAL).toList();
        return Futures.all(oldest.stream().map(this::write).toList()).thenApply(written -> null);
    }

    private CompletableFuture<Void> write(ControlTable table) {
        Backlog backlog = backlogOf(table);
        // Whoever comes during a write shares the next one, so a store that is down holds nobody for long.
        if (backlog.next == null) {
            CompletableFuture<Void> next = new CompletableFuture<>();
            backlog.next = next;
            backlog.writing.thenRun(() -> startWrite(table, backlog, next));
            return next;
        }
        return backlog.next;
    }

    private void startWrite(ControlTable table, Backlog backlog, CompletableFuture<Void> done) {
        backlog.writing = done;
        backlog.next = null;
        List<Change> changes = List.copyOf(backlog.changes);
        table.update(controls -> apply(changes, controls)).whenComplete((written, failure) -> {
            if (failure == null || Failures.logIfUnexpected("Keeping a probe's controls", failure)) {
                backlog.changes.removeAll(changes);
            }
            // A busy table goes to the back, or it would keep the others waiting.
            backlogs.remove(table);
            if (!backlog.changes.isEmpty() || backlog.next != null) {
                backlogs.put(table, backlog);
            }
            if (nextRound == Loop.Timer.NONE && !backlogs.isEmpty() && !stopped) {
                nextRound = context.loop().schedule(INTERVAL_NANOS, this::runRound);
            }
            done.complete(null);
        });
    }

    private List<Control> apply(List<Change> changes, List<Control> controls) {
        for (Change change : changes) {
            if (change instanceof Success success) {
                controls.add(Control.of(success.claim, success.at));
            } else if (change instanceof Erasure erasure) {
                controls.removeIf(control -> control.recordName().equals(erasure.recordName));
            } else if (change instanceof Loss loss) {
                controls.stream()
                        .min(ControlTable.bestFor(loss.at))
                        .ifPresent(best -> controls.set(controls.indexOf(best), best.pinnedUntil(loss.heldUntil)));
            }
        }
        return thinned(controls);
    }

    /** Keeps the newest of each second, and of the pinned ones the oldest too, so that every loss keeps one before it. */
    private List<Control> thinned(List<Control> controls) {
        long now = context.store().nowMillis();
        List<Control> pinned = new ArrayList<>();
        Map<Long, Control> bySecond = new LinkedHashMap<>();
        controls.stream()
                .filter(control -> control.keepUntil() > now)
                .sorted(Comparator.comparingLong(Control::at))
                .forEach(control -> {
                    if (control.isPinned()) {
                        pinned.add(control);
                    } else {
                        bySecond.put(control.at() / 1000, control);
                    }
                });
        while (pinned.size() > MAX_PINNED) {
            pinned.set(0, pinned.get(0).pinnedUntil(pinned.remove(1).keepUntil()));
        }
        List<Control> kept = new ArrayList<>(pinned);
        bySecond.values().stream()
                .skip(Math.max(0, bySecond.size() - MAX_RECENT))
                .forEach(kept::add);
        return kept;
    }
}
