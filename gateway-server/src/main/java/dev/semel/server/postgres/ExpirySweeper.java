package dev.semel.server.postgres;

import dev.semel.server.storage.LoggedCondition;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.sql.SQLException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Removes expired rows every second, in transactions small enough that no batch waits long for their locks. */
final class ExpirySweeper implements AutoCloseable {
    private static final int ROWS = 1000;

    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("semel-postgres-sweeper", true));
    private final LoggedCondition health =
            LoggedCondition.initiallyGood("Expired keys are not being removed", "Expired keys are being removed again");
    private final ConnectionPool pool;
    private final BatchWriter writer;

    ExpirySweeper(ConnectionPool pool, BatchWriter writer) {
        this.pool = pool;
        this.writer = writer;
        thread.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
    }

    @Override
    public void close() {
        thread.shutdown();
    }

    private void sweep() {
        try {
            // The writer reports a lost connection. A full disk is no reason to stop, since sweeping is what frees it.
            for (int swept = ROWS; swept == ROWS && writer.isConnected() && !thread.isShutdown(); ) {
                swept = Integer.parseInt(
                        pool.run((connection, primary) -> Queries.text(connection, "SELECT semel_sweep_v1(?)", ROWS)));
                health.report(null);
            }
        } catch (SQLException e) {
            health.report("PostgreSQL: " + PostgresErrors.explain(e));
        }
    }
}
