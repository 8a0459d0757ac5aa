package dev.semel.server.store.redis.wire;

import static java.util.Objects.requireNonNull;

import dev.semel.core.store.StoreException;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ObjectOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A Lettuce command that ends in exactly one of three ways: a reply, an error reply, or a failure with no reply. The
 * difference tells a write that was refused from one that may have been applied. All happens on the connection's loop.
 */
public abstract class RedisCall extends Command<byte[], byte[], Object> {
    public final long startNanos;

    private @Nullable RedisConnection connection;
    private @Nullable Runnable afterwards;
    private int reservedBytes;
    private boolean ended;

    public RedisCall(ProtocolKeyword type, long startNanos) {
        super(type, new ObjectOutput<>(ByteArrayCodec.INSTANCE), new CommandArgs<>(ByteArrayCodec.INSTANCE));
        this.startNanos = startNanos;
    }

    /** An error reply's first word, such as {@code MOVED}. */
    public static String errorCode(String error) {
        int end = error.indexOf(' ');
        return end < 0 ? error : error.substring(0, end);
    }

    /** Roughly the bytes that it takes to send. */
    protected abstract int weight();

    /** The reply is bytes, a {@code Long}, a list of replies, or null. */
    protected abstract void onReply(@Nullable Object reply);

    protected abstract void onErrorReply(String error);

    /** No reply will come. */
    protected abstract void onFailure(StoreException failure);

    final void sentOn(RedisConnection connection) {
        this.connection = connection;
    }

    /** Has the first command of a write size the buffer. Growing by doubling would copy a large write several times. */
    final void reserve(int bytes) {
        reservedBytes = bytes;
    }

    @Override
    public final void encode(ByteBuf out) {
        if (out.writableBytes() < reservedBytes) {
            out.capacity(out.writerIndex() + reservedBytes);
        }
        super.encode(out);
    }

    /** The connection that a reply came on. */
    public final RedisConnection connection() {
        return requireNonNull(connection);
    }

    /** Adds a task to run after the command has ended, in any way. */
    public final void afterwards(Runnable task) {
        var earlier = afterwards;
        afterwards = earlier == null
                ? task
                : () -> {
                    earlier.run();
                    task.run();
                };
    }

    final void fail(StoreException failure) {
        if (!ended) {
            ended = true;
            onFailure(failure);
            runAfterwards();
        }
    }

    @Override
    public final void complete() {
        super.complete();
        if (ended) {
            return;
        }
        ended = true;
        if (connection != null) {
            connection.replied(this);
        }
        if (getOutput().hasError()) {
            onErrorReply(getError());
        } else {
            onReply(get());
        }
        runAfterwards();
    }

    /** Lettuce has given this command up, so later replies could be matched with the wrong commands. */
    @Override
    public final boolean completeExceptionally(Throwable cause) {
        if (connection != null && !ended) {
            connection.drop(ConnectErrors.describe(cause));
        }
        fail(StoreException.inDoubt(ConnectErrors.describe(cause), cause));
        return super.completeExceptionally(cause);
    }

    @Override
    public final void cancel() {
        completeExceptionally(new IOException("the connection was closed"));
    }

    private void runAfterwards() {
        if (afterwards != null) {
            afterwards.run();
        }
    }
}
