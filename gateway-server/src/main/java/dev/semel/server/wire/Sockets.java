package dev.semel.server.wire;

import dev.semel.core.memory.Footprint;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.netty.channel.epoll.EpollTcpInfo;
import io.netty.util.concurrent.FastThreadLocal;

/** What connections to clients and to backends share. */
public final class Sockets {
    private static final RecvByteBufAllocator READS = new ReadAllocator();
    private static final MessageSizeEstimator.Handle WEIGHTS =
            message -> message instanceof ByteBuf bytes ? weightOf(bytes) : 8;
    private static final long UNSENT_BYTES = 256 * 1024;

    private static final int TCP_ESTABLISHED = 1;
    private static final FastThreadLocal<EpollTcpInfo> INFO = new FastThreadLocal<>() {
        @Override
        protected EpollTcpInfo initialValue() {
            return new EpollTcpInfo();
        }
    };

    private Sockets() {}

    /** Whether the kernel has the peer's close, which a busy loop may not hear of for another turn. */
    public static boolean isClosedByPeer(Channel channel) {
        return channel instanceof EpollSocketChannel socket
                && socket.tcpInfo(INFO.get()).state() != TCP_ESTABLISHED;
    }

    /** Netty's setter costs an atomic exchange even when nothing changes, as on nearly every request. */
    public static void resumeReading(Channel channel) {
        if (!channel.config().isAutoRead()) {
            channel.config().setAutoRead(true);
        }
    }

    /** Closes at once, past any handler that would first say goodbye, as TLS does. */
    public static void cut(Channel channel) {
        if (channel.isActive()) {
            channel.pipeline().firstContext().close();
        }
    }

    /** Closes at once with a TCP reset, for where a clean close would mean that the message was whole. */
    public static void reset(Channel channel) {
        if (channel.isActive()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
        }
        cut(channel);
    }

    /** The weight of what has been written to the channel, and not yet taken by the kernel. */
    public static long unsentBytes(Channel channel) {
        if (!channel.isActive()) {
            return 0;
        }
        WriteBufferWaterMark marks = channel.config().getWriteBufferWaterMark();
        return Math.max(
                0,
                channel.isWritable()
                        ? marks.high() + 1 - channel.bytesBeforeUnwritable()
                        : marks.low() - 1 + channel.bytesBeforeWritable());
    }

    /** What a chunk counts for while it waits to be sent. A few bytes from a socket keep a whole read buffer alive. */
    public static int weightOf(ByteBuf chunk) {
        return (int)
                Math.max(chunk.readableBytes(), Math.min(Footprint.ofChunk(chunk), ReadAllocator.MIN_BUFFER_BYTES));
    }

    /** A copy of one stream's frame. A slice would keep the whole read alive, with the frames of all other streams. */
    public static ByteBuf detach(ByteBuf frame) {
        return frame.alloc()
                .directBuffer(frame.readableBytes())
                .writeBytes(frame, frame.readerIndex(), frame.readableBytes());
    }

    public static void configure(Channel channel) {

        ChannelConfig config = channel.config();
        config.setRecvByteBufAllocator(READS);
        config.setMessageSizeEstimator(() -> WEIGHTS);
        // Probes find a peer that has vanished while a stream was quiet.
        config.setOption(ChannelOption.SO_KEEPALIVE, true);
        if (config instanceof EpollSocketChannelConfig epoll) {
            epoll.setTcpKeepIdle(60).setTcpKeepIntvl(10);
            // Otherwise the kernel queues megabytes for each slow reader, and its progress cannot be seen.
            epoll.setTcpNotSentLowAt(UNSENT_BYTES);
        }
    }
}
