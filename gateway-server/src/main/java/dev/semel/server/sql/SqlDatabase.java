package dev.semel.server.sql;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.policy.ProbeTemplate;
import dev.semel.core.reconcile.SqlClient;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.config.endpoint.DatabaseUrl;
import dev.semel.server.config.endpoint.MySqlLocation;
import dev.semel.server.store.postgres.url.PostgresLocation;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.r2dbc.spi.Row;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs queries on a backend's database, on threads of its own, so that a slow one holds up nothing else.
 *
 * <p>A thread ends after a few idle seconds, and closes the idle connections. So an unused instance holds nothing, and one
 * that a reload has replaced need not be closed.
 */
public final class SqlDatabase implements SqlClient, AutoCloseable {
    private static final int MAX_CONNECTIONS = 8;
    private static final int MAX_WAITING = 256;
    private static final int IDLE_SECONDS = 10;
    private static final Result BUSY = new Unavailable("all connections to the database are busy");
    private static final ThreadFactory THREADS = new DefaultThreadFactory("semel-sql", true);

    private final DatabaseUrl url;
    private final Deque<SqlSession> idle = new ConcurrentLinkedDeque<>();
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            MAX_CONNECTIONS,
            MAX_CONNECTIONS,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING),
            worker -> THREADS.newThread(() -> {
                try {
                    worker.run();
                } finally {
                    closeIdle();
                }
            }));

    public SqlDatabase(DatabaseUrl url) {
        this.url = url;
        threads.allowCoreThreadTimeOut(true);
    }

    /** Throws {@link IllegalArgumentException}, with a message for the user, if the URL is not valid. */
    public static SqlDatabase open(String url) {
        return new SqlDatabase(DatabaseUrl.parse(url));
    }

    @Override
    public CompletableFuture<Result> query(String sql, List<String> values) {
        long startNanos = System.nanoTime();
        try {
            return CompletableFuture.supplyAsync(
                    () -> System.nanoTime() - startNanos > SqlSession.TIMEOUT.toNanos() ? BUSY : run(sql, values),
                    threads);
        } catch (RejectedExecutionException full) {
            return completedFuture(BUSY);
        }
    }

    /** Blocks, and gives the first column of the first row, or 0 if there is no row. The query has no placeholders. */
    public long count(String sql) throws IOException {
        ProbeTemplate statement;
        try {
            statement = url.statement(sql);
        } catch (IllegalArgumentException notOneStatement) {
            throw new IOException(notOneStatement.getMessage(), notOneStatement);
        }
        Result result = query(statement.fill(unbound -> "?"), List.of()).join();
        if (result instanceof Row row) {
            return row.columns().values().stream()
                    .findFirst()
                    .filter(first -> first.octets().matches("\\d{1,18}"))
                    .map(first -> Long.parseLong(first.octets()))
                    .orElseThrow(() -> new IOException("the query must give a number, as select count(*) does"));
        }
        if (result instanceof NoRow) {
            return 0;
        }
        throw new IOException(result instanceof Refused refused ? refused.reason() : ((Unavailable) result).reason());
    }

    @Override
    public void close() {
        threads.shutdown();
    }

    private Result run(String sql, List<String> values) {
        SqlSession used = idle.poll();
        if (used != null) {
            try {
                return runOn(used, sql, values);
            } catch (IOException closedWhileIdle) {
                closeIdle();
            }
        }
        List<String> problems = new ArrayList<>();
        for (StoreConfig.Node host : hosts()) {
            try {
                return runOn(connect(host), sql, values);
            } catch (IOException failure) {
                problems.add(host + ": " + failure.getMessage());
            }
        }
        return new Unavailable("the database cannot be asked: " + String.join("; ", problems));
    }

    private Result runOn(SqlSession session, String sql, List<String> values) throws IOException {
        try {
            Result result = session.query(sql, values);
            // After an error, nothing that the connection says next should decide a key.
            if (result instanceof Row || result instanceof NoRow) {
                idle.push(session);
            } else {
                session.close();
            }
            return result;
        } catch (IOException | RuntimeException failure) {
            session.close();
            throw new IOException(failure.getMessage(), failure);
        }
    }

    private List<StoreConfig.Node> hosts() {
        return url.location() instanceof MySqlLocation mySql
                ? mySql.hosts()
                : ((PostgresLocation) url.location()).hosts();
    }

    private SqlSession connect(StoreConfig.Node host) throws IOException {
        return url.location() instanceof MySqlLocation mySql
                ? MySqlSession.open(mySql, host)
                : PostgresSession.open((PostgresLocation) url.location(), host);
    }

    private void closeIdle() {
        for (SqlSession session = idle.poll(); session != null; session = idle.poll()) {
            session.close();
        }
    }
}
