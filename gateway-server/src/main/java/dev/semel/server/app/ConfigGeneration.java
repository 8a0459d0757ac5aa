package dev.semel.server.app;

import static java.util.Objects.requireNonNull;

import dev.semel.core.caller.SubjectCache;
import dev.semel.core.event.GatewayEvents;
import dev.semel.core.observe.ObserveReport;
import dev.semel.core.policy.ProbePolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.reconcile.OutcomeProbe;
import dev.semel.core.reconcile.SqlClient;
import dev.semel.core.route.ProbeTrial;
import dev.semel.core.route.Router;
import dev.semel.core.upstream.Forwarder;
import dev.semel.server.admin.JwtSignIn;
import dev.semel.server.config.Config;
import dev.semel.server.config.SignIn;
import dev.semel.server.config.endpoint.DatabaseUrl;
import dev.semel.server.jwt.TokenVerifiers;
import dev.semel.server.listener.FinishedRequest;
import dev.semel.server.listener.ForwardingHeaders;
import dev.semel.server.listener.ListenerContext;
import dev.semel.server.sql.SqlDatabase;
import dev.semel.server.telemetry.AccessLog;
import dev.semel.server.telemetry.JsonLines;
import dev.semel.server.tls.ServerContexts;
import dev.semel.server.tracing.Tracing;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The upstreams, certificates and routers that are built from one configuration. It is built whole before any of it is used, which makes a reload atomic. */
record ConfigGeneration(
        Config config,
        UpstreamRegistry upstreams,
        Map<Config.Listener, ServerContexts> certificates,
        List<ListenerContext> services,
        List<ProbeTrial> probes,
        @Nullable JwtSignIn signIn) {
    /** What outlives every configuration. */
    record Base(
            List<LoopContext> contexts,
            ChannelGroup upstreamConnections,
            TokenVerifiers verifiers,
            GatewayEvents events,
            Consumer<FinishedRequest> meters,
            AccessLog accessLog,
            Tracing tracing) {

        static Base of(
                List<LoopContext> contexts,
                GatewayMeters meters,
                ObserveReport observeReport,
                JsonLines accessLog,
                Tracing tracing) {
            return new Base(
                    contexts,
                    new DefaultChannelGroup(GlobalEventExecutor.INSTANCE),
                    new TokenVerifiers(),
                    meters.events,
                    meters.requests.andThen(finished -> {
                        observeReport.add(finished.request(), finished.status());
                        meters.savings.add(finished.request(), finished.outcome());
                    }),
                    new AccessLog(accessLog),
                    tracing);
        }
    }

    static ConfigGeneration build(Config config, @Nullable ConfigGeneration previous, Base base) throws IOException {
        Map<Config.Listener, ServerContexts> certificates = new HashMap<>();
        for (Config.Listener listener : config.listeners()) {
            if (listener.tls() != null) {
                certificates.put(listener, new ServerContexts(listener.tls()));
            }
        }
        UpstreamRegistry upstreams = new UpstreamRegistry(
                config, previous == null ? null : previous.upstreams, base.contexts, base.upstreamConnections);
        ForwardingHeaders forwarding = new ForwardingHeaders(config.trustedProxies());
        Consumer<FinishedRequest> observer = config.accessLog() ? base.meters.andThen(base.accessLog) : base.meters;
        List<ListenerContext> services = new ArrayList<>();
        List<ProbeTrial> probes = new ArrayList<>();
        Map<ProbePolicy.Database, SqlClient> databases = new HashMap<>();
        SubjectCache lookups = new SubjectCache();
        for (LoopContext context : base.contexts) {
            BiFunction<RoutePolicy, String, Forwarder> forwarders =
                    (route, upstream) -> upstreams.forwarder(route, upstream, context, base.events);
            Map<String, OutcomeProbe> probesByRoute = OutcomeProbe.forRoutes(
                    config.routes(),
                    forwarders,
                    url -> databases.computeIfAbsent(url, absent -> new SqlDatabase((DatabaseUrl) url)),
                    context.reconcile());
            LoopVerifiers verifiers = new LoopVerifiers(base.verifiers, lookups, forwarders);
            Router router;
            try {
                router = new Router(
                        config.routes(),
                        route -> upstreams.forwarder(route, context, base.events),
                        context.ledger(),
                        verifiers,
                        probesByRoute);
            } catch (UncheckedIOException unusableFile) {
                throw unusableFile.getCause();
            }
            probes.add(new ProbeTrial(config.routes(), verifiers, probesByRoute));
            services.add(new ListenerContext(
                    base.tracing.startingSpans(router, config.routes()),
                    config.limits(),
                    forwarding,
                    base.tracing.endingSpans(observer)));
        }
        return new ConfigGeneration(
                config,
                upstreams,
                certificates,
                services,
                probes,
                signIn(config.admin().signIn(), base));
    }

    private static @Nullable JwtSignIn signIn(@Nullable SignIn settings, Base base) throws IOException {
        try {
            return settings == null ? null : new JwtSignIn(settings, base.verifiers.jwt(settings.jwt()));
        } catch (UncheckedIOException unusableFile) {
            throw unusableFile.getCause();
        }
    }

    /** A reload keeps the listeners' order, and whether each has TLS. */
    ChannelHandler tlsHandler(int listener, ByteBufAllocator allocator) {
        return requireNonNull(certificates.get(config.listeners().get(listener)))
                .newHandler(allocator);
    }
}
