package dev.semel.server.client;

import dev.semel.server.wire.BodyWriter;
import dev.semel.server.wire.Framing;
import dev.semel.server.wire.Http1Writer;
import dev.semel.server.wire.Sockets;
import dev.semel.server.wire.TunnelRelay;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One HTTP/1.1 connection to a backend. It turns its channel's events into those of the call that is using it. */
final class Http1BackendConnection extends ChannelDuplexHandler implements BodyWriter.Listener {
    final Channel channel;
    final Http1Writer writer;
    final long openedNanos;
    private final Endpoint endpoint;
    private final Decoder decoder;
    private @Nullable Http1Call call;
    private long idleSinceNanos;
    private long backendIdleNanos;
    private boolean writeFailed;
    private boolean closedLocally;
    private boolean gotTlsCloseNotify;

    Http1BackendConnection(Channel channel, Endpoint endpoint) {
        this.channel = channel;
        this.endpoint = endpoint;
        writer = new Http1Writer(channel, this);
        decoder = new Decoder(endpoint.maxHeaders);
        openedNanos = endpoint.loop.nanoTime();
        channel.pipeline().addLast(decoder, this);
    }

    void begin(Http1Call user) {
        call = user;
    }

    /** Whether the peer's close, which has ended a body of no announced length, was an orderly one. */
    boolean closedCleanly() {
        return !writeFailed && (endpoint.address.tls() ? gotTlsCloseNotify : !closedLocally);
    }

    /**
     * Readies it for another call, unless something is left over from this one.
     *
     * @param sinceNanos the earliest time at which the backend may have begun to count it as idle
     * @param announcedIdleNanos how long the backend says that it keeps an idle connection
     */
    boolean tryBecomeIdle(long sinceNanos, long announcedIdleNanos) {
        call = null;
        if (writeFailed || decoder.hasLeftovers()) {
            return false;
        }
        idleSinceNanos = sinceNanos;
        backendIdleNanos = announcedIdleNanos;
        Sockets.resumeReading(channel);
        return true;
    }

    long idleForNanos(long nowNanos) {
        return nowNanos - idleSinceNanos;
    }

    /** {@link Long#MAX_VALUE} if the backend has not announced it. */
    long backendIdleNanos() {
        return backendIdleNanos;
    }

    void close() {
        call = null;
        writer.abandon();
        channel.close();
    }

    /** Turns it into one end of a tunnel. */
    TunnelRelay upgrade() {
        call = null;
        TunnelRelay tunnel = new TunnelRelay(channel);
        channel.config().setAutoClose(true);
        channel.pipeline().replace(this, null, tunnel);
        channel.pipeline().remove(decoder);
        return tunnel;
    }

    /** A shutdown closes the channel from outside, which must not be mistaken for the end of a response. */
    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        closedLocally = true;
        context.close(promise);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (call == null) {
            ReferenceCountUtil.release(message);
            close();
        } else if (((HttpObject) message).decoderResult().isFailure()) {
            ReferenceCountUtil.release(message);
            fail(call, ((HttpObject) message).decoderResult().cause());
        } else {
            call.onRead((HttpObject) message);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (call != null) {
            call.onReadComplete();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (call != null) {
            call.onProgress();
            writer.writabilityChanged();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslCloseCompletionEvent closed && closed.isSuccess()) {
            gotTlsCloseNotify = true;
            channel.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (call != null) {
            call.onConnectionLost(new ClosedChannelException());
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (call == null) {
            close();
        } else if (cause instanceof ChannelOutputShutdownException
                || (writeFailed && cause instanceof ClosedChannelException)) {
            // A backend may refuse an upload and close, and then its response is still there to be read.
            writeFailed = true;
            writer.abandon();
        } else {
            fail(call, cause);
        }
    }

    private void fail(Http1Call failed, Throwable cause) {
        endpoint.log.callFailed(cause);
        failed.onConnectionLost(cause);
    }

    @Override
    public void written() {
        if (call != null) {
            call.onRequestWritten();
        }
    }

    @Override
    public void cutOff(Throwable cause) {
        if (call != null) {
            call.abort(cause);
        }
    }

    private final class Decoder extends HttpResponseDecoder {
        Decoder(int maxHeaders) {
            super(Framing.decoderConfig(maxHeaders));
        }

        boolean hasLeftovers() {
            return actualReadableBytes() > 0;
        }

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
            if (call == null) {
                // Unsolicited bytes must never be taken for the start of the next client's response.
                in.skipBytes(in.readableBytes());
                context.close();
            } else {
                super.decode(context, in, out);
            }
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpMessage message) {
            int status = ((HttpResponse) message).status().code();
            HttpHeaders headers = message.headers();
            if (status == 204
                    && (headers.contains(HttpHeaderNames.TRANSFER_ENCODING)
                            || !headers.get(HttpHeaderNames.CONTENT_LENGTH, "0").equals("0"))) {
                // A backend that announces a body here may also send one, ahead of the next response.
                headers.remove(HttpHeaderNames.CONTENT_LENGTH).add(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
            }
            return call != null && Framing.isBodiless(call.method(), status);
        }
    }
}
