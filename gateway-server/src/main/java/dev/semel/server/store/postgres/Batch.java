package dev.semel.server.store.postgres;

import dev.semel.core.store.StoreException;
import dev.semel.server.store.PendingCall;
import dev.semel.server.store.QueuedStore;
import dev.semel.server.store.StoreCall;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/**
 * The calls of one round trip to {@code semel_run_batch_v1}, which commits all writes together and then runs the reads.
 *
 * <p>Calls on one group must take effect in order. So a batch takes from each group some writes, on different names, and
 * then some reads. The first call that does not fit this pattern waits for a later batch, with the rest of its group.
 */
final class Batch {
    private static final int MAX_CALLS = 512;
    private static final long MAX_BYTES = 4L << 20;

    /** What a group has in the batch, which decides what it may still add. */
    private enum Stage {
        WRITES,
        READS,
        HEADS,
        CLOSED
    }

    /** Sorted by name. */
    final List<PendingCall> writes = new ArrayList<>();

    final List<PendingCall> reads = new ArrayList<>();

    /** Reads of a value's first bytes. They take a query of their own, so their groups have no other call here. */
    final List<PendingCall> heads = new ArrayList<>();

    /** Calls that are invalid, or had timed out before their turn. They have their outcome. */
    final List<PendingCall> rejected = new ArrayList<>();

    private Batch() {}

    static String groupOf(PendingCall pending) {
        return groupOf(pending.call.name);
    }

    static String groupOf(String name) {
        return name.substring(0, name.indexOf('}') + 1);
    }

    /** Removes the next batch's calls from the queue, and leaves those of groups that another batch has. */
    static Batch takeFrom(ArrayDeque<PendingCall> waiting, Set<String> busyGroups) {
        var batch = new Batch();
        var deferred = new ArrayDeque<PendingCall>();
        Map<String, Stage> stages = new HashMap<>();
        Set<String> written = new HashSet<>();
        long bytes = 0;
        while (!waiting.isEmpty() && batch.size() < MAX_CALLS && bytes < MAX_BYTES) {
            var pending = waiting.remove();
            var call = pending.call;
            String group = groupOf(pending);
            Stage kind =
                    call.kind != StoreCall.Kind.GET ? Stage.WRITES : call.headBytes > 0 ? Stage.HEADS : Stage.READS;
            Stage stage = busyGroups.contains(group) ? Stage.CLOSED : stages.getOrDefault(group, kind);
            boolean fits = kind == Stage.WRITES
                    ? stage == kind && !written.contains(call.name)
                    : stage == kind || (kind == Stage.READS && stage == Stage.WRITES);
            if (!StringUtils.isAsciiPrintable(call.name)) { // A zero byte would fail the whole batch.
                pending.outcome = StoreException.refused("a name must be printable ASCII", null);
                batch.rejected.add(pending);
            } else if (!fits && !call.isDone()) {
                stages.put(group, Stage.CLOSED);
                deferred.push(pending);
            } else if (!fits || !pending.take()) {
                pending.outcome = QueuedStore.NOT_RUN;
                batch.rejected.add(pending);
            } else if (kind == Stage.WRITES) {
                stages.put(group, kind);
                written.add(call.name);
                batch.writes.add(pending);
                bytes += call.value.length;
            } else {
                stages.put(group, kind);
                (kind == Stage.HEADS ? batch.heads : batch.reads).add(pending);
            }
        }
        deferred.forEach(waiting::push);
        batch.writes.sort(Comparator.comparing(pending -> pending.call.name));
        return batch;
    }

    /** Takes out the writes and then the reads of these groups. */
    List<PendingCall> removeGroups(Set<String> groups) {
        var removed = new ArrayList<PendingCall>();
        for (var calls : List.of(writes, reads)) {
            calls.stream().filter(pending -> groups.contains(groupOf(pending))).forEach(removed::add);
            calls.removeIf(pending -> groups.contains(groupOf(pending)));
        }
        return removed;
    }

    /** The writes and then the reads. */
    List<PendingCall> calls() {
        var calls = new ArrayList<PendingCall>(writes.size() + reads.size());
        calls.addAll(writes);
        calls.addAll(reads);
        return calls;
    }

    private int size() {
        return writes.size() + reads.size() + heads.size();
    }
}
