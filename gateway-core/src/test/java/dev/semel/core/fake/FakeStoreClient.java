package dev.semel.core.fake;

import dev.semel.core.codec.Bytes;
import dev.semel.core.fake.FakeStore.Fate;
import dev.semel.core.store.Store;
import dev.semel.core.store.StoreException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One loop's connection to the {@link FakeStore}. Commands arrive in order, except those that land late. */
public final class FakeStoreClient implements Store {
    private static final int PAGE_SIZE = 5;

    private final FakeStore store;
    private final Timeline time;
    private final FakeLoop loop;
    private final long skewMillis;
    private long lastArrival;
    private int failures;

    FakeStoreClient(FakeStore store, Timeline time, FakeLoop loop, long skewMillis) {
        this.store = store;
        this.time = time;
        this.loop = loop;
        this.skewMillis = skewMillis;
    }

    /** How many calls have failed so far. */
    public int failures() {
        return failures;
    }

    @Override
    public CompletableFuture<byte[]> get(String name) {
        return send("get", name, fate -> store.get(name));
    }

    @Override
    public CompletableFuture<byte[]> head(String name, int bytes) {
        return send("head", name, fate -> {
            byte[] value = store.get(name);
            return value == null ? null : Arrays.copyOf(value, Math.min(bytes, value.length));
        });
    }

    @Override
    public long uptimeMillis() {
        return time.millis() - store.startedAt;
    }

    @Override
    public CompletableFuture<byte[]> putIfAbsent(String name, byte[] value, long ttlMillis) {
        return send("putIfAbsent", name, fate -> {
            byte[] present = store.get(name);
            if (present != null) {
                return present;
            }
            if (store.full) {
                throw StoreException.refused("full", null);
            }
            store.put(name, value, ttlMillis);
            return fate == Fate.ECHOED ? value : null;
        });
    }

    @Override
    public CompletableFuture<Boolean> replace(String name, byte[] version, byte[] value, long ttlMillis) {
        return send("replace", name, fate -> store.get(name) != null && swap(name, version, value, ttlMillis));
    }

    @Override
    public CompletableFuture<Boolean> upsert(String name, byte[] version, byte[] value, long ttlMillis) {
        return send("upsert", name, fate -> swap(name, version, value, ttlMillis));
    }

    @Override
    public CompletableFuture<Boolean> delete(String name, byte[] version) {
        return send("delete", name, fate -> {
            boolean matches = store.get(name) != null && hasVersion(store.get(name), version);
            if (matches) {
                store.remove(name);
            }
            return matches;
        });
    }

    @Override
    public CompletableFuture<Page> scan(String namePrefix, List<byte[]> valuePrefixes, String cursor) {
        return send("scan", "{}*", fate -> {
            List<String> step = store.namesAfter(cursor).limit(PAGE_SIZE).toList();
            List<Entry> entries = step.stream()
                    .filter(name -> name.startsWith(namePrefix))
                    .map(name -> new Entry(
                            name, Arrays.copyOf(store.get(name), Math.min(store.get(name).length, HEAD_BYTES))))
                    .filter(entry -> valuePrefixes.stream()
                            .anyMatch(prefix -> Bytes.of(entry.head()).hasAt(0, Bytes.of(prefix))))
                    .toList();
            return new Page(entries, step.size() < PAGE_SIZE ? null : step.get(PAGE_SIZE - 1));
        });
    }

    @Override
    public boolean hasRoomFor(String name, int bytes) {
        return !store.full;
    }

    @Override
    public double fillRatio(String name) {
        return store.fillRatio;
    }

    @Override
    public long serverChanges() {
        return store.serverChanges;
    }

    @Override
    public long evictions() {
        return store.evictions;
    }

    @Override
    public long totalEvictions() {
        return store.evictions;
    }

    @Override
    public long nowMillis() {
        return Timeline.START_MILLIS + time.millis() + skewMillis;
    }

    @Override
    public boolean isShared() {
        return store.shared;
    }

    @Override
    public boolean isSharded() {
        return store.sharded;
    }

    private boolean swap(String name, byte[] version, byte[] value, long ttlMillis) {
        byte[] present = store.get(name);
        boolean allowed = present == null || hasVersion(present, version) || hasVersion(present, value);
        if (allowed) {
            store.put(name, value, ttlMillis);
        }
        return allowed;
    }

    private static boolean hasVersion(byte[] value, byte[] version) {
        return Arrays.equals(
                value, 0, Math.min(value.length, VERSION_BYTES), version, 0, Math.min(version.length, VERSION_BYTES));
    }

    private <T> CompletableFuture<T> send(String verb, String name, Function<Fate, T> effect) {
        FakeStore.Command command = new FakeStore.Command(verb, name, loop);
        store.commands += command.isBackground() ? 0 : 1;
        Fate fate = store.down ? Fate.REFUSED : store.fates.apply(command);
        CompletableFuture<T> reply = new CompletableFuture<>();
        if (fate == Fate.REFUSED) {
            fail(reply, 0, StoreException.refused("down", null));
            return reply;
        }
        if (fate == Fate.COMMAND_LOST || fate == Fate.REPLY_LOST || fate == Fate.LANDS_LATE) {
            fail(reply, FakeStore.TIMEOUT_MILLIS, StoreException.inDoubt("timed out", null));
        }
        if (fate == Fate.LANDS_LATE) {
            time.after(
                    FakeStore.TIMEOUT_MILLIS + store.lateByMillis.getAsLong(),
                    () -> apply(command, fate, effect, reply));
        } else if (fate != Fate.COMMAND_LOST) {
            lastArrival = Math.max(lastArrival, time.nanos() + loop.random().nextInt(2_000_000));
            time.afterNanos(lastArrival - time.nanos(), () -> apply(command, fate, effect, reply));
        }
        return reply;
    }

    private <T> void apply(FakeStore.Command command, Fate fate, Function<Fate, T> effect, CompletableFuture<T> reply) {
        boolean heard = fate != Fate.REPLY_LOST && fate != Fate.LANDS_LATE;
        try {
            byte[] before = store.get(command.name());
            T result = effect.apply(fate);
            store.observer.applied(command, fate, before, store.get(command.name()));
            for (int copies = !heard ? 0 : fate == Fate.ECHOED ? 2 : 1; copies > 0; copies--) {
                loop.after(fate == Fate.SLOW ? FakeStore.TIMEOUT_MILLIS - 10 : copies, () -> reply.complete(result));
            }
        } catch (StoreException refused) {
            if (heard) {
                fail(reply, 1, refused);
            }
        }
    }

    private void fail(CompletableFuture<?> reply, long afterMillis, StoreException failure) {
        loop.after(afterMillis, () -> {
            failures++;
            reply.completeExceptionally(failure);
        });
    }
}
