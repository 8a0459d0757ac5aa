package dev.semel.server.store.redis.wire;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.protocol.DecodeBufferPolicy;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.util.Timer;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Configures a Lettuce client for one connection, which runs on one of the gateway's own event loops. The client never
 * reconnects, because Lettuce would then send the unanswered commands again.
 */
final class LettuceClients {
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);

    private LettuceClients() {}

    /** With TLS, the server's certificate must have the host name of {@code address}, which is already resolved. {@code onChannel} is given the connection's channel. */
    static RedisClient create(
            EventLoop loop,
            Timer timer,
            InetSocketAddress address,
            SslOptions tls,
            Duration timeout,
            Consumer<Channel> onChannel) {
        var client = RedisClient.create(ClientResources.builder()
                .eventLoopGroupProvider(new SingleLoopProvider(loop))
                .eventExecutorGroup(loop)
                .timer(timer)
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
                .socketAddressResolver(new FixedAddress(address))
                .nettyCustomizer(new ChannelSetup(onChannel))
                .build());
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .protocolVersion(ProtocolVersion.RESP2)
                .pingBeforeActivateConnection(false) // With a full disk Redis refuses PING, but still serves reads.
                .maintNotificationsConfig(MaintNotificationsConfig.disabled())
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .useHashIndexQueue(false)
                .decodeBufferPolicy(new ShrinkingBuffer())
                .socketOptions(socketOptions(timeout))
                .sslOptions(tls)
                .build());
        return client;
    }

    /** Closes the client's connection, if it has one. The loop and the timer go on running. */
    static void shutDown(RedisClient client) {
        client.shutdownAsync();
        client.getResources().shutdown();
    }

    private static SocketOptions socketOptions(Duration timeout) {
        var socket = SocketOptions.builder().connectTimeout(timeout).keepAlive(true);
        if (Epoll.isAvailable()) {
            socket.keepAlive(SocketOptions.KeepAliveOptions.builder()
                            .enable()
                            .idle(KEEP_ALIVE)
                            .interval(KEEP_ALIVE.dividedBy(3))
                            .count(3)
                            .build())
                    .tcpUserTimeout(SocketOptions.TcpUserTimeoutOptions.builder()
                            .enable()
                            .tcpUserTimeout(timeout.plus(KEEP_ALIVE))
                            .build());
        }
        return socket.build();
    }

    /** Lends Lettuce a loop that it may not shut down. */
    private record SingleLoopProvider(EventLoop loop) implements EventLoopGroupProvider {
        @Override
        @SuppressWarnings("unchecked") // The class only tells which transport is wanted.
        public <T extends EventLoopGroup> T allocate(Class<T> type) {
            return (T) loop;
        }

        @Override
        public int threadPoolSize() {
            return 1;
        }

        @Override
        public Future<Boolean> release(EventExecutorGroup group, long quiet, long timeout, TimeUnit unit) {
            return shutdown(quiet, timeout, unit);
        }

        @Override
        public Future<Boolean> shutdown(long quiet, long timeout, TimeUnit unit) {
            return ImmediateEventExecutor.INSTANCE.newSucceededFuture(true);
        }
    }

    private static final class FixedAddress extends SocketAddressResolver {
        private final SocketAddress address;

        FixedAddress(SocketAddress address) {
            this.address = address;
        }

        @Override
        public SocketAddress resolve(RedisURI uri) {
            return address;
        }
    }

    private record ChannelSetup(Consumer<Channel> onChannel) implements NettyCustomizer {
        /** Discards unsent bytes on close, so that a command that was given up cannot reach Redis later. */
        @Override
        public void afterBootstrapInitialized(Bootstrap bootstrap) {
            bootstrap.option(ChannelOption.SO_LINGER, 0);
        }

        @Override
        public void afterChannelInitialized(Channel channel) {
            onChannel.accept(channel);
        }
    }

    /** Lettuce's own policies keep the read buffer as large as the largest reply ever was. */
    private static final class ShrinkingBuffer implements DecodeBufferPolicy {
        private static final int KEPT_BYTES = 512 * 1024;

        @Override
        public void afterPartialDecode(ByteBuf buffer) {
            buffer.discardSomeReadBytes();
        }

        @Override
        public void afterCommandDecoded(ByteBuf buffer) {}

        @Override
        public void afterDecoding(ByteBuf buffer) {
            buffer.discardSomeReadBytes();
            if (buffer.writerIndex() == 0 && buffer.capacity() > KEPT_BYTES) {
                buffer.capacity(KEPT_BYTES);
            }
        }
    }
}
