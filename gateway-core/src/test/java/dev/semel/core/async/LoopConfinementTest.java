package dev.semel.core.async;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fleet.FleetPublisher;
import dev.semel.core.fleet.FleetReader;
import dev.semel.core.fleet.GatewayReport;
import dev.semel.core.ledger.Liveness;
import dev.semel.core.observe.ObserveReport;
import dev.semel.core.savings.SavingsBook;
import dev.semel.core.savings.SavingsCounter;
import dev.semel.core.store.Store;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** What any thread may call must use the store only on its loop, also if the loop is done before the call returns. */
class LoopConfinementTest {
    private final EagerLoop loop = new EagerLoop();
    private final List<Boolean> callsWereOnLoop = new ArrayList<>();
    private final Store store = watched(Store.class);

    @Test
    void savingsAreReadOnTheLoop() {
        assertConfined(new SavingsBook(store, loop, "gateway", new SavingsCounter()).read(30));
    }

    @Test
    void theObserveReportIsReadOnTheLoop() {
        assertConfined(new ObserveReport(store, loop).read());
    }

    @Test
    void theObserveReportIsResetOnTheLoop() {
        assertConfined(new ObserveReport(store, loop).reset());
    }

    @Test
    void theFleetIsReadOnTheLoop() {
        var publisher = new FleetPublisher(store, loop, "gateway", watched(FleetPublisher.Source.class));
        assertConfined(new FleetReader(publisher, new Liveness()).read());
    }

    @Test
    void aFailureOfOtherWorkAlsoArrivesOnTheLoop() {
        CompletableFuture<Void> work = new CompletableFuture<>();
        var wasOnLoop = loop.resumeAfter(work).handle((result, failure) -> failure != null && loop.isRunning);
        work.completeExceptionally(new IllegalStateException());
        assertThat(wasOnLoop).isCompletedWithValue(true);
    }

    private void assertConfined(CompletableFuture<?> result) {
        assertThat(result).succeedsWithin(Duration.ZERO);
        assertThat(callsWereOnLoop).containsOnly(true);
    }

    /** An empty one that answers at once, and notes where each call was made. */
    private <T> T watched(Class<T> type) {
        Map<Class<?>, Object> results = Map.of(
                CompletableFuture.class,
                completedFuture(null),
                long.class,
                0L,
                boolean.class,
                true,
                List.class,
                List.of(),
                Map.class,
                Map.of(),
                GatewayReport.Profile.class,
                new GatewayReport.Profile("host:80", "1", "digest"));
        return type.cast(
                Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    callsWereOnLoop.add(loop.isRunning);
                    return results.get(method.getReturnType());
                }));
    }

    /** A loop that wins every race: a task has ended when {@code execute} returns. Its time stands still. */
    private static final class EagerLoop implements Loop {
        private boolean isRunning;

        @Override
        public void execute(Runnable task) {
            boolean wasRunning = isRunning;
            isRunning = true;
            task.run();
            isRunning = wasRunning;
        }

        @Override
        public long nanoTime() {
            return 0;
        }

        @Override
        public Timer schedule(long delayNanos, Runnable task) {
            return Timer.NONE;
        }

        @Override
        public <T> CompletableFuture<T> offload(Supplier<T> work) {
            return CompletableFuture.supplyAsync(work, this);
        }

        @Override
        public RandomGenerator random() {
            return new Random(1);
        }
    }
}
