package dev.semel.server.listener.http1;

import static java.util.Objects.requireNonNull;

import dev.semel.server.listener.HeadMemory;
import dev.semel.server.wire.Framing;
import dev.semel.server.wire.Sockets;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one request at a time. What a client pipelines behind it stays as bytes until {@link #next}, so it costs no
 * more memory than one read, and the end of the client's input is passed on without discarding it.
 */
final class Http1Decoder extends HttpRequestDecoder {
    private static final int SHORTEST_LINE_BYTES = "a:\r\n".length();

    private enum State {
        BETWEEN_REQUESTS,
        IN_REQUEST,
        /** A whole request has been decoded, and what follows it is left alone. */
        HOLDING
    }

    private @Nullable ChannelHandlerContext context;
    private State state = State.BETWEEN_REQUESTS;
    private long decodedBytes;
    private @Nullable HttpMessage unfinished;

    Http1Decoder(int maxHeaders) {
        super(Framing.decoderConfig(maxHeaders));
    }

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
        context = added;
    }

    /** Whether some of a request has come since the last one ended. */
    boolean hasBegun() {
        return state == State.IN_REQUEST;
    }

    /** Whether there is room for what has come of a head, a chunk's line or the trailers, while that is not whole yet. */
    boolean fitsIn(HeadMemory memory) {
        // Netty does not expose the trailers that it has read so far. So assume the most lines that their bytes could
        // hold.
        int lines = unfinished == null
                ? (int) decodedBytes / SHORTEST_LINE_BYTES
                : unfinished.headers().size();
        return isHolding() || memory.admits(decodedBytes + actualReadableBytes(), lines);
    }

    boolean isRemoved() {
        return requireNonNull(context).isRemoved();
    }

    boolean isHolding() {
        return state == State.HOLDING;
    }

    /** The size of the buffer that waiting bytes keep alive. */
    int bufferBytes() {
        return hasWaitingBytes() ? internalBuffer().capacity() : 0;
    }

    boolean hasWaitingBytes() {
        return actualReadableBytes() > 0;
    }

    /** Goes on to the next request. With bytes waiting, it must not be called from within a read. */
    void next() {
        state = State.BETWEEN_REQUESTS;
        ChannelHandlerContext own = requireNonNull(context);
        Sockets.resumeReading(own.channel());
        if (hasWaitingBytes()) {
            try {
                channelRead(own, Unpooled.EMPTY_BUFFER);
                channelReadComplete(own);
            } catch (Exception failure) {
                own.fireExceptionCaught(failure);
            }
        }
    }

    @Override
    protected void decode(ChannelHandlerContext own, ByteBuf in, List<Object> out) throws Exception {
        if (isHolding()) {
            own.channel().config().setAutoRead(false);
            return;
        }
        // Some clients send an empty line after a body. That is not the start of a request.
        if (in.isReadable() && (in.readableBytes() > 2 || in.getByte(in.readerIndex()) > ' ')) {
            state = State.IN_REQUEST;
        }
        int readable = in.readableBytes();
        super.decode(own, in, out);
        decodedBytes += readable - in.readableBytes();
        if (!out.isEmpty()) {
            decodedBytes = 0;
            unfinished = null;
            state = out.get(out.size() - 1) instanceof LastHttpContent ? State.HOLDING : State.IN_REQUEST;
        }
    }

    @Override
    protected HttpMessage createMessage(String[] initialLine) throws Exception {
        unfinished = super.createMessage(initialLine);
        return unfinished;
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext own) throws Exception {
        if (isHolding()) {
            own.fireChannelReadComplete(); // The base class would ask for more bytes, having decoded none.
        } else {
            super.channelReadComplete(own);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext own, Object event) {
        own.fireUserEventTriggered(event);
    }

    @Override
    protected void decodeLast(ChannelHandlerContext own, ByteBuf in, List<Object> out) {
        in.skipBytes(in.readableBytes());
    }
}
