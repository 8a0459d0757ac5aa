package dev.semel.server.store.redis;

import dev.semel.core.async.Loop;
import dev.semel.core.store.StoreException;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.LoggedCondition;
import dev.semel.server.store.redis.capacity.LossRisks;
import dev.semel.server.store.redis.capacity.MemoryHeadroom;
import dev.semel.server.store.redis.capacity.MemoryLimit;
import dev.semel.server.store.redis.topology.ReplicaQuorum;
import dev.semel.server.store.redis.topology.ServerIdentity;
import dev.semel.server.store.redis.wire.AdHocCommand;
import dev.semel.server.store.redis.wire.Capabilities;
import dev.semel.server.store.redis.wire.ConnectErrors;
import dev.semel.server.store.redis.wire.RedisConnection;
import dev.semel.server.store.redis.wire.RedisContext;
import dev.semel.server.store.redis.wire.ServerInfo;
import dev.semel.server.wire.NettyLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One primary: a session for each loop, and what all of them know about the server. That comes from INFO, which is polled
 * on a connection of its own. INFO is also read on each new connection before any call uses it, so no call reaches a
 * restarted server before the restart has been reported.
 */
final class Primary {
    static final String NO_MAJORITY = "no majority of the Sentinels or of the cluster confirms that it is the primary";

    private static final Logger log = LoggerFactory.getLogger(Primary.class);
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    final StoreConfig.Node address;
    final ReplicaQuorum quorum;
    final MemoryHeadroom headroom;
    final MemoryLimit memoryLimit;
    final CapabilityMonitor capabilities;
    final LargeValuePredictor largeValues = new LargeValuePredictor(System.nanoTime());

    private final long createdNanos = System.nanoTime();
    private final RedisContext context;
    private final Listener listener;
    private final RedisConnection monitor;
    private final ServerIdentity identity = new ServerIdentity();
    private final List<PrimarySession> sessions = new ArrayList<>();
    private final AtomicBoolean polling = new AtomicBoolean();
    private final LoggedCondition reachable;
    private final LoggedCondition takesNewKeys;
    private volatile @Nullable Sample latest;

    private Loop.Timer nextPoll = Loop.Timer.NONE;
    private CompletableFuture<Void> pollEnd = new CompletableFuture<>();
    private boolean risksLogged;
    private boolean closed;

    /** One reply to INFO, with when it was requested and received. */
    record Sample(ServerInfo info, long requestedNanos, long receivedNanos) {}

    /** Hears what INFO shows. All but {@link #polled}, which runs on the control loop, may come on any thread. */
    interface Listener {
        void sampled(Primary primary, Sample sample);

        void serverChanged();

        void evicted(long keys);

        void polled(Primary primary);
    }

    Primary(RedisContext context, StoreConfig.Node address, CapabilityMonitor capabilities, Listener listener) {
        this.context = context;
        this.address = address;
        this.capabilities = capabilities;
        this.listener = listener;
        var failover = context.redis().topology() == StoreConfig.Topology.SINGLE
                ? ReplicaQuorum.Failover.UNSEEN
                : ReplicaQuorum.Failover.BY_MAJORITY;
        quorum = new ReplicaQuorum(context.config().replicaAcks(), failover, System.nanoTime());
        headroom = new MemoryHeadroom(context.config().headroom(), this::pollSoon);
        memoryLimit = new MemoryLimit(context.config().maxMemory());
        reachable = LoggedCondition.initiallyBad("The store is down", "The store is up: Redis at " + address);
        takesNewKeys =
                LoggedCondition.initiallyGood("New keys are refused", "Redis at " + address + " takes new keys again");
        monitor = context.connection(context.controlLoop(), address, server -> {});
    }

    /** Connects, and completes when every connection's first attempt has ended. */
    CompletableFuture<Void> open() {
        var attempts = new ArrayList<>(List.of(pollEnd));
        for (var loop : context.loops()) {
            var session = new PrimarySession(this, loop, context);
            sessions.add(session);
            attempts.add(session.connections.open());
        }
        monitor.open();
        monitor.attempted.thenRun(this::pollSoon);
        return CompletableFuture.allOf(attempts.toArray(CompletableFuture<?>[]::new));
    }

    /** A connection for a session, not yet open. */
    RedisConnection newConnection(NettyLoop loop) {
        var connectedBefore = new AtomicBoolean();
        return context.connection(loop, address, server -> {
            var query = ServerInfo.query();
            long mark = headroom.mark();
            var info = ServerInfo.parse(server.call(query));
            observe(
                    info,
                    query.startNanos,
                    mark,
                    connectedBefore.get() ? identity::changedOnReconnect : identity::changed);
            connectedBefore.set(true);
        });
    }

    PrimarySession session(int loopIndex) {
        return sessions.get(loopIndex);
    }

    /** Sends a command from any thread, on the connection that no request uses. */
    AdHocCommand sendToMonitor(AdHocCommand command) {
        context.controlLoop().execute(() -> monitor.send(command));
        return command;
    }

    /** Names the server in a message. */
    String describe(String problem) {
        return monitor.describe(problem);
    }

    boolean isUp() {
        return reachable.isGood();
    }

    /** Changes when the server restarts. */
    String runId() {
        var sample = latest;
        return sample == null ? "" : sample.info().runId();
    }

    /** Zero for a promoted server, because it does not report when that happened. */
    long uptimeMillis() {
        var sample = latest;
        return sample == null || !sample.info().previousReplicationId().isEmpty()
                ? 0
                : TimeUnit.SECONDS.toMillis(sample.info().number("uptime_in_seconds"));
    }

    long totalEvictions() {
        var sample = latest;
        return sample == null ? 0 : sample.info().evictedKeys();
    }

    long roundTripNanos() {
        var sample = latest;
        return sample == null ? 0 : sample.receivedNanos() - sample.requestedNanos();
    }

    /** Why no new key may be written now, or null if one may. */
    @Nullable
    String whyNoNewKeys() {
        if (!quorum.isTrusted()) {
            return NO_MAJORITY;
        }
        String unsupported = capabilities.problem();
        if (unsupported != null) {
            return unsupported;
        }
        if (quorum.isLacking()) {
            return "fewer replicas are working than must confirm a write";
        }
        if (memoryLimit.isEvicting()) {
            return "it is evicting keys; give it more memory, and set maxmemory-policy noeviction";
        }
        if (headroom.admitsNewKeys()) {
            return null;
        }
        return memoryLimit.isRevealed()
                ? "it holds nearly as much as when it evicted keys; give it more memory, then set store.maxMemory and restart Semel"
                : "its free memory is down to the headroom";
    }

    double fillRatio() {
        return memoryLimit.isEvicting() ? 1 : headroom.fillRatio();
    }

    /** Polls now if the server is up, and completes when the next poll has ended. Call it on the control loop. */
    CompletableFuture<Void> pollNow() {
        if (!isUp()) {
            return CompletableFuture.completedFuture(null);
        }
        pollSoon();
        return pollEnd;
    }

    private void pollSoon() {
        if (!polling.get() && polling.compareAndSet(false, true)) {
            context.controlLoop().execute(this::poll);
        }
    }

    void close() {
        closed = true;
        nextPoll.cancel();
        pollEnd.complete(null);
        monitor.close();
        for (int i = 0; i < sessions.size(); i++) {
            context.loops().get(i).execute(sessions.get(i).connections::close);
        }
    }

    private void poll() {
        nextPoll.cancel();
        var query = ServerInfo.query();
        long mark = headroom.mark();
        monitor.send(query);
        query.reply
                .thenApply(ServerInfo::parse)
                .thenAccept(info -> observe(info, query.startNanos, mark, identity::changed))
                .whenComplete((nothing, failure) -> pollEnded(failure));
    }

    private void pollEnded(@Nullable Throwable failure) {
        if (closed) {
            return;
        }
        if (failure == null) {
            reachable.report(null);
            listener.polled(this);
            logState();
        } else {
            String problem = ConnectErrors.describe(failure);
            reachable.report(describe(problem));
            monitor.drop(problem); // The name may lead to a better server by now.
        }
        polling.set(false);
        nextPoll = context.controlLoop().schedule(POLL_NANOS, this::pollSoon);
        var ended = pollEnd;
        pollEnd = new CompletableFuture<>();
        ended.complete(null);
    }

    private void logState() {
        var sample = latest;
        boolean starting = System.nanoTime() - createdNanos < context.timeout().toNanos();
        if (sample == null || (starting && !(capabilities.hasResult() && quorum.isTrusted()))) {
            return; // The first probe and confirmation take a moment, which is not worth a warning.
        }
        String reason = whyNoNewKeys();
        takesNewKeys.report(reason == null ? null : describe(reason));
        if (!risksLogged && capabilities.problem() == null) {
            risksLogged = true;
            LossRisks.of(sample.info(), capabilities.current(), memoryLimit.bytes())
                    .forEach(risk -> log.warn("The store can forget keys. {}", describe(risk)));
        }
    }

    /** Takes a reply to INFO from any thread, and throws if the server must not be used. */
    private synchronized void observe(
            ServerInfo info, long requestedNanos, long mark, Predicate<ServerInfo> showsChange) {
        String unusable = info.whyUnusable(context.redis().topology());
        if (unusable != null) {
            throw StoreException.refused(unusable, null);
        }
        long now = System.nanoTime();
        var before = latest;
        if (showsChange.test(info)) {
            log.warn("Redis at {} may have restarted, or another server has taken its address", address);
            quorum.doubt(now); // It may be empty, and about to be replaced by a replica that is not.
            listener.serverChanged();
        } else if (before != null && requestedNanos - before.requestedNanos() < 0) {
            return;
        }
        long evictions = before == null ? 0 : info.evictionsSince(before.info());
        memoryLimit.observe(info, evictions, now);
        headroom.observe(memoryLimit.bytes(), info.usedBytes(), mark);
        if (capabilities.current().has(Capabilities.Feature.WAIT)) {
            quorum.observe(info.workingReplicas(), now);
        } else {
            quorum.observeWithoutWait(now);
        }
        var sample = new Sample(info, requestedNanos, now);
        listener.evicted(evictions); // Before the sample's total can show them.
        latest = sample;
        listener.sampled(this, sample);
    }
}
