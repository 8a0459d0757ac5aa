package dev.semel.server.store;

import dev.semel.core.async.Failures;
import dev.semel.core.store.StoreException;
import dev.semel.server.wire.NettyLoop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;

/**
 * One loop's view of a store whose driver blocks. It queues the calls of each turn together, and times them out.
 *
 * <p>A call that times out before the store's thread has taken it is refused, and never runs. One that times out later
 * is in doubt.
 */
public abstract class QueuedStore extends BatchingStore {
    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack trace.
    public static final StoreException NOT_RUN =
            StoreException.refused("the store did not get to the call in time", null);

    private final Duration timeout;
    private final CallQueue queue;
    private final TimeoutWatchdog watchdog;
    private final StoreBacklog backlog = new StoreBacklog();
    private final ArrayDeque<PendingCall> oldestFirst = new ArrayDeque<>();
    private List<PendingCall> turn = new ArrayList<>();

    protected QueuedStore(NettyLoop loop, Duration timeout, CallQueue queue) {
        super(loop);
        this.timeout = timeout;
        this.queue = queue;
        this.watchdog = new TimeoutWatchdog(loop, timeout, this::failOverdue);
    }

    @Override
    protected final void submit(StoreCall<?> call) {
        if (queue.isClosed()) {
            call.completeExceptionally(StoreException.refused("the store is closed", null));
        } else if (!backlog.admit(call.weight())) {
            call.completeExceptionally(StoreException.refused("too many calls are waiting for the store", null));
        } else {
            var pending = new PendingCall(call, this);
            oldestFirst.add(pending);
            turn.add(pending);
            if (turn.size() == 1) {
                loop.execute(this::endTurn);
            }
        }
    }

    @Override
    public final boolean isSharded() {
        return false;
    }

    /** The result of work on another thread, completed on this loop. */
    protected final <T> CompletableFuture<T> onLoop(CompletableFuture<T> work) {
        var result = new CompletableFuture<T>();
        work.whenCompleteAsync(
                (value, failure) -> {
                    if (failure == null) {
                        result.complete(value);
                    } else {
                        result.completeExceptionally(Failures.cause(failure));
                    }
                },
                loop);
        return result;
    }

    /** Like {@link #onLoop}, for a read that must end within the store's timeout. */
    protected final <T> CompletableFuture<T> onLoopInTime(CompletableFuture<T> read) {
        var result = onLoop(read);
        var timer = loop.schedule(timeout.toNanos(), () -> result.completeExceptionally(NOT_RUN));
        result.whenComplete((value, failure) -> timer.cancel());
        return result;
    }

    void deliver(List<PendingCall> calls) {
        long bytes = calls.stream()
                .mapToLong(pending -> pending.outcome instanceof byte[] value ? value.length : 0)
                .sum();
        queue.countUndelivered(bytes);
        try {
            loop.execute(() -> {
                queue.countUndelivered(-bytes);
                calls.forEach(this::finish);
            });
        } catch (RejectedExecutionException expected) {
            // The loop has stopped, so nobody waits for these.
        }
    }

    private void endTurn() {
        queue.add(turn);
        turn = new ArrayList<>();
        watchdog.arm();
    }

    private void finish(PendingCall pending) {
        backlog.release(pending.call.weight());
        if (pending.outcome instanceof RuntimeException failure) {
            pending.call.completeExceptionally(failure);
        } else {
            pending.call.answer(pending.outcome);
        }
        while (!oldestFirst.isEmpty() && oldestFirst.element().call.isDone()) {
            oldestFirst.remove();
        }
    }

    private boolean failOverdue() {
        while (!oldestFirst.isEmpty() && watchdog.isOverdue(oldestFirst.element().call.startNanos)) {
            var pending = oldestFirst.remove();
            pending.call.completeExceptionally(
                    pending.take() ? NOT_RUN : StoreException.inDoubt("the store did not reply in time", null));
        }
        return !oldestFirst.isEmpty();
    }
}
