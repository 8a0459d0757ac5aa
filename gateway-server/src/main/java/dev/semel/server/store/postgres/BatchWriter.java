package dev.semel.server.store.postgres;

import static java.util.Objects.requireNonNull;

import dev.semel.core.store.StoreException;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.CallQueue;
import dev.semel.server.store.PendingCall;
import dev.semel.server.store.ServerClock;
import dev.semel.server.store.StoreCall;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The one thread that runs a gateway's calls on PostgreSQL.
 *
 * <p>One {@link Batch} is out at a time. The calls that arrive meanwhile form the next, so under load many share one
 * commit. A write succeeds only after its commit has been confirmed. When the reply is lost, the write is in doubt and is
 * never sent again. Only a distant server, while all is well, gets {@link ParallelBatches}.
 *
 * <p>Each batch names the server that it is meant for, and any other refuses it. So even behind a pooler, which hides a
 * failover, no call takes effect on a new server until {@link PostgresConnector} has counted the change.
 *
 * <p>A write that meets another session's lock waits among the {@link HeldCalls}, so that the rest go on.
 */
final class BatchWriter implements AutoCloseable {
    /** An empty batch after this much quiet keeps the clock and the connection's health current. */
    private static final long IDLE_MILLIS = 1000;
    /** While others carry the batches, the writer's own connection gets an empty one this often. */
    private static final long KEEP_ALIVE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Another gateway's commit holds its locks for less than this. */
    private static final Duration SHORT_WAIT = Duration.ofMillis(100);
    /** For this long after a lock was found, each batch looks for locks first. */
    private static final long WARY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final String TABLE_LOCKED = "another session holds a lock on semel_entries";

    final CallQueue queue = new CallQueue();
    final ServerClock clock = new ServerClock();
    final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

    private final ArrayDeque<PendingCall> waiting = new ArrayDeque<>();
    private final HeldCalls held = new HeldCalls();
    private final WriterConnection connection;
    private final ParallelBatches parallel;
    private final PostgresReader reader;
    private final BatchQueries queries;
    private final Duration timeout;
    private final Duration longWait;
    private final Duration shortWait;
    private final Thread thread = new Thread(this::run, "semel-postgres-writer");
    private long keepAliveNanos = System.nanoTime();
    private long waryUntil = System.nanoTime();
    private long tableLockedUntil = System.nanoTime();

    private interface Step {
        void run(Session session) throws SQLException;
    }

    BatchWriter(StoreConfig config, PostgresConnector connector, WriterConnection connection, PostgresReader reader) {
        parallel = new ParallelBatches(connector, queue);
        this.connection = connection;
        this.reader = reader;
        queries = new BatchQueries(PostgresReader.keyPrefix(config), clock);
        timeout = config.timeout();
        longWait = timeout.dividedBy(2);
        shortWait = Duration.ofMillis(Math.min(SHORT_WAIT.toMillis(), timeout.toMillis() / 4));
        thread.setDaemon(true);
        thread.start();
    }

    /** Finishes the calls already queued, within the store's timeout. */
    @Override
    public void close() {
        queue.close();
        try {
            thread.join(timeout.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            long waitMillis = 0;
            while (!queue.isFinished() || !waiting.isEmpty() || !held.isEmpty() || parallel.isRunning()) {
                if (!queue.isClosed() && connection.recover()) {
                    parallel.forgetRoundTrip();
                    execute(Batch.takeFrom(new ArrayDeque<>(), Set.of())); // This reads the clock.
                    firstAttempt.complete(null);
                }
                queue.drainTo(waiting, waitMillis);
                Session session = connection.session();
                parallel.update(session != null && connection.isWritable() ? session.primary() : null);
                held.exchangeWith(waiting);
                waitMillis = runsInParallel() ? sendInParallel() : sendAlone();
            }
        } catch (InterruptedException e) {
            queue.close();
        } finally {
            parallel.close();
            connection.disconnect();
        }
    }

    /** Locks and faults are dealt with on the writer's own connection. */
    private boolean runsInParallel() {
        long now = System.nanoTime();
        return parallel.isUsable()
                && connection.isWritable()
                && connection.fault() == null
                && now - waryUntil >= 0
                && now - keepAliveNanos < 0;
    }

    /** Gives how long to wait for more calls. */
    private long sendAlone() {
        keepAliveNanos = System.nanoTime() + KEEP_ALIVE_NANOS;
        execute(Batch.takeFrom(waiting, parallel.busyGroups()));
        return waiting.isEmpty() ? idleMillis() : 0;
    }

    /** Gives how long to wait for more calls, or for a batch to end. */
    private long sendInParallel() {
        long pauseNanos = parallel.nanosUntilStart();
        if (pauseNanos > 0) {
            return waiting.isEmpty()
                    ? idleMillis()
                    : Math.min(TimeUnit.NANOSECONDS.toMillis(pauseNanos) + 1, idleMillis());
        }
        Batch batch = Batch.takeFrom(waiting, parallel.busyGroups());
        CallQueue.deliver(batch.rejected);
        List<PendingCall> calls = batch.calls();
        if (!calls.isEmpty()) {
            parallel.start(
                    calls, session -> queries.run(session, batch.writes, batch.reads, shortWait), (reply, failure) -> {
                        if (reply != null) {
                            finish(calls, reply);
                        } else {
                            recoverFrom(requireNonNull(failure), calls);
                        }
                    });
        }
        readHeads(batch);
        return calls.isEmpty() && batch.heads.isEmpty() ? idleMillis() : 0;
    }

    /** A batch that had no effect is tried again on the writer's own connection, which knows what to do about each cause. */
    private void recoverFrom(Throwable failure, List<PendingCall> calls) {
        waryUntil = System.nanoTime() + WARY_NANOS;
        if (failure instanceof SQLException error && PostgresErrors.isRolledBack(error)) {
            for (int i = calls.size() - 1; i >= 0; i--) {
                calls.get(i).putBack();
                waiting.push(calls.get(i));
            }
        } else {
            fail(calls, report(failure));
        }
    }

    private long idleMillis() {
        if (!held.isEmpty()) {
            return HeldCalls.RETRY_MILLIS;
        }
        return connection.isWritable() ? IDLE_MILLIS : WriterConnection.RETRY_MILLIS;
    }

    private void execute(Batch batch) {
        CallQueue.deliver(batch.rejected);
        attempt(session -> runCalls(batch, session), List.of(batch.writes, batch.reads));
        readHeads(batch);
    }

    private void readHeads(Batch batch) {
        if (!batch.heads.isEmpty()) {
            attempt(session -> readHeads(batch.heads, session), List.of(batch.heads));
        }
    }

    /** If the step fails, the calls that remain in these lists fail too. */
    private void attempt(Step step, List<List<PendingCall>> unfinished) {
        Session session = connection.session();
        if (session == null) {
            unfinished.forEach(calls -> fail(calls, refusal()));
            return;
        }
        try {
            long startNanos = System.nanoTime();
            step.run(session);
            parallel.noteBatchTook(System.nanoTime() - startNanos);
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            StoreException failure = report(e);
            unfinished.forEach(calls -> fail(calls, failure));
        }
    }

    /** Gives what the calls of a query that failed like this are told. */
    private StoreException report(Throwable failure) {
        if (!(failure instanceof SQLException error && PostgresErrors.keepsConnection(error))) {
            connection.disconnect();
        }
        connection.report(failure);
        return failure instanceof SQLException error && PostgresErrors.isRolledBack(error)
                ? refusal()
                : StoreException.inDoubt("PostgreSQL: " + connection.fault(), null);
    }

    private void runCalls(Batch batch, Session session) throws SQLException {
        if (connection.isWritable() && !batch.writes.isEmpty()) {
            try {
                if (!write(batch, session)) {
                    read(batch, session, /* holdsWrites= */ true);
                }
                return;
            } catch (SQLException e) {
                if (!PostgresErrors.keepsConnection(e)) {
                    throw e;
                }
                connection.report(e);
            }
        }
        // Replays need no write, so they outlast a full disk and a missing standby.
        read(batch, session, /* holdsWrites= */ false);
    }

    /**
     * Runs the calls, and holds back those whose rows are locked. Returns false, having run nothing, if the whole table
     * is locked.
     */
    private boolean write(Batch batch, Session session) throws SQLException {
        for (boolean timedOut = false; ; timedOut = true) {
            boolean looksForLocks = timedOut || System.nanoTime() - waryUntil < 0;
            boolean foundLocks = looksForLocks && holdLocked(batch, session);
            if (System.nanoTime() - tableLockedUntil < 0) {
                return false;
            }
            // A row that another session is inserting cannot be seen, so all have to wait for that.
            boolean isLastTry = timedOut && !foundLocks;
            try {
                var reply = queries.run(session, batch.writes, batch.reads, isLastTry ? longWait : shortWait);
                finish(batch.calls(), reply);
                return true;
            } catch (SQLException e) {
                if (isLastTry || !PostgresErrors.isLockTimeout(e)) {
                    throw e;
                }
            }
        }
    }

    /** Says whether it found a lock. */
    private boolean holdLocked(Batch batch, Session session) throws SQLException {
        if (System.nanoTime() - tableLockedUntil < 0) {
            return true;
        }
        try {
            Set<String> groups = queries.lockedGroups(session, batch.writes);
            if (groups.isEmpty()) {
                return false;
            }
            hold(batch.removeGroups(groups), "another session holds a lock on its row");
        } catch (SQLException e) {
            if (!PostgresErrors.isLockTimeout(e)) {
                throw e;
            }
            tableLockedUntil = System.nanoTime() + SHORT_WAIT.toNanos();
        }
        waryUntil = System.nanoTime() + WARY_NANOS;
        return true;
    }

    /** Runs the calls without writing. A claim that finds a value needs no write. Any other write is held, or refused. */
    private void read(Batch batch, Session session, boolean holdsWrites) throws SQLException {
        var calls = batch.calls();
        var reply = queries.run(session, List.of(), calls, longWait);
        var blockedGroups = new HashSet<String>();
        var toHold = new ArrayList<PendingCall>();
        var finished = new ArrayList<PendingCall>();
        for (int i = 0; holdsWrites && i < batch.writes.size(); i++) {
            if (needsWrite(calls.get(i), reply, i)) {
                blockedGroups.add(Batch.groupOf(calls.get(i)));
            }
        }
        for (int i = 0; i < calls.size(); i++) {
            PendingCall pending = calls.get(i);
            if (!blockedGroups.isEmpty() && blockedGroups.contains(Batch.groupOf(pending))) {
                toHold.add(pending);
            } else if (needsWrite(pending, reply, i)) {
                pending.outcome = refusal();
                finished.add(pending);
            } else if (takeValue(pending, reply, i)) {
                finished.add(pending);
            }
        }
        if (hold(toHold, TABLE_LOCKED)) {
            connection.setFault(TABLE_LOCKED);
        }
        CallQueue.deliver(finished);
    }

    private void readHeads(List<PendingCall> heads, Session session) throws SQLException {
        var found = queries.readHeads(session, heads);
        for (int i = 0; i < heads.size(); i++) {
            heads.get(i).outcome = found.get(i);
        }
        CallQueue.deliver(heads);
    }

    /** Refuses the writes that have waited long enough, and says whether there were any. */
    private boolean hold(List<PendingCall> calls, String cause) {
        var overdue = new ArrayList<PendingCall>();
        for (PendingCall pending : calls) {
            if (pending.call.kind != StoreCall.Kind.GET
                    && System.nanoTime() - pending.call.startNanos > longWait.toNanos()) {
                overdue.add(pending);
            } else {
                held.add(pending);
            }
        }
        if (!overdue.isEmpty()) {
            fail(overdue, StoreException.refused("PostgreSQL: " + cause, null));
        }
        return !overdue.isEmpty();
    }

    private void finish(List<PendingCall> calls, BatchQueries.Reply reply) {
        var finished = new ArrayList<PendingCall>(calls.size());
        boolean hasWritten = false;
        for (int i = 0; i < calls.size(); i++) {
            PendingCall pending = calls.get(i);
            hasWritten |= i < reply.applied().length && reply.applied()[i];
            if (pending.call.kind.isChange()) {
                pending.outcome = reply.applied()[i];
                finished.add(pending);
            } else if (takeValue(pending, reply, i)) {
                finished.add(pending);
            }
        }
        if (hasWritten) {
            connection.reportWrite();
        }
        CallQueue.deliver(finished);
    }

    /** False if the value is too large for the reply, so that the reader finishes the call. */
    private boolean takeValue(PendingCall pending, BatchQueries.Reply reply, int index) {
        if (reply.foundSizes()[index] > BatchQueries.MAX_INLINE_BYTES) {
            reader.fetchLargeValue(pending);
            return false;
        }
        pending.outcome = reply.foundValues()[index];
        return true;
    }

    private static boolean needsWrite(PendingCall pending, BatchQueries.Reply read, int index) {
        return pending.call.kind.isChange()
                || (pending.call.kind == StoreCall.Kind.PUT_IF_ABSENT && read.foundSizes()[index] < 0);
    }

    private static void fail(List<PendingCall> calls, StoreException failure) {
        calls.forEach(pending -> pending.outcome = failure);
        CallQueue.deliver(calls);
    }

    private StoreException refusal() {
        return StoreException.refused("PostgreSQL: " + connection.fault(), null);
    }
}
