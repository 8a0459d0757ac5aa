package dev.semel.server.store.redis.wire;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.store.StoreException;
import dev.semel.server.config.Config;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.tls.ClientContexts;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.OpenSsl;
import io.netty.util.HashedWheelTimer;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens Lettuce connections that run on a given event loop. Looking up names and reading certificates and passwords
 * block, so they run on other threads. They are repeated for each connection, which picks up any that have changed.
 */
public final class RedisConnector implements AutoCloseable {
    private static final Duration MIN_TIMEOUT = Duration.ofSeconds(1);

    private final Config.@Nullable ClientTls tls;
    private final Duration timeout;
    private final PasswordRenewal renewal = new PasswordRenewal();
    private final ExecutorService threads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("semel-redis", true));
    private final HashedWheelTimer timer = new HashedWheelTimer(new DefaultThreadFactory("semel-redis-timer", true));

    public RedisConnector(Config.@Nullable ClientTls tls, Duration timeout) {
        this.tls = tls;
        this.timeout = Collections.max(List.of(timeout, MIN_TIMEOUT));
    }

    /**
     * A server, and how to open a connection to it.
     *
     * @param check examines each new connection before it is used. It may block, and throws to turn the connection down.
     */
    public record Target(
            StoreConfig.Node address,
            StoreConfig.@Nullable Login login,
            int database,
            Consumer<BlockingCommands> check) {}

    /** A connection that has logged in. {@code closed} completes when it ends, for whatever reason. */
    public record Connected(
            StatefulRedisConnection<byte[], byte[]> commands, Channel channel, CompletableFuture<Void> closed) {
        /**
         * Sends the commands in one buffer, from the connection's loop. Lettuce's {@code dispatch} would give each a buffer,
         * a promise and two listeners, which serve only to send it again after a break.
         */
        void write(List<RedisCall> batch) {
            channel.writeAndFlush(batch, channel.voidPromise());
        }

        /** Shuts the connection's client down, once. Lettuce logs a warning for a connection that is closed twice. */
        void close() {
            closed.complete(null);
        }
    }

    /** Runs commands on a connection that is not in use yet. */
    public interface BlockingCommands {
        /** Blocks for the reply, and throws on an error. */
        Object call(AdHocCommand command);
    }

    public CompletableFuture<Connected> connect(EventLoop loop, Target target) {
        try {
            return CompletableFuture.supplyAsync(() -> connectToAnyAddress(loop, target), threads);
        } catch (RejectedExecutionException e) {
            return failedFuture(e);
        }
    }

    /** Runs a task that blocks, unless the connector is closed. */
    public void runBlocking(Runnable task) {
        if (!threads.isShutdown()) {
            threads.execute(task);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        renewal.close();
        timer.stop();
    }

    private Connected connectToAnyAddress(EventLoop loop, Target target) {
        var node = target.address();
        String certifiedName = tls == null ? node.host() : requireNonNullElse(tls.serverName(), node.host());
        var login = target.login();
        RuntimeException first = null;
        try {
            String password = login == null ? "" : password(login);
            var uri = uri(target, password);
            var sslOptions = sslOptions();
            for (var ip : InetAddress.getAllByName(node.host())) {
                var address =
                        new InetSocketAddress(InetAddress.getByAddress(certifiedName, ip.getAddress()), node.port());
                try {
                    var opened = open(loop, address, sslOptions, uri, target);
                    if (login != null && login.passwordFile() != null) {
                        renewal.watch(opened, login, password);
                    }
                    return opened;
                } catch (RuntimeException e) {
                    first = requireNonNullElse(first, e);
                }
            }
        } catch (UnknownHostException e) {
            throw StoreException.refused("unknown host " + e.getMessage(), e);
        } catch (IOException e) {
            throw StoreException.refused(String.valueOf(e.getMessage()), e);
        }
        throw requireNonNull(first);
    }

    private Connected open(EventLoop loop, InetSocketAddress address, SslOptions tls, RedisURI uri, Target target) {
        var channel = new CompletableFuture<Channel>();
        var client = LettuceClients.create(loop, timer, address, tls, timeout, channel::complete);
        var closed = new CompletableFuture<Void>();
        // Lettuce's own listeners miss a connection that the server closes at once.
        channel.thenAccept(made -> made.closeFuture().addListener(done -> closed.complete(null)));
        try {
            // Lettuce starts to connect, and only then listens for the result. Begun on the connection's own loop, a
            // handshake cannot fail in between, which would hide its cause.
            var commands = CompletableFuture.supplyAsync(() -> client.connectAsync(ByteArrayCodec.INSTANCE, uri), loop)
                    .thenCompose(Function.identity())
                    .join();
            target.check().accept(command -> {
                commands.dispatch(command);
                return command.reply
                        .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
                        .join();
            });
            closed.thenRun(() -> LettuceClients.shutDown(client));
            return new Connected(commands, channel.join(), closed);
        } catch (RuntimeException e) {
            LettuceClients.shutDown(client);
            throw e;
        }
    }

    private static String password(StoreConfig.Login login) {
        try {
            return login.currentPassword();
        } catch (IOException e) {
            throw StoreException.refused("store.passwordFile cannot be read: " + e, e);
        }
    }

    private RedisURI uri(Target target, String password) {
        var uri = RedisURI.Builder.redis(
                        target.address().host(), target.address().port())
                .withSsl(tls != null)
                .withDatabase(target.database())
                // Lettuce would announce itself and ignore the reply, which is where protected mode is reported.
                .withLibraryName("")
                .withLibraryVersion("")
                .withTimeout(timeout);
        var login = target.login();
        if (login != null && login.user() != null) {
            uri.withAuthentication(login.user(), password);
        } else if (login != null) {
            uri.withPassword(password);
        }
        return uri.build();
    }

    private SslOptions sslOptions() throws IOException {
        var options = SslOptions.builder();
        if (tls != null) {
            options.sslContext(ClientContexts.certificates(tls));
            if (OpenSsl.isAvailable()) {
                options.openSslProvider();
            }
        }
        return options.build();
    }
}
