package dev.semel.server.config;

import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.UpstreamPolicy;
import dev.semel.core.policy.Verification;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A gateway's whole configuration, checked and with every default filled in. Paths are absolute. */
public record Config(
        List<Listener> listeners,
        Admin admin,
        StoreConfig store,
        List<Network> trustedProxies,
        Duration warmup,
        Shutdown shutdown,
        Limits limits,
        boolean accessLog,
        Map<String, Upstream> upstreams,
        List<RoutePolicy> routes,
        SettingsSummary summary) {

    /** The different ways in which routes and the admin port check credentials. */
    public List<Verification> verifications() {
        Stream<Verification> ofRoutes = routes.stream()
                .flatMap(route -> route.idempotency() != null
                                && route.idempotency().caller() instanceof IdempotencyPolicy.Caller.Verified verified
                        ? Stream.of(verified.how())
                        : Stream.empty());
        return Stream.concat(ofRoutes, Stream.ofNullable(admin.signIn()).map(SignIn::jwt))
                .distinct()
                .toList();
    }

    /** A host and port to bind; port 0 picks a free one. An IPv6 {@code host} has no brackets. */
    public record Bind(String host, int port) {
        @Override
        public String toString() {
            return NetUtil.toSocketAddressString(host, port);
        }
    }

    /** A port for clients. */
    public record Listener(Bind address, @Nullable ServerTls tls) {}

    /**
     * TLS towards clients.
     *
     * @param identities chosen by SNI from the names in each certificate; the first is the default
     * @param clientCa if set, clients must show a certificate that it signed
     */
    public record ServerTls(
            List<Identity> identities, @Nullable Path clientCa) {
        List<Path> files() {
            return Stream.concat(identities.stream().flatMap(Identity::files), Stream.ofNullable(clientCa))
                    .toList();
        }
    }

    /** A PEM certificate chain and its PEM key. */
    public record Identity(Path certificate, Path key) {
        Stream<Path> files() {
            return Stream.of(certificate, key);
        }
    }

    /** TLS towards a backend or Redis; a null {@code ca} means the JVM's roots. */
    public record ClientTls(
            @Nullable Path ca,
            @Nullable Identity identity,
            @Nullable String serverName) {
        public List<Path> files() {
            return Stream.concat(Stream.ofNullable(identity).flatMap(Identity::files), Stream.ofNullable(ca))
                    .toList();
        }
    }

    /** The admin port. Without a {@code token}, one is generated into {@code tokenFile}. */
    public record Admin(
            Bind listen,
            @Nullable String token,
            Path tokenFile,
            List<Operator> operators,
            @Nullable SignIn signIn) {
        /** The part that a reload cannot change. */
        Admin withoutOperators() {
            return new Admin(listen, token, tokenFile, List.of(), null);
        }

        @Override
        public String toString() {
            return listen + (token == null ? " (token in " + tokenFile + ")" : " (token set)");
        }
    }

    /** An address range in CIDR terms. */
    public record Network(InetAddress address, int prefixLength) {}

    /** After SIGTERM, keep accepting for {@code delay}, and then give what is in flight {@code timeout}. */
    public record Shutdown(Duration delay, Duration timeout) {}

    /**
     * Limits over all routes.
     *
     * @param maxBufferedBytes the memory for all connections, requests and bodies
     * @param requestTimeout for a request's head to arrive, and for a client to stall while it sends or reads a body
     * @param idleTimeout for a client connection between requests
     */
    public record Limits(
            int maxHeaders, int maxConnections, long maxBufferedBytes, Duration requestTimeout, Duration idleTimeout) {}

    /** An upstream's policy, and the settings of its connections. */
    public record Upstream(UpstreamPolicy policy, Duration connectTimeout, Duration idleTimeout, ClientTls tls) {}
}
