package dev.semel.server.listener.http1;

import static java.util.Objects.requireNonNull;

import dev.semel.core.http.Body;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Response;
import dev.semel.core.http.WholeBody;
import dev.semel.server.config.Config;
import dev.semel.server.listener.ConnectionManager;
import dev.semel.server.listener.DownstreamConnection;
import dev.semel.server.listener.Exchange;
import dev.semel.server.listener.HeadMemory;
import dev.semel.server.listener.MemoryReclaimer;
import dev.semel.server.listener.Peer;
import dev.semel.server.listener.RequestLine;
import dev.semel.server.wire.BodyWriter;
import dev.semel.server.wire.Framing;
import dev.semel.server.wire.Http1HeadBuilder;
import dev.semel.server.wire.Http1Writer;
import dev.semel.server.wire.Sockets;
import dev.semel.server.wire.TunnelRelay;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessageDecoderResult;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's HTTP/1 connection: one exchange at a time, and an orderly close. */
public final class Http1Connection extends ChannelInboundHandlerAdapter
        implements ConnectionManager.Watched, BodyWriter.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Http1Connection.class);

    /** What the connection is doing while it has no exchange. */
    private enum Between {
        IDLE,
        RECEIVING_HEAD,
        /** The client has yet to read earlier responses, and gets nothing more done until it does. */
        AWAITING_READER
    }

    private final DownstreamConnection client;
    private final ConnectionManager manager;
    private final Channel channel;
    private final Peer peer;
    private final Http1Decoder decoder;
    private final Http1Writer writer;

    /** Charged for the connection's life, because the decoder keeps a buffer as long as its longest line. */
    private final HeadMemory headMemory;

    private @Nullable Http1Exchange exchange;
    private Between between = Between.IDLE;
    /** When the last exchange ended, or the next head began. */
    private long sinceNanos;

    private boolean inputEnded;

    private Http1Connection(DownstreamConnection client) {
        this.client = client;
        manager = client.manager;
        channel = client.channel;
        peer = Peer.of(channel);
        decoder = new Http1Decoder(manager.limits().maxHeaders());
        headMemory = new HeadMemory(client.memory);
        writer = new Http1Writer(channel, this);
    }

    public static void install(DownstreamConnection client) {
        Http1Connection connection = new Http1Connection(client);
        client.channel.pipeline().addLast(connection.decoder, connection);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        manager.watch(this);
        sinceNanos = manager.now();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        manager.forget(this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        int maxHeaders = manager.limits().maxHeaders();
        if (message instanceof HttpRequest request) {
            boolean fits = !(request.decoderResult() instanceof HttpMessageDecoderResult sizes)
                    || headMemory.admits(sizes.totalSize(), request.headers().size());
            Http1Head head = client.isOverCap() || !fits
                    ? Http1Head.refused(request.method(), new Refusal(Outcome.OVERLOADED))
                    : Http1Head.of(request, maxHeaders);
            ReferenceCountUtil.release(message);
            begin(head);
        } else if (exchange == null) {
            ReferenceCountUtil.release(message);
        } else if (((HttpContent) message).decoderResult().isFailure()) {
            exchange.refuse(Http1Head.refusalFor((HttpContent) message, maxHeaders));
            ReferenceCountUtil.release(message);
        } else {
            exchange.received((HttpContent) message);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (exchange != null) {
            exchange.dispatch();
            refuseLongTrailers();
        } else if (decoder.hasBegun() && !decoder.fitsIn(headMemory)) {
            begin(Http1Head.refused(HttpMethod.GET, new Refusal(Outcome.OVERLOADED)));
        } else if (between == Between.IDLE && decoder.hasBegun()) {
            between = Between.RECEIVING_HEAD;
            sinceNanos = manager.now();
        }
        chargeBuffers();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (exchange != null) {
            exchange.writabilityChanged();
        } else if (between == Between.AWAITING_READER && channel.isWritable()) {
            nextRequest();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        // A client that has only stopped sending still gets its responses.
        if (event instanceof ChannelInputShutdownEvent) {
            inputEnded = true;
            if (exchange != null || !decoder.isHolding()) {
                noMoreInput();
            }
        } else if (event instanceof SslCloseCompletionEvent) {
            channel.close(); // Unlike a TCP half-close, close_notify ends both directions.
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (exchange != null) {
            exchange.clientLeft();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException || cause instanceof DecoderException)) {
            LOG.error("A client's connection failed unexpectedly", cause);
        }
        channel.close();
    }

    @Override
    public void tick() {
        Config.Limits limits = manager.limits();
        chargeBuffers();
        if (exchange != null) {
            // A client that has closed looks like one that has half-closed, and a quiet response would never notice.
            if (inputEnded && exchange.isResponseQuietFor(limits.idleTimeout())) {
                exchange.breakOff();
            } else {
                exchange.tick();
            }
        } else if (between == Between.RECEIVING_HEAD) {
            if (manager.hasPassed(sinceNanos, limits.requestTimeout())) {
                begin(Http1Head.refused(HttpMethod.GET, new Refusal(Outcome.REQUEST_TIMEOUT)));
            }
        } else if (manager.hasPassed(sinceNanos, manager.isDraining() ? Exchange.DRAIN_GRACE : limits.idleTimeout())) {
            close(inputAfter(null));
        }
    }

    @Override
    public void offerTo(MemoryReclaimer reclaimer) {
        if (exchange != null) {
            exchange.offerTo(reclaimer);
        } else if (between == Between.RECEIVING_HEAD) {
            reclaimer.offer(
                    MemoryReclaimer.Kind.REQUEST,
                    client.memory,
                    sinceNanos,
                    () -> begin(Http1Head.refused(HttpMethod.GET, new Refusal(Outcome.OVERLOADED))));
        } else if (client.unsentBytes() > 0) {
            reclaimer.offer(MemoryReclaimer.Kind.DOWNLOAD, client.memory, sinceNanos, () -> Sockets.reset(channel));
        } else {
            client.offerTo(reclaimer, sinceNanos);
        }
    }

    @Override
    public void written() {
        Http1Exchange done = requireNonNull(exchange);
        exchange = null;
        done.responseWritten();
        chargeBuffers();
        sinceNanos = manager.now();
        if (done.tunnel != null) {
            TunnelRelay own = new TunnelRelay(channel);
            channel.pipeline().replace(this, null, own);
            channel.pipeline().remove(decoder);
            own.join(done.tunnel, new TunnelMemory(client, done.tunnel)::update);
        } else if (done.keepAlive) {
            nextRequest();
        } else {
            close(inputAfter(done));
        }
    }

    @Override
    public void cutOff(Throwable cause) {
        requireNonNull(exchange).breakOff();
    }

    private void refuseLongTrailers() {
        if (exchange != null && !exchange.requestEnded && !decoder.fitsIn(headMemory)) {
            exchange.refuse(new Refusal(Outcome.OVERLOADED));
        }
    }

    private void begin(Http1Head head) {
        between = Between.IDLE;
        Http1Exchange next = new Http1Exchange(head);
        exchange = next;
        if (head.refusal() != null) {
            next.refuse(head.refusal());
        }
    }

    /** While there is an exchange, its request pays for what is unsent. */
    private void chargeBuffers() {
        if (!decoder.isRemoved()) {
            client.chargeBuffers(decoder.bufferBytes() + (exchange == null ? client.unsentBytes() : 0));
        }
    }

    private void nextRequest() {
        between = channel.isWritable() ? Between.IDLE : Between.AWAITING_READER;
        if (between == Between.AWAITING_READER) {
            return;
        }
        if (decoder.hasWaitingBytes()) {
            manager.loop.execute(this::decodeNext);
        } else {
            decodeNext();
        }
    }

    private void decodeNext() {
        if (channel.isActive() && !decoder.isRemoved()) {
            decoder.next();
            if (inputEnded && !decoder.isRemoved() && !decoder.isHolding()) {
                noMoreInput();
            }
        }
    }

    private void noMoreInput() {
        if (exchange == null) {
            close(LingeringClose.Input.ENDED);
        } else if (!exchange.requestEnded) {
            exchange.refuse(RequestLine.bad("The request ended before its body was whole."));
        } else if (!decoder.hasWaitingBytes()) {
            exchange.request.markHalfClosed();
        }
    }

    private LingeringClose.Input inputAfter(@Nullable Http1Exchange last) {
        boolean maySend = (last != null && !last.requestEnded) || decoder.hasWaitingBytes();
        return maySend && !inputEnded ? LingeringClose.Input.OPEN : LingeringClose.Input.ENDED;
    }

    private void close(LingeringClose.Input input) {
        headMemory.clear();
        client.chargeBuffers(client.unsentBytes());
        channel.pipeline().replace(this, null, new LingeringClose(client, input));
        channel.pipeline().remove(decoder);
    }

    /** This connection's current exchange. */
    private final class Http1Exchange extends Exchange {
        private final Http1Head head;
        private boolean requestEnded;
        private boolean keepAlive;
        private boolean endsByClose;
        private @Nullable TunnelRelay tunnel;

        Http1Exchange(Http1Head head) {
            super(client, peer, writer, head.request());
            this.head = head;
        }

        @Override
        protected String via() {
            return head.isHttp11() ? "1.1 semel" : "1.0 semel";
        }

        @Override
        public void pause() {
            channel.config().setAutoRead(false);
        }

        @Override
        public void resume() {
            Sockets.resumeReading(channel);
        }

        void received(HttpContent content) {
            uploaded(content.content());
            if (content instanceof LastHttpContent last) {
                if (!headMemory.admits(last.trailingHeaders())) {
                    refuse(new Refusal(Outcome.OVERLOADED));
                    return;
                }
                requestEnded = true;
                Sockets.resumeReading(channel);
                uploadEnded(last.trailingHeaders());
                dispatch();
            }
        }

        @Override
        protected void write(Response response) {
            Body body = response.body();
            tunnel = body instanceof TunnelRelay relay ? relay : null;
            Framing framing = Framing.isBodiless(request.method(), response.code())
                    ? Framing.NONE
                    : Framing.of(body, head.isHttp11());
            endsByClose = framing == Framing.UNTIL_CLOSE;
            keepAlive = head.keepAlive()
                    && requestEnded
                    && !endsByClose
                    && !manager.isDraining()
                    && !(isShed() && manager.memory.headroom() < 0);
            Http1HeadBuilder text = Http1HeadBuilder.response(response.status());
            if (tunnel == null && (!keepAlive || !head.isHttp11())) {
                text.line("Connection", keepAlive ? "keep-alive" : "close");
            }
            writer.send(text, response.headers(), null, tunnel == null ? body : WholeBody.EMPTY, framing);
        }

        @Override
        protected void writeInterim(HttpResponseStatus status, HttpHeaders headers) {
            if (head.isHttp11()) {
                writer.inform(status, headers);
            }
        }

        @Override
        protected void breakOff() {
            if (endsByClose || !channel.isWritable()) {
                Sockets.reset(channel);
            } else {
                Sockets.cut(channel);
            }
        }
    }
}
