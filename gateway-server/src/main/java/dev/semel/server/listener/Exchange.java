package dev.semel.server.listener;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.semel.core.async.Futures;
import dev.semel.core.caller.CallerHash;
import dev.semel.core.codec.Bytes;
import dev.semel.core.http.BodyStream;
import dev.semel.core.http.DownstreamClient;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.http.Request;
import dev.semel.core.http.Response;
import dev.semel.core.http.WholeBody;
import dev.semel.core.memory.Footprint;
import dev.semel.core.memory.MemoryBudget;
import dev.semel.core.protocol.DetectedProtocol;
import dev.semel.core.protocol.registry.Protocols;
import dev.semel.server.client.SignInTracker;
import dev.semel.server.wire.BodyWriter;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.sql.Connection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One request and its response on a client's channel, in whichever version of HTTP.
 *
 * <p>Every exchange gets exactly one response, from the pipeline or from the listener, and is reported to the observer
 * exactly once. That holds even if the client leaves first: the response is then discarded. The request's memory is
 * released at that point, and no sooner.
 */
public abstract class Exchange implements DownstreamClient, Upload.FlowControl {
    /** A draining listener leaves an idle connection open this long, because a request may be on its way. */
    public static final Duration DRAIN_GRACE = Duration.ofMillis(750);

    /** How long a client that expects a 100 waits for the backend's, which not every backend sends. */
    private static final Duration CONTINUE_WAIT = Duration.ofMillis(250);

    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);

    private enum State {
        /** The head is here, and the rest of the read that brought it is being decoded. */
        NEW,
        /** The pipeline has the request, and the client holds back its body until it gets a 100. */
        AWAITING_CONTINUE,
        HANDLING,
        /** The client has left, and the pipeline has yet to respond. */
        ABANDONED,
        RESPONDING,
        FINISHED
    }

    /** The request as it came, less its hop-by-hop headers. */
    public record RequestHead(HttpMethod method, String target, HttpHeaders headers, long length, String protocol) {}

    public final Request request;
    private final DownstreamConnection connection;
    private final ConnectionManager manager;
    private final ListenerContext context;
    private final Peer peer;
    private final BodyWriter writer;
    private final String protocol;
    private final @Nullable Upload upload;
    private final @Nullable Bytes signIn;
    private final boolean sentRequestId;
    private final long startNanos;
    private final long bytesBefore;
    private State state = State.NEW;
    private String clientAddress;
    /** An untrusted peer's header never reaches the backend, but still keeps that peer's callers apart. */
    private @Nullable String forwardedCertificate;

    private @Nullable String claimedAddress;
    private @Nullable Response response;
    private long respondedNanos;
    private long bytesAtLastCheck;
    private long responseMovedAtNanos;

    public Exchange(DownstreamConnection connection, Peer peer, BodyWriter writer, RequestHead head) {
        this.connection = connection;
        this.peer = peer;
        this.writer = writer;
        manager = connection.manager;
        context = manager.context();
        protocol = head.protocol;
        clientAddress = peer.ip().toString();
        signIn = SignInTracker.track(connection.channel, head.headers);
        sentRequestId = head.headers.contains(ForwardingHeaders.REQUEST_ID);
        upload = head.length == 0 ? null : new Upload(head.length, manager, this);
        request = new Request(
                head.method,
                head.target,
                head.headers,
                upload == null ? WholeBody.EMPTY : upload.body,
                this,
                manager.loop,
                manager.memory.open());
        startNanos = manager.loop.nanoTime();
        bytesBefore = writer.bytes();
    }

    protected abstract void write(Response response);

    protected abstract void writeInterim(HttpResponseStatus status, HttpHeaders headers);

    /** Ends the transfer in a way that the client cannot take for a whole response. */
    protected abstract void breakOff();

    /** Whether many other requests are open on the same connection. */
    protected boolean isOneOfMany() {
        return false;
    }

    /** This hop's entry in {@code Via}. */
    protected abstract String via();

    /** Hands the request to the pipeline on the first call, and passes on the body that has arrived. */
    public final void dispatch() {
        if (state != State.NEW) {
            if (upload != null) {
                upload.body.flush();
            }
            return;
        }
        HttpHeaders headers = request.headers();
        forwardedCertificate = headers.get(ForwardingHeaders.CERTIFICATE);
        claimedAddress =
                context.forwarding().isTrusted(peer.address()) ? null : ForwardingHeaders.claimedClient(headers);
        clientAddress = context.forwarding().addHop(headers, peer, via());
        MemoryBudget.Allowance memory = request.memory();
        int caller = CallerHash.of(clientAddress, headers);
        memory.setCaller(caller);
        connection.memory.setCaller(caller);
        // A request on a crowded connection is refused as early as a large body is. That leaves memory for the
        // caller's other connections.
        if ((isOneOfMany() && !memory.hasRoomToSpare(Footprint.REQUEST))
                || !memory.tryAdmit(Footprint.REQUEST, Footprint.RESPONSE_RESERVE)) {
            refuse(new Refusal(Outcome.OVERLOADED));
            return;
        }
        boolean expectsContinue = upload != null
                && upload.isUnstarted()
                && headers.contains(HttpHeaderNames.EXPECT, HttpHeaderValues.CONTINUE, true);
        state = expectsContinue ? State.AWAITING_CONTINUE : State.HANDLING;
        Futures.consume(context.handler().handle(request), this::respond, unexpected -> {
            LOG.error("A response could not be written", unexpected);
            breakOff();
        });
        if (upload != null && !upload.body.isClosed()) {
            upload.body.chargeTo(memory);
            upload.body.flush();
        }
    }

    /** Refuses a request that cannot be read or admitted. If the pipeline already has it, its upload fails. */
    public final void refuse(Refusal refusal) {
        if (state == State.NEW) {
            request.memory().add(Footprint.REFUSAL);
            request.body().discard();
            respond(refusal.response());
        } else if (upload != null) {
            upload.body.abort(refusal);
        }
    }

    public final void uploaded(ByteBuf chunk) {
        if (state == State.AWAITING_CONTINUE) {
            state = State.HANDLING;
        }
        if (upload == null) {
            chunk.release();
        } else {
            upload.received(chunk);
        }
    }

    public final void uploadEnded(HttpHeaders trailers) {
        if (upload != null) {
            upload.body.end(trailers);
        }
    }

    public final boolean isUploadPaused() {
        return upload != null && upload.isPaused();
    }

    public final void writabilityChanged() {
        responseMovedAtNanos = manager.now();
        writer.writabilityChanged();
    }

    /** Whether the response has begun, and then not moved for this long. */
    public final boolean isResponseQuietFor(Duration time) {
        return state == State.RESPONDING && manager.hasPassed(responseMovedAtNanos, time);
    }

    /** Whether the response is one of Semel's own refusals. */
    public final boolean isRefused() {
        return response != null && response.outcome().isRefusal();
    }

    /** Whether the request was refused for lack of memory. Its connection or stream should then be freed soon too. */
    public final boolean isShed() {
        return response != null && response.outcome() == Outcome.OVERLOADED;
    }

    public final void tick() {
        checkResponseProgress();
        Duration timeout = context.limits().requestTimeout();
        if (state == State.AWAITING_CONTINUE && requireNonNull(upload).isBehindBy(CONTINUE_WAIT)) {
            inform(HttpResponseStatus.CONTINUE, EmptyHttpHeaders.INSTANCE);
        } else if (state == State.HANDLING && upload != null && upload.isBehindBy(timeout) && !isStreamingRpc()) {
            refuse(new Refusal(Outcome.REQUEST_TIMEOUT));
        } else if (writer.isFull() && isResponseQuietFor(timeout)) {
            breakOff();
        }
    }

    public final void offerTo(MemoryReclaimer reclaimer) {
        checkResponseProgress();
        boolean uploading = upload != null && upload.isUnfinished();
        if (state == State.RESPONDING && writer.backlogBytes() > 0) {
            reclaimer.offer(MemoryReclaimer.Kind.DOWNLOAD, request.memory(), responseMovedAtNanos, this::breakOff);
        } else if (state == State.RESPONDING && uploading && isUploadPaused()) {
            long sinceNanos = requireNonNull(upload).waitingSinceNanos();
            reclaimer.offer(MemoryReclaimer.Kind.DOWNLOAD, request.memory(), sinceNanos, this::breakOff);
        } else if (isAwaitingResponse() && uploading) {
            long sinceNanos = requireNonNull(upload).waitingSinceNanos();
            reclaimer.offer(MemoryReclaimer.Kind.REQUEST, request.memory(), sinceNanos, this::evictUpload);
        }
    }

    /** The client's connection or stream is gone. The pipeline may still be working. */
    public final void clientLeft() {
        State before = state;
        if (before == State.FINISHED || before == State.ABANDONED) {
            return;
        }
        state = State.ABANDONED;
        writer.abandon();
        abortUpload();
        request.markClientGone();
        if (before == State.NEW) {
            respond(new Refusal(Outcome.CLIENT_GONE).response());
        } else if (before == State.RESPONDING) {
            finish(Delivery.CUT_OFF);
        }
    }

    /** The whole response has been handed to the channel. */
    public final void responseWritten() {
        finish(Delivery.WHOLE);
    }

    private enum Delivery {
        WHOLE,
        CUT_OFF
    }

    private void finish(Delivery delivery) {
        if (state == State.FINISHED) {
            return;
        }
        state = State.FINISHED;
        abortUpload();
        request.memory().release();
        Response sent = requireNonNull(response);
        long totalNanos = manager.loop.nanoTime() - startNanos;
        context.observer()
                .accept(new FinishedRequest(
                        request,
                        sent.code(),
                        sent.outcome(),
                        protocol,
                        clientAddress,
                        respondedNanos - startNanos,
                        totalNanos,
                        writer.bytes() - bytesBefore,
                        delivery == Delivery.WHOLE));
    }

    /**
     * The client of a streaming call may pause its upload to wait for the server, so only the route's timeout applies.
     */
    private boolean isStreamingRpc() {
        return !isHttp1()
                && !requireNonNull(upload).body.isBeingAggregated()
                && Protocols.any(DetectedProtocol::isCall, request.headers());
    }

    private boolean isAwaitingResponse() {
        return state == State.HANDLING || state == State.AWAITING_CONTINUE;
    }

    private void checkResponseProgress() {
        if (writer.bytes() != bytesAtLastCheck) {
            bytesAtLastCheck = writer.bytes();
            responseMovedAtNanos = manager.now();
        }
    }

    private void evictUpload() {
        refuse(
                new Refusal(
                        Outcome.OVERLOADED,
                        "The gateway ran short of memory, and ended this upload before it was whole. Retry later with the same key."));
    }

    private void abortUpload() {
        if (upload != null && !upload.body.isClosed()) {
            upload.body.abort(new Refusal(Outcome.CLIENT_GONE));
        }
    }

    private void respond(Response given) {
        response = given;
        respondedNanos = manager.loop.nanoTime();
        if (state == State.ABANDONED) {
            given.body().discard();
            finish(Delivery.CUT_OFF);
            return;
        }
        state = State.RESPONDING;
        responseMovedAtNanos = manager.now();
        if (given.body() instanceof BodyStream stream) {
            stream.chargeTo(request.memory());
        }
        write(OwnResponses.complete(given, request, context.handler()));
        if (state == State.RESPONDING) {
            request.memory().add(Footprint.ofHead(given.headers()));
            bytesAtLastCheck = writer.bytes();
        }
    }

    @Override
    public final byte @Nullable [] certificate() {
        if (peer.certificate() != null) {
            return peer.certificate().array();
        }
        return forwardedCertificate == null ? null : forwardedCertificate.getBytes(ISO_8859_1);
    }

    @Override
    public final byte @Nullable [] tlsCertificate() {
        return peer.certificate() == null ? null : peer.certificate().array();
    }

    @Override
    public final @Nullable String untrustedCertificateHeader() {
        return forwardedCertificate == null || context.forwarding().isTrusted(peer.address())
                ? null
                : forwardedCertificate;
    }

    @Override
    public final @Nullable Bytes signIn() {
        return signIn;
    }

    @Override
    public final boolean isHttp1() {
        return !protocol.equals("HTTP/2");
    }

    @Override
    public final String address() {
        return clientAddress;
    }

    @Override
    public final @Nullable String claimedAddress() {
        return claimedAddress;
    }

    @Override
    public final boolean sentRequestId() {
        return sentRequestId;
    }

    @Override
    public final Connection connection() {
        return connection;
    }

    @Override
    public final void inform(HttpResponseStatus status, HttpHeaders headers) {
        if (status.code() == HttpResponseStatus.CONTINUE.code()) {
            if (state == State.AWAITING_CONTINUE) {
                state = State.HANDLING;
                writeInterim(status, headers);
            }
        } else if (isAwaitingResponse() && !writer.isFull()) {
            // A backend that sends hints without end must not fill the buffer of a client that is not reading.
            writeInterim(status, headers);
        }
    }
}
