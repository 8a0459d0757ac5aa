package dev.semel.server.store.redis.wire;

import static java.util.Objects.requireNonNull;

import dev.semel.core.store.StoreException;
import dev.semel.server.store.StoreBacklog;
import dev.semel.server.store.TimeoutWatchdog;
import dev.semel.server.wire.NettyLoop;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one server, on one loop, that replaces itself when it breaks. A command is written at most once: one
 * that never was fails as refused, and one whose reply is lost or overdue fails as in doubt.
 *
 * <p>Commands wait for the first attempt to connect after a break. Once that has failed they are refused at once.
 */
public final class RedisConnection {
    private static final long MIN_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long MAX_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** A write takes no further command past this size, so that its buffer stays small. */
    private static final int WRITE_BYTES = 256 * 1024;

    /** Completes when the first attempt to connect has ended. */
    public final CompletableFuture<Void> attempted = new CompletableFuture<>();

    private final NettyLoop loop;
    private final RedisConnector connector;
    private final RedisConnector.Target target;
    private final TimeoutWatchdog watchdog;
    private final StoreBacklog backlog = new StoreBacklog();
    private final ArrayDeque<RedisCall> unsent = new ArrayDeque<>();
    private final ArrayDeque<RedisCall> sent = new ArrayDeque<>();
    private final Runnable endTurn = this::endTurn;
    private Runnable beforeFlush = () -> {};
    private Runnable onDrop = () -> {};
    private RedisConnector.@Nullable Connected connected;
    private @Nullable StoreException outage;
    private long backoffNanos;
    private long connectedNanos;
    private boolean flushDue;
    private boolean paused;
    private boolean closed;

    /** Any thread may create a connection and {@link #open} it. All else happens on its loop. */
    public RedisConnection(NettyLoop loop, RedisConnector connector, Duration timeout, RedisConnector.Target target) {
        this.loop = loop;
        this.connector = connector;
        this.target = target;
        this.watchdog = new TimeoutWatchdog(loop, timeout, this::failOverdue);
    }

    /** Sets a task that runs just before each flush, and may still add commands to it. */
    public void beforeFlush(Runnable task) {
        beforeFlush = task;
    }

    /** Sets what to do when the connection is given up, before any command goes on the next. */
    public void onDrop(Runnable task) {
        onDrop = task;
    }

    public boolean isConnected() {
        return connected != null;
    }

    public void open() {
        connector.connect(loop.eventLoop(), target).whenCompleteAsync(this::attemptEnded, loop);
    }

    public void send(RedisCall command) {
        if (outage != null) {
            command.fail(outage);
        } else if (!backlog.admit(command.weight())) {
            command.fail(StoreException.refused(describe("too much is waiting to be sent"), null));
        } else {
            unsent.add(command);
            flushSoon();
        }
    }

    public CompletableFuture<Object> ask(CommandType type, Object... arguments) {
        var query = new AdHocCommand(type, arguments);
        send(query);
        return query.reply;
    }

    /** Flushes once the loop has handled all that is ready now, so that one write carries a whole turn. */
    public void flushSoon() {
        if (!flushDue) {
            flushDue = true;
            loop.execute(endTurn);
        }
    }

    /** Sends nothing until the commands that another connection has been given so far have ended. */
    public void pauseUntilReplied(RedisConnection other) {
        var last = other.unsent.isEmpty() ? other.sent.peekLast() : other.unsent.peekLast();
        if (last != null) {
            paused = true;
            last.afterwards(() -> {
                paused = false;
                flushSoon();
            });
        }
    }

    /** Replies come in the order of their commands. */
    void replied(RedisCall command) {
        sent.remove(command);
        backlog.release(command.weight());
    }

    /** Gives up the connection and what was sent on it, and starts on another. */
    public void drop(String reason) {
        var broken = connected;
        if (broken == null) {
            return;
        }
        connected = null;
        // Deferred, because Lettuce may be in the middle of decoding from this connection's buffer.
        if (!loop.eventLoop().isShuttingDown()) {
            loop.execute(broken::close);
        }
        fail(sent, StoreException.inDoubt(describe(reason), null));
        onDrop.run();
        if (System.nanoTime() - connectedNanos > MAX_BACKOFF_NANOS) {
            backoffNanos = 0;
        }
        reopen();
    }

    public void close() {
        closed = true;
        refuse("the connection was closed");
        drop("the connection was closed");
    }

    /** Names the server in a message, unless it does so already. */
    public String describe(String problem) {
        String server = "Redis at " + target.address() + ": ";
        return problem.startsWith(server) ? problem : server + problem;
    }

    private void attemptEnded(RedisConnector.@Nullable Connected opened, @Nullable Throwable failure) {
        if (opened == null) {
            refuse(ConnectErrors.describe(requireNonNull(failure)));
            reopen();
        } else if (closed) {
            opened.close();
        } else {
            connected = opened;
            outage = null;
            connectedNanos = System.nanoTime();
            opened.closed().thenRun(() -> {
                if (opened.equals(connected)) {
                    drop("the connection was lost");
                }
            });
            flushSoon();
        }
        attempted.complete(null);
    }

    private void reopen() {
        if (!closed && !loop.eventLoop().isShuttingDown()) {
            loop.schedule(backoffNanos, this::open);
            backoffNanos = Math.min(MAX_BACKOFF_NANOS, Math.max(MIN_BACKOFF_NANOS, 2 * backoffNanos));
        }
    }

    private void refuse(String reason) {
        outage = StoreException.refused(describe(reason), null);
        fail(unsent, outage);
    }

    private void fail(ArrayDeque<RedisCall> commands, StoreException failure) {
        var failed = List.copyOf(commands); // Their callbacks may send more.
        commands.clear();
        failed.forEach(command -> backlog.release(command.weight()));
        failed.forEach(command -> command.fail(failure));
    }

    private void endTurn() {
        beforeFlush.run();
        flushDue = false;
        watchdog.arm();
        while (connected != null && !paused && !unsent.isEmpty()) {
            connected.write(nextWrite());
        }
    }

    private List<RedisCall> nextWrite() {
        var batch = new ArrayList<RedisCall>();
        int bytes = 0;
        while (!unsent.isEmpty() && bytes < WRITE_BYTES) {
            var command = unsent.remove();
            command.sentOn(this);
            sent.add(command);
            batch.add(command);
            bytes += command.weight();
        }
        batch.get(0).reserve(bytes);
        return batch;
    }

    private boolean failOverdue() {
        if (anyOverdue(sent)) {
            drop("no reply in time");
        }
        if (connected == null && anyOverdue(unsent)) {
            refuse("no connection in time");
        }
        return !sent.isEmpty() || !unsent.isEmpty();
    }

    /** A command that is sent again keeps its start, so the oldest need not be first. */
    private boolean anyOverdue(ArrayDeque<RedisCall> commands) {
        return commands.stream().anyMatch(command -> watchdog.isOverdue(command.startNanos));
    }
}
