package dev.semel.server.app;

import static java.util.Objects.requireNonNull;

import dev.semel.core.async.Failures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.former.keeper.RuleKeeper;
import dev.semel.core.http.DownstreamClient;
import dev.semel.core.http.Headers;
import dev.semel.core.http.Request;
import dev.semel.core.http.RequestHandler;
import dev.semel.core.http.WholeBody;
import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.memory.MemoryBudget;
import dev.semel.core.observe.ObserveReport;
import dev.semel.core.reconcile.ProbeFinding;
import dev.semel.core.reconcile.Reconciler;
import dev.semel.core.record.ResponseCipher;
import dev.semel.core.recovery.StoreMonitor;
import dev.semel.core.upstream.Upstream;
import dev.semel.server.admin.AdminPort;
import dev.semel.server.admin.GatewayStatus;
import dev.semel.server.admin.JwtSignIn;
import dev.semel.server.config.Config;
import dev.semel.server.config.ConfigException;
import dev.semel.server.config.ReloadCheck;
import dev.semel.server.listener.ConnectionManager;
import dev.semel.server.listener.ForwardingHeaders;
import dev.semel.server.listener.ListenerContext;
import dev.semel.server.listener.accept.Listeners;
import dev.semel.server.store.BoundPortCheck;
import dev.semel.server.store.EmptyStoreCheck;
import dev.semel.server.store.StoreDriver;
import dev.semel.server.telemetry.JsonLines;
import dev.semel.server.tracing.Tracing;
import dev.semel.server.wire.EventLoops;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running gateway. */
public final class Gateway implements GatewayStatus, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Gateway.class);
    private static final Duration LAST_WRITES = Duration.ofSeconds(3);

    private final EventLoops loops;
    private final StoreDriver driver;
    private final GatewayMeters meters = new GatewayMeters();
    private final GatewayInstance instance;
    private final MemoryBudget memory;
    private final ConfigGeneration.Base base;
    private final BoundPortCheck processCheck = new BoundPortCheck();
    private final StoreMonitor monitor;
    private final RuleKeeper rules;
    private final Reconciler reconciler;
    private final ObserveReport observeReport;
    private final List<ConnectionManager> connectionManagers = new ArrayList<>();
    private final Listeners listeners;
    private final AdminPort adminPort;
    private final Listeners admin;
    private final List<InetSocketAddress> addresses = new CopyOnWriteArrayList<>();
    private @Nullable InetSocketAddress adminAddress;
    private volatile ConfigGeneration generation;
    private volatile boolean ready;
    private volatile boolean warm;
    private boolean closed;

    private Gateway(Config config, EventLoops loops, StoreDriver driver, OutputStream accessLog, boolean warm)
            throws IOException {
        this.loops = loops;
        this.warm = warm;
        this.driver = driver;
        instance = new GatewayInstance(
                new SecureRandom().nextLong(),
                new ResponseCipher(config.store().secrets()),
                config.store().remember(),
                meters.events);
        memory = new MemoryBudget(config.limits().maxBufferedBytes());
        loops.limitReadsBy(memory);
        List<LoopContext> contexts = loops.all().stream()
                .map(loop -> LoopContext.of(loop, driver.on(loop), instance, meters))
                .toList();
        observeReport =
                new ObserveReport(contexts.get(0).store(), contexts.get(0).loop());
        base = ConfigGeneration.Base.of(
                contexts, meters, observeReport, new JsonLines(accessLog), Tracing.fromEnvironment());
        monitor = new StoreMonitor(contexts.get(0).ledger(), processCheck, StoreMonitor.CHECK_INTERVAL);
        rules = new RuleKeeper(contexts.get(0).ledger());
        reconciler = new Reconciler(contexts.get(0).reconcile(), memory);
        instance.setListener(reconciler);
        generation = ConfigGeneration.build(config, null, base);
        for (int i = 0; i < contexts.size(); i++) {
            connectionManagers.add(new ConnectionManager(
                    contexts.get(i).loop(), memory, generation.services().get(i)));
        }
        listeners = new Listeners(loops, connectionManagers);
        adminPort = new AdminPort(
                this, reconciler, observeReport, meters.savings, contexts.get(0).reconcile());
        admin = new Listeners(
                loops, contexts.stream().map(this::adminConnections).toList());
        meters.process.show(
                driver, instance, memory, listeners, base.accessLog().lines());
        meters.process.showUnknownKeys(reconciler::count);
    }

    /** Starts one, with an event loop for each processor, and returns when its ports are open. */
    public static Gateway start(Config config, OutputStream accessLog) throws IOException {
        return start(config, accessLog, /* warm= */ true);
    }

    /** Starts one that serves at once, but is not ready until {@link #warmUp} has ended or it has served a request. */
    public static Gateway startCold(Config config, OutputStream accessLog) throws IOException {
        return start(config, accessLog, /* warm= */ false);
    }

    private static Gateway start(Config config, OutputStream accessLog, boolean warm) throws IOException {
        EventLoops loops = new EventLoops(Runtime.getRuntime().availableProcessors());
        StoreDriver driver = null;
        Gateway gateway = null;
        try {
            driver = StoreDrivers.open(config.store(), loops);
            gateway = new Gateway(config, loops, driver, accessLog, warm);
            gateway.open();
            return gateway;
        } catch (IOException | RuntimeException failure) {
            if (gateway != null) {
                gateway.close();
            } else {
                if (driver != null) {
                    driver.close();
                }
                loops.close();
            }
            throw failure;
        }
    }

    @Override
    public List<InetSocketAddress> addresses() {
        return List.copyOf(addresses);
    }

    public InetSocketAddress adminAddress() {
        return requireNonNull(adminAddress);
    }

    /** Blocks for the configured {@code warmup}. A real request ends it early, so as not to share the processor with it. */
    public void warmUp(BooleanSupplier isCancelled) {
        WarmUp.run(config(), () -> hasServed() || isCancelled.getAsBoolean());
        warm = true;
    }

    @Override
    public boolean isReady() {
        return ready && (warm || hasServed());
    }

    @Override
    public Config config() {
        return generation.config();
    }

    @Override
    public @Nullable JwtSignIn signIn() {
        return generation.signIn();
    }

    @Override
    public GatewayInstance instance() {
        return instance;
    }

    @Override
    public StoreDriver driver() {
        return driver;
    }

    @Override
    public List<Upstream> upstreams() {
        return generation.upstreams().all();
    }

    @Override
    public Map<String, Long> outcomes() {
        return meters.requests.totals();
    }

    @Override
    public String scrape() {
        return meters.scrape(config());
    }

    /** Whether a request on any of its listeners has ended. */
    boolean hasServed() {
        return meters.requests.hasAny();
    }

    /** What its route's probe says of this request now. The request is not sent, and no key is touched. */
    public CompletableFuture<ProbeFinding> tryProbe(
            HttpMethod method, String target, HttpHeaders headers, byte[] body) {
        return onFirstLoop(() -> {
            Request request = new Request(
                    method,
                    target,
                    Headers.copyOf(headers),
                    WholeBody.of(Bytes.of(body)),
                    DownstreamClient.NONE,
                    loops.all().get(0),
                    memory.open());
            return generation
                    .probes()
                    .get(0)
                    .run(request)
                    .whenComplete((finding, failure) -> request.memory().release());
        });
    }

    MeterRegistry registry() {
        return meters.registry;
    }

    /** Changes to another configuration, or throws and changes nothing. Requests under way finish under the old one. */
    public synchronized void reload(Config next) throws ConfigException, IOException {
        List<String> refusals = closed ? List.of("the gateway is stopping") : ReloadCheck.refusals(config(), next);
        if (!refusals.isEmpty()) {
            throw new ConfigException(refusals);
        }
        ConfigGeneration previous = generation;
        ConfigGeneration built = ConfigGeneration.build(next, previous, base);
        adoptRules(next);
        generation = built;
        previous.upstreams().stopHealthChecks();
        activate();
    }

    /** Fails readiness, waits out {@code shutdown.delay}, and then closes. */
    public void drain() {
        ready = false;
        LOG.info("Draining");
        await(() -> false, config().shutdown().delay());
        close();
    }

    /** Finishes and stores what is in flight, within {@code shutdown.timeout}. What is left then is stored as unknown. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        ready = false;
        generation.upstreams().stopHealthChecks();
        long deadlineNanos = System.nanoTime() + config().shutdown().timeout().toNanos();
        listeners.drain();
        BooleanSupplier finished = () -> listeners.isQuiet() && instance.unsettled() == 0;
        if (!await(finished, config().shutdown().timeout())) {
            LOG.warn("shutdown.timeout has passed with {} claims unsettled", instance.unsettled());
            base.upstreamConnections().close();
            await(() -> instance.unsettled() == 0, LAST_WRITES);
        }
        listeners.close();
        base.upstreamConnections().close().awaitUninterruptibly(1, TimeUnit.SECONDS);
        finish(CompletableFuture.allOf(reconciler.stop(), observeReport.flush()), Duration.ofSeconds(1));
        // The port closes before the hand-over to other gateways, which would miss a later change by an operator.
        admin.close();
        CompletableFuture<Void> published = onFirstLoop(adminPort::stop);
        Duration patience = Duration.ofNanos(Math.max(LAST_WRITES.toNanos(), deadlineNanos - System.nanoTime()));
        finish(onFirstLoop(() -> monitor.stop(patience)), patience.plusSeconds(1));
        finish(published, Duration.ofSeconds(1));
        rules.stop();
        processCheck.close();
        base.contexts().forEach(context -> context.loop().execute(context.resolver()::close));
        driver.close();
        loops.close();
        meters.process.close();
        base.tracing().close();
        base.accessLog().lines().close();
    }

    private void open() throws IOException {
        Config config = config();
        activate();
        adminAddress = admin.open(config.admin().listen(), null);
        driver.firstAttempt().join();
        EmptyStoreCheck.warnIfEmpty(driver, loops.all().get(0), config.store().toString());
        onFirstLoop(monitor::start).join();
        adoptRules(config);
        reconciler.start();

        for (int i = 0; i < config.listeners().size(); i++) {
            int index = i;
            Config.Listener listener = config.listeners().get(i);
            addresses.add(listeners.open(
                    listener.address(),
                    listener.tls() == null ? null : allocator -> generation.tlsHandler(index, allocator)));
        }
        ready = true;
        loops.all().get(0).execute(adminPort::start);
        LOG.info(
                "Gateway {} listens on {}, with its admin port on {} and its keys in {}",
                GatewayInstance.nameOf(instance.id()),
                addresses.stream().map(NetUtil::toSocketAddressString).collect(Collectors.joining(", ")),
                NetUtil.toSocketAddressString(adminAddress),
                config.store());
    }

    /** Waits until other gateways know how this configuration names keys. */
    private void adoptRules(Config config) throws IOException {
        try {
            rules.adopt(config.routes()).join();
        } catch (CompletionException failure) {
            throw new IOException(Failures.rootMessage(failure), failure);
        }
    }

    private void activate() {
        ConfigGeneration current = generation;
        memory.setLimit(current.config().limits().maxBufferedBytes());
        meters.events.expect(current.config());
        meters.unknownKeys.expect(current.config());
        reconciler.setProbes(current.probes().get(0).probesByRoute().values());
        for (int i = 0; i < connectionManagers.size(); i++) {
            connectionManagers.get(i).serve(current.services().get(i));
        }
        meters.upstreams.show(current.upstreams().all());
        current.upstreams().startHealthChecks();
    }

    /** The admin port has its own memory budget, so that an overloaded gateway can still be watched. */
    private ConnectionManager adminConnections(LoopContext context) {
        RequestHandler handler = adminPort.handler(context.reconcile());
        return new ConnectionManager(
                context.loop(),
                new MemoryBudget(16 << 20),
                new ListenerContext(handler, config().limits(), ForwardingHeaders.withoutWarning(), served -> {}));
    }

    private <T> CompletableFuture<T> onFirstLoop(Supplier<CompletableFuture<T>> work) {
        return loops.all().get(0).submit(work);
    }

    /** Waits for work on a store that may be down. */
    private static void finish(CompletableFuture<Void> work, Duration limit) {
        work.completeOnTimeout(null, limit.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(failure -> {
                    Failures.logIfUnexpected("Stopping", failure);
                    return null;
                })
                .join();
    }

    private static boolean await(BooleanSupplier condition, Duration limit) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start >= limit.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
        return true;
    }
}
