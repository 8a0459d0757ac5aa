package dev.semel.server.store.postgres;

import static java.util.Objects.requireNonNull;

import ch.qos.logback.classic.Level;
import dev.semel.core.async.Failures;
import dev.semel.core.store.Store;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.StoreDriver;
import dev.semel.server.store.StoreExport;
import dev.semel.server.store.postgres.url.PostgresLocation;
import dev.semel.server.wire.EventLoops;
import dev.semel.server.wire.NettyLoop;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Keys in PostgreSQL. It connects in the background, and keeps trying for as long as it is open. */
public final class PostgresDriver implements StoreDriver {
    /** The writer's, the readers' and the sweeper's. A distant server gets those of {@link ParallelBatches} too. */
    static final int MAX_CONNECTIONS = 1 + PostgresReader.THREADS + 1;

    /** Larger than a page, so that writing it needs new room. */
    private static final int TRIAL_WRITE_BYTES = 64 * 1024;

    private final StoreConfig config;
    private final PostgresLocation location;
    private final NettyLoop firstLoop;
    private final ConnectionPool pool;
    private final PostgresReader reader;
    private final WriterConnection connection;
    private final BatchWriter writer;
    private final ExpirySweeper sweeper;
    private final Map<NettyLoop, Store> views = new HashMap<>();

    PostgresDriver(StoreConfig config, PostgresLocation location, EventLoops loops) {
        this.config = config;
        this.location = location;
        firstLoop = loops.all().get(0);
        var connector = new PostgresConnector(location, config.timeout());
        pool = new ConnectionPool(connector);
        reader = new PostgresReader(config, pool);
        connection = new WriterConnection(config, connector);
        writer = new BatchWriter(config, connector, connection, reader);
        sweeper = new ExpirySweeper(pool, connection);
        for (var loop : loops.all()) {
            views.put(loop, new PostgresStore(loop, config.timeout(), connector, writer, reader));
        }
    }

    @Override
    public Store on(NettyLoop loop) {
        return requireNonNull(views.get(loop), "not one of this driver's loops");
    }

    @Override
    public CompletableFuture<Void> firstAttempt() {
        return writer.firstAttempt.copy();
    }

    @Override
    public Vitals vitals() {
        return new Vitals(!writer.queue.isClosed() && connection.fault() == null, 1, 0);
    }

    @Override
    public List<Finding> diagnose() {
        writer.firstAttempt.join();
        var findings = new ArrayList<>(List.of(tryWriting()));
        if (connection.isOpen()) {
            try {
                findings.addAll(pool.run(session -> PostgresDiagnosis.run(session, location)));
            } catch (SQLException e) {
                findings.add(new Finding(Level.FAIL, "A second connection failed: " + PostgresErrors.explain(e) + "."));
            }
        }
        return findings;
    }

    @Override
    public StoreExport export() throws IOException {
        if (!connection.isOpen()) {
            throw new IOException("PostgreSQL: " + connection.fault());
        }
        return new PostgresExport(pool, PostgresReader.keyPrefix(config));
    }

    @Override
    public void close() {
        sweeper.close();
        writer.close();
        reader.close();
        pool.close();
    }

    private Finding tryWriting() {
        byte[] value = new byte[TRIAL_WRITE_BYTES];
        return firstLoop
                .submit(() -> on(firstLoop).upsert("{beat}doctor", value, value, 1))
                .handle((written, failure) -> failure == null
                        ? new Finding(Level.OK, "A trial write was committed.")
                        : new Finding(
                                Level.FAIL,
                                "New keys are refused. "
                                        + Failures.cause(failure).getMessage() + "."))
                .join();
    }
}
