package dev.semel.core.fake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.ledger.Register;
import dev.semel.core.ledger.Secrets;
import dev.semel.core.ledger.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Gateways, their store and their backend, on one timeline. All chance comes from the seed. */
public final class World {
    /** Longer than any timer that the default settings leave behind. */
    private static final long WIND_DOWN_MILLIS = 20 * 60_000;

    public final Timeline time = new Timeline();
    public final FakeStore store = new FakeStore(time);
    public final Backend backend = new Backend();
    public final EventLog events = new EventLog();
    public final List<Gateway> gateways = new ArrayList<>();
    public final List<Settings> routes = new ArrayList<>();
    public final SplittableRandom random;
    /** For gateways started from now on. */
    public Secrets secrets = new Secrets(List.of());
    /** Gateways disagree on the time of day by up to two hours, and on the store's time by up to a second. */
    public boolean skewed;

    public World(long seed) {
        random = new SplittableRandom(seed);
        ErrorLog.drain();
    }

    /** Adds a route. The first one's settings make the upstream. */
    public void route(Consumer<Settings> changes) {
        Settings settings = new Settings();
        changes.accept(settings);
        routes.add(settings);
    }

    public Gateway start() {
        Gateway gateway = new Gateway(this);
        gateways.add(gateway);
        return gateway;
    }

    public List<Gateway> living() {
        return gateways.stream().filter(gateway -> !gateway.life.isDead()).toList();
    }

    public <T> T await(CompletableFuture<T> future) {
        assertThat(time.runUntil(future::isDone, 3_600_000))
                .as("the future completed")
                .isTrue();
        return future.join();
    }

    /** Every page of a listing. */
    public List<Register.Entry> list(Register register, String key, Standing standing) {
        List<Register.Entry> entries = new ArrayList<>();
        String cursor = null;
        do {
            Register.Page page = await(register.list(key, standing, cursor));
            entries.addAll(page.entries());
            cursor = page.next();
        } while (cursor != null);
        return entries;
    }

    public void healStore() {
        store.down = false;
        store.full = false;
        store.fates = command -> FakeStore.Fate.ANSWERED;
    }

    /** Stops the gateways, and fails if one logged an error or still holds anything. */
    public void end() {
        healStore();
        living().forEach(Gateway::stop);
        time.advance(WIND_DOWN_MILLIS);
        for (Throwable error : ErrorLog.drain()) {
            throw new AssertionError("an unexpected exception", error);
        }
        for (Gateway gateway : living()) {
            assertThat(gateway.held()).as("leaked").isEmpty();
        }
    }
}
