package dev.semel.core.former.keeper;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Loop;
import dev.semel.core.async.RepeatingTask;
import dev.semel.core.codec.Bytes;
import dev.semel.core.former.FormerRules;
import dev.semel.core.former.RuleSet;
import dev.semel.core.former.RuleUse;
import dev.semel.core.former.UnsafeRulesException;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.UnreadableRecordException;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoreException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the store which rules this gateway names keys by, and learns of all others, as {@link FormerRules} requires. Its
 * public methods may be called on any thread, and all its work is on the ledger's loop.
 */
public final class RuleKeeper implements FormerRules.Keeper {
    /** Each set costs every request a search of its routes, and some a look-up. */
    static final int MAX_SETS = 32;

    private static final Logger LOG = LoggerFactory.getLogger(RuleKeeper.class);
    private static final long POLL_NANOS = FormerRules.LEASE_NANOS / 3;
    private static final long USE_MILLIS = 10_000;
    /** Longer than a view's lease and the clocks' slack together, so that no view outlasts its rules' use. */
    private static final long RENEW_WITHIN_MILLIS = 6000;

    /** Waits for a reading that begins after it. {@code routes} is set if they are about to be served. */
    private record Waiter(@Nullable RuleSet rules, @Nullable List<RoutePolicy> routes, CompletableFuture<Void> done) {}

    private final Ledger ledger;
    private final Loop loop;
    private final RuleDefinitions definitions;
    private final RepeatingTask task;
    private final RuleCloser closer;
    private final List<Waiter> waiters = new ArrayList<>();

    /** For the sets that this gateway has seen in use without a gap since it first asked for them. */
    private final Map<Bytes, Long> usableFromNanos = new HashMap<>();

    private Map<Bytes, RuleUse> known = new LinkedHashMap<>();
    private @Nullable RuleSet own;
    private String lastRefusal = "";

    public RuleKeeper(Ledger ledger) {
        this.ledger = ledger;
        loop = ledger.loop();
        definitions = new RuleDefinitions(ledger.store(), ledger.gateway());
        task = new RepeatingTask(loop, POLL_NANOS, this::run);
        closer = new RuleCloser(
                ledger,
                () -> List.copyOf(known.values()),
                use -> known.computeIfPresent(use.id(), (id, present) -> present.merge(use)));
        ledger.formerRules().setKeeper(this);
    }

    /**
     * Makes the routes' rules this gateway's own, and completes when claims need not wait for that. It fails with an
     * {@link UnsafeRulesException}, and changes nothing, if keys would be forgotten. While the store is down it completes
     * anyway, and each claim then waits for the check.
     */
    public CompletableFuture<Void> adopt(List<RoutePolicy> routes) {
        RuleSet rules = RuleSet.of(routes);
        return await(rules, routes)
                .exceptionallyCompose(failure -> Failures.cause(failure) instanceof StoreException
                        ? completedFuture(null)
                        : failedFuture(failure))
                .thenCompose(confirmed -> loop.submit(() -> {
                    own = rules;
                    closer.start();
                    task.runNow();
                    return completedFuture(null);
                }));
    }

    @Override
    public CompletableFuture<Void> confirm(RuleSet rules) {
        return await(rules, null);
    }

    @Override
    public CompletableFuture<Void> writeBack() {
        return await(null, null);
    }

    public void stop() {
        loop.execute(() -> {
            task.stop();
            closer.stop();
            failWaiters(take());
        });
    }

    private CompletableFuture<Void> await(@Nullable RuleSet rules, @Nullable List<RoutePolicy> routes) {
        Waiter waiter = new Waiter(rules, routes, new CompletableFuture<>());
        loop.execute(() -> {
            waiters.add(waiter);
            if (task.isStopped()) {
                failWaiters(take());
            } else {
                task.runNow();
            }
        });
        return waiter.done;
    }

    private List<Waiter> take() {
        List<Waiter> taken = List.copyOf(waiters);
        waiters.clear();
        return taken;
    }

    private static void failWaiters(List<Waiter> stranded) {
        stranded.forEach(
                waiter -> waiter.done.completeExceptionally(StoreException.refused("the gateway is stopping", null)));
    }

    private CompletableFuture<Long> run() {
        List<Waiter> served = take();
        return sync(served).handle((synced, failure) -> {
            for (Waiter waiter : served) {
                if (failure != null) {
                    waiter.done.completeExceptionally(failure);
                } else if (!waiter.done.isDone()) {
                    release(waiter);
                }
            }
            if (failure != null && served.isEmpty()) {
                throw new CompletionException(Failures.cause(failure));
            }
            return waiters.isEmpty() ? POLL_NANOS : 0;
        });
    }

    private void release(Waiter waiter) {
        long nanos =
                waiter.rules == null ? 0 : requireNonNull(usableFromNanos.get(waiter.rules.id())) - loop.nanoTime();
        if (nanos > 0) {
            loop.schedule(nanos, () -> waiter.done.complete(null));
        } else {
            waiter.done.complete(null);
        }
    }

    /** Reads the index, writes it if it lacks anything, and publishes the result. */
    private CompletableFuture<Void> sync(List<Waiter> served) {
        long readNanos = loop.nanoTime();
        Object epoch = ledger.claimPass();
        return ledger.store().get(RuleIndex.NAME).thenCompose(value -> {
            Map<Bytes, RuleUse> stored = decode(value);
            long now = ledger.nowMillis();
            usableFromNanos.keySet().removeIf(id -> !isInUse(known.get(id), now) || !isInUse(stored.get(id), now));
            Map<Bytes, RuleUse> next = new LinkedHashMap<>(stored);
            known.forEach((id, use) -> next.merge(id, use, RuleUse::merge));
            next.values().removeIf(use -> use.hasExpired(now));
            return definitions.load(next.keySet()).thenCompose(loaded -> {
                Set<Bytes> wanted = enterWanted(served, next, now);
                return (next.equals(stored) ? completedFuture(true) : write(value, next)).thenCompose(written -> {
                    if (!written) {
                        return sync(served);
                    }
                    publish(next, wanted, readNanos, epoch);
                    return definitions.retain(next.keySet(), stored.keySet()).thenAccept(deleted -> {});
                });
            });
        });
    }

    private Map<Bytes, RuleUse> decode(byte @Nullable [] value) {
        try {
            return RuleIndex.decode(value);
        } catch (UnreadableRecordException unreadable) {
            LOG.warn("The list of earlier rules is damaged, and is written anew: {}", unreadable.reason());
            return Map.of();
        }
    }

    /** Marks this gateway's rules as in use, and gives their ids. A waiter whose rules are unsafe fails. */
    private Set<Bytes> enterWanted(List<Waiter> served, Map<Bytes, RuleUse> uses, long now) {
        List<Waiter> wishes = new ArrayList<>(served);
        wishes.add(0, new Waiter(own, null, new CompletableFuture<>()));
        Set<Bytes> wanted = new HashSet<>();
        for (Waiter waiter : wishes) {
            RuleSet rules = waiter.rules;
            if (rules == null || waiter.done.isDone()) {
                continue;
            }
            String refusal = refusal(rules, waiter.routes, uses, now);
            if (refusal != null) {
                refuse(waiter, refusal);
                continue;
            }
            wanted.add(rules.id());
            definitions.add(rules);
            RuleUse use = uses.get(rules.id());
            if (use == null || use.usedUntil() - now < RENEW_WITHIN_MILLIS) {
                uses.put(
                        rules.id(),
                        new RuleUse(
                                rules.id(),
                                now + USE_MILLIS,
                                0,
                                rules.longestTtl().toMillis()));
            }
        }
        if (!ledger.store().isShared() && !wanted.isEmpty()) {
            // No other gateway can be using the rest.
            uses.replaceAll((id, use) -> wanted.contains(id) || use.usedUntil() <= now
                    ? use
                    : new RuleUse(id, now, 0, use.longestTtlMillis()));
        }
        return wanted;
    }

    private @Nullable String refusal(
            RuleSet rules, @Nullable List<RoutePolicy> routes, Map<Bytes, RuleUse> uses, long now) {
        if (uses.size() >= MAX_SETS && !uses.containsKey(rules.id())) {
            return "keys of " + uses.size()
                    + " earlier settings of key, caller, scope, ttl or routes may still be live, and"
                    + " one more change would forget some. Keep one of those settings until the oldest keys have expired."
                    + " Unknown keys hold theirs until they are settled; see `semel keys list --state unknown`";
        }
        for (RuleUse use : routes == null ? List.<RuleUse>of() : uses.values()) {
            Optional<RuleSet.Rule> lost = Optional.ofNullable(definitions.get(use.id()))
                    .filter(other -> !other.id().equals(rules.id()))
                    .flatMap(other -> other.ruleLostTo(
                            requireNonNull(routes),
                            rule -> use.mayHaveRecords(rule.ttl().toMillis(), now)));
            if (lost.isPresent()) {
                return "requests to " + lost.get().match().path()
                        + " have key: fingerprint with a caller from lookup or"
                        + " introspect, so their keys cannot be found under another caller. First give that route"
                        + " idempotency: false, until its ttl and 15 seconds have passed";
            }
        }
        return null;
    }

    private void refuse(Waiter waiter, String refusal) {
        if (waiter.routes == null && !refusal.equals(lastRefusal)) {
            lastRefusal = refusal;
            LOG.error("New keys are refused, because {}", refusal);
        }
        waiter.done.completeExceptionally(new UnsafeRulesException(refusal));
    }

    private CompletableFuture<Boolean> write(byte @Nullable [] before, Map<Bytes, RuleUse> uses) {
        byte[] value = RuleIndex.encode(ledger.newVersion(RecordVersion.Kind.RULES), uses.values());
        return definitions
                .store(uses.keySet())
                .thenCompose(defined ->
                        ledger.store().upsert(RuleIndex.NAME, before == null ? value : before, value, Store.FOREVER));
    }

    private void publish(Map<Bytes, RuleUse> uses, Set<Bytes> wanted, long readNanos, @Nullable Object epoch) {
        known = uses;
        long now = ledger.nowMillis();
        for (Bytes id : wanted) {
            boolean othersMayLag = ledger.store().isShared()
                    && uses.values().stream()
                            .anyMatch(use -> !use.id().equals(id) && isInUse(use, now - RuleUse.CLOCK_SLACK_MILLIS));
            usableFromNanos.putIfAbsent(id, loop.nanoTime() + (othersMayLag ? FormerRules.LEASE_NANOS : 0));
        }
        Long usableFrom = own == null || !wanted.contains(own.id()) ? null : usableFromNanos.get(own.id());
        List<FormerRules.Known> sets = new ArrayList<>();
        uses.forEach((id, use) -> Optional.ofNullable(definitions.get(id))
                .ifPresent(rules -> sets.add(new FormerRules.Known(rules, use))));
        Bytes usable = usableFrom != null && loop.nanoTime() - usableFrom >= 0
                ? requireNonNull(own).id()
                : Bytes.EMPTY;
        ledger.formerRules().setView(new FormerRules.View(List.copyOf(sets), usable, readNanos, epoch));
    }

    private static boolean isInUse(@Nullable RuleUse use, long now) {
        return use != null && use.usedUntil() > now;
    }
}
