package dev.semel.server.postgres;

import dev.semel.core.store.Store;
import dev.semel.core.store.StoreException;
import dev.semel.server.storage.PendingCall;
import dev.semel.server.storage.QueuedStore;
import dev.semel.server.storage.StoreCall;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLWarning;

/**
 * The calls of one round trip to {@code semel_run_batch_v1}, which commits all writes together and then runs the reads.
 *
 * <p>Calls on one group must take effect in order. So a batch takes from each group some writes, on different names, and
 * then some reads. The first call that does not fit this pattern waits for a later batch, with the rest of its group.
 */
final class Batch {
    /** Larger values are fetched afterwards, on another connection, so that a batch's reply has a bound. */
    static final int MAX_INLINE_BYTES = 32 * 1024;

    private static final int MAX_CALLS = 512;
    private static final long MAX_BYTES = 4L << 20;
    /** About 3,000 years. A longer time would overflow a timestamp. */
    private static final long MAX_TTL_MILLIS = 100_000_000_000_000L;

    private static final String CALL =
            "CALL semel_run_batch_v1(?, ?, " + MAX_INLINE_BYTES + ", ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL)";

    /** What a group may still add to the batch. */
    private enum Stage {
        WRITES,
        READS,
        NOTHING
    }

    /** Whether the server applies the writes, or only works out which of them it would apply. */
    enum Mode {
        READ_WRITE,
        READ_ONLY
    }

    /** The results, by the index of a call in {@link #calls}. {@code applied} covers only the writes. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Reply(Boolean[] applied, Integer[] foundSizes, byte[] @Nullable [] foundValues, long clockMicros) {}

    /** The writes, sorted by name, and then the reads. */
    final List<PendingCall> calls = new ArrayList<>();

    /** Calls that are invalid, or had timed out before their turn. They have their outcome. */
    final List<PendingCall> rejected = new ArrayList<>();

    private int writes;
    private long bytes;

    private Batch() {}

    /** Removes the next batch's calls from the queue. */
    static Batch takeFrom(ArrayDeque<PendingCall> waiting) {
        var batch = new Batch();
        var reads = new ArrayList<PendingCall>();
        var deferred = new ArrayDeque<PendingCall>();
        Map<String, Stage> stages = new HashMap<>();
        Set<String> written = new HashSet<>();
        while (!waiting.isEmpty() && batch.calls.size() + reads.size() < MAX_CALLS && batch.bytes < MAX_BYTES) {
            var pending = waiting.remove();
            var call = pending.call;
            String group = call.name.substring(0, call.name.indexOf('}') + 1);
            Stage stage = stages.getOrDefault(group, Stage.WRITES);
            boolean isRead = call.kind == StoreCall.Kind.GET;
            boolean fits = isRead ? stage != Stage.NOTHING : stage == Stage.WRITES && !written.contains(call.name);
            if (!StringUtils.isAsciiPrintable(call.name)) { // A zero byte would fail the whole batch.
                pending.outcome = StoreException.refused("a name must be printable ASCII", null);
                batch.rejected.add(pending);
            } else if (!fits && !call.isDone()) {
                stages.put(group, Stage.NOTHING);
                deferred.push(pending);
            } else if (!fits || !pending.take()) {
                pending.outcome = QueuedStore.NOT_RUN;
                batch.rejected.add(pending);
            } else if (isRead) {
                stages.put(group, Stage.READS);
                reads.add(pending);
            } else {
                written.add(call.name);
                batch.calls.add(pending);
                batch.bytes += call.value.length;
            }
        }
        deferred.forEach(waiting::push);
        batch.calls.sort(Comparator.comparing(pending -> pending.call.name));
        batch.writes = batch.calls.size();
        batch.calls.addAll(reads);
        return batch;
    }

    int writes() {
        return writes;
    }

    long bytes() {
        return bytes;
    }

    Reply run(Connection connection, String serverId, String keyPrefix, Duration lockTimeout, Mode mode)
            throws SQLException {
        var kinds = new String[writes];
        var keys = new String[calls.size()];
        var versions = new byte[writes][];
        var values = new byte[writes][];
        var ttls = new long[writes];
        Arrays.setAll(keys, i -> keyPrefix + calls.get(i).call.name);
        for (int i = 0; i < writes; i++) {
            var call = calls.get(i).call;
            kinds[i] = call.kind.name();
            versions[i] = Arrays.copyOf(call.version, Math.min(call.version.length, Store.VERSION_BYTES));
            values[i] = call.value;
            ttls[i] = call.ttlMillis > MAX_TTL_MILLIS ? Store.FOREVER : call.ttlMillis;
        }
        try (var statement = Queries.prepare(
                        connection,
                        CALL,
                        serverId,
                        (int) Math.max(1, lockTimeout.toMillis()),
                        mode == Mode.READ_WRITE,
                        kinds,
                        Arrays.copyOf(keys, writes),
                        versions,
                        values,
                        ttls,
                        Arrays.copyOfRange(keys, writes, keys.length));
                var row = statement.executeQuery()) {
            checkReplicated(statement.getWarnings());
            row.next();
            return new Reply(
                    writes == 0 ? new Boolean[0] : (Boolean[]) row.getArray(1).getArray(),
                    calls.isEmpty()
                            ? new Integer[0]
                            : (Integer[]) row.getArray(2).getArray(),
                    calls.isEmpty() ? new byte[0][] : (byte[][]) row.getArray(3).getArray(),
                    row.getLong(4));
        }
    }

    /** When a commit's wait for its synchronous standby is cancelled, PostgreSQL reports success with only a warning. */
    private static void checkReplicated(@Nullable SQLWarning first) throws SQLException {
        for (var warning = first; warning != null; warning = warning.getNextWarning()) {
            // The message depends on the server's language, and the routine's name does not.
            if (warning instanceof PSQLWarning fromServer
                    && "SyncRepWaitForLSN"
                            .equals(fromServer.getServerErrorMessage().getRoutine())) {
                throw new SQLException("the commit did not wait for its synchronous standby");
            }
        }
    }
}
