package dev.semel.server.postgres;

import dev.semel.core.store.StoreException;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.postgres.PostgresConnector.Session;
import dev.semel.server.storage.CallQueue;
import dev.semel.server.storage.LoggedCondition;
import dev.semel.server.storage.PendingCall;
import dev.semel.server.storage.ServerClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The one thread and connection that run a gateway's calls on PostgreSQL.
 *
 * <p>One {@link Batch} is out at a time. The calls that arrive meanwhile form the next, so under load many share one
 * commit. A write succeeds only after its commit has been confirmed. When the reply is lost, the write is in doubt and is
 * never sent again.
 *
 * <p>Each batch names the server that it is meant for, and any other refuses it. So even behind a pooler, which hides a
 * failover, no call takes effect on a new server until {@link PostgresConnector} has counted the change.
 */
final class BatchWriter implements AutoCloseable {
    private static final long RECONNECT_MILLIS = 250;
    private static final long RECOVERED_NANOS = TimeUnit.SECONDS.toNanos(10);
    /** An empty batch after this much quiet keeps the clock and the connection's health current. */
    private static final long IDLE_MILLIS = 1000;
    /** A smaller request fits in the socket's buffer, so sending it cannot block. */
    private static final long BLOCKING_SEND_BYTES = 8 * 1024;

    private static final String HAS_STUCK_COMMIT =
            "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
                    + " AND usename = current_user AND query_start < clock_timestamp() - ? * interval '1 ms')";

    final CallQueue queue = new CallQueue();
    final ServerClock clock = new ServerClock();
    final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

    private final ArrayDeque<PendingCall> waiting = new ArrayDeque<>();
    private final PostgresConnector connector;
    private final PostgresReader reader;
    private final String keyPrefix;
    private final Duration timeout;
    private final LoggedCondition health;
    private final Thread thread = new Thread(this::run, "semel-postgres-writer");
    private volatile @Nullable String fault = "not connected yet";
    private volatile @Nullable Session session;
    /** While earlier commits wait for a standby, further ones would only use up the server's connections. */
    private boolean standbyMissing;

    private long faultNanos;
    private long nextAttemptNanos = System.nanoTime();

    BatchWriter(StoreConfig config, PostgresConnector connector, PostgresReader reader) {
        this.connector = connector;
        this.reader = reader;
        keyPrefix = PostgresReader.keyPrefix(config);
        timeout = config.timeout();
        health = LoggedCondition.initiallyGood(
                "The store takes no new keys", "The store takes keys: " + config.location());
        thread.setDaemon(true);
        thread.start();
    }

    /** Why writes fail, or null if they do not. */
    @Nullable
    String fault() {
        return fault;
    }

    boolean isConnected() {
        return session != null;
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
            while (!queue.isFinished() || !waiting.isEmpty()) {
                if (!isWritable() && !queue.isClosed() && System.nanoTime() - nextAttemptNanos >= 0) {
                    recover();
                }
                queue.drainTo(waiting, !waiting.isEmpty() ? 0 : isWritable() ? IDLE_MILLIS : RECONNECT_MILLIS);
                var batch = Batch.takeFrom(waiting);
                CallQueue.deliver(batch.rejected);
                CallQueue.deliver(execute(batch));
            }
        } catch (InterruptedException e) {
            queue.close();
        } finally {
            disconnect();
        }
    }

    private boolean isWritable() {
        return session != null && !standbyMissing;
    }

    private void recover() {
        try {
            if (session == null) {
                session = connector.connectToPrimary();
            }
            standbyMissing = Queries.isTrue(session.connection(), HAS_STUCK_COMMIT, timeout.toMillis() / 2);
            send(Batch.takeFrom(new ArrayDeque<>()), session, Batch.Mode.READ_ONLY); // This reads the clock.
            setFault(
                    standbyMissing
                            ? "commits are waiting for a synchronous standby. Start one, or clear synchronous_standby_names"
                            : null);
        } catch (SQLException | RuntimeException e) {
            disconnect();
            setFault(explain(e));
        }
        nextAttemptNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(RECONNECT_MILLIS);
        firstAttempt.complete(null);
    }

    /** Gives the calls their outcomes, and returns those that are finished. */
    private List<PendingCall> execute(Batch batch) {
        Session current = session;
        if (current == null) {
            return failAll(batch, refusal());
        }
        try {
            if (!standbyMissing) {
                try {
                    return write(batch, current);
                } catch (SQLException e) {
                    if (!PostgresErrors.keepsConnection(e)) {
                        throw e;
                    }
                    setFault(explain(e));
                }
            }
            // Replays need no write, so they outlast a full disk and a missing standby.
            return resolve(batch, send(batch, current, Batch.Mode.READ_ONLY), refusal());
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            if (!(e instanceof SQLException error && PostgresErrors.keepsConnection(error))) {
                disconnect();
            }
            setFault(explain(e));
            boolean rolledBack = e instanceof SQLException error && PostgresErrors.isRolledBack(error);
            return failAll(batch, rolledBack ? refusal() : StoreException.inDoubt("PostgreSQL: " + fault, null));
        }
    }

    private List<PendingCall> write(Batch batch, Session current) throws SQLException {
        var reply = send(batch, current, Batch.Mode.READ_WRITE);
        if (!health.isGood() && List.of(reply.applied()).contains(true)) {
            fault = null;
            // On a full disk some writes still fit, and each would be logged as a recovery.
            if (System.nanoTime() - faultNanos > RECOVERED_NANOS) {
                health.report(null);
            }
        }
        return resolve(batch, reply, null);
    }

    private Batch.Reply send(Batch batch, Session current, Batch.Mode mode) throws SQLException {
        var sent = new CompletableFuture<Void>();
        if (batch.bytes() > BLOCKING_SEND_BYTES) {
            // The socket's timeout covers only reading.
            sent.orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
                    .exceptionallyAsync(late -> abort(current.connection()));
        }
        try {
            long startNanos = System.nanoTime();
            var reply = batch.run(
                    current.connection(), current.primary().serverId(), keyPrefix, timeout.dividedBy(2), mode);
            clock.observe(reply.clockMicros(), startNanos, System.nanoTime());
            return reply;
        } finally {
            sent.complete(null);
        }
    }

    /** {@code notWritten} is the outcome of the writes whose condition held, if the batch was read-only. */
    private List<PendingCall> resolve(Batch batch, Batch.Reply reply, @Nullable StoreException notWritten) {
        var finished = new ArrayList<PendingCall>(batch.calls.size());
        for (int i = 0; i < batch.calls.size(); i++) {
            var pending = batch.calls.get(i);
            boolean applied = i < batch.writes() && reply.applied()[i];
            if (applied && notWritten != null) {
                pending.outcome = notWritten;
            } else if (pending.call.kind.isChange()) {
                pending.outcome = applied;
            } else if (reply.foundSizes()[i] > Batch.MAX_INLINE_BYTES) {
                reader.fetchLargeValue(pending);
                continue;
            } else {
                pending.outcome = reply.foundValues()[i];
            }
            finished.add(pending);
        }
        return finished;
    }

    private static List<PendingCall> failAll(Batch batch, StoreException failure) {
        batch.calls.forEach(pending -> pending.outcome = failure);
        return batch.calls;
    }

    private StoreException refusal() {
        return StoreException.refused("PostgreSQL: " + fault, null);
    }

    private void setFault(@Nullable String problem) {
        fault = problem;
        faultNanos = System.nanoTime();
        health.report(problem == null ? null : "PostgreSQL: " + problem);
    }

    private static String explain(Throwable failure) {
        return failure instanceof SQLException error ? PostgresErrors.explain(error) : failure.toString();
    }

    private void disconnect() {
        if (session != null) {
            abort(session.connection());
            session = null;
        }
    }

    private static @Nullable Void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException expected) {
            // It was closed already.
        }
        return null;
    }
}
