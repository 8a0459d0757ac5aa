package dev.semel.core.async;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class FuturesTest {
    private final RuntimeException thrown = new IllegalStateException();
    private final List<Throwable> failures = new ArrayList<>();

    @Test
    void aStepThatThrowsFailsItsFutureWhetherItRunsNowOrLater() {
        CompletableFuture<String> later = new CompletableFuture<>();
        for (CompletableFuture<String> first : List.of(completedFuture("a"), later)) {
            Futures.consume(
                    Futures.<String, String>then(first, value -> {
                        throw thrown;
                    }),
                    value -> {},
                    failures::add);
        }
        later.complete("a");

        assertThat(failures).map(Failures::cause).containsExactly(thrown, thrown);
    }

    @Test
    void whatTheLastStepThrowsGoesToItsHandler() {
        CompletableFuture<String> later = new CompletableFuture<>();
        for (CompletableFuture<String> last : List.of(completedFuture("a"), later)) {
            Futures.consume(
                    last,
                    value -> {
                        throw thrown;
                    },
                    failures::add);
        }
        later.complete("a");

        assertThat(failures).containsExactly(thrown, thrown);
    }

    @Test
    void aFailureSkipsTheSteps() {
        List<String> steps = new ArrayList<>();
        CompletableFuture<Boolean> next = Futures.then(
                CompletableFuture.<String>failedFuture(thrown), value -> completedFuture(steps.add(value)));
        Futures.consume(next, value -> steps.add("last"), failures::add);

        assertThat(steps).isEmpty();
        assertThat(failures).map(Failures::cause).containsExactly(thrown);
    }
}
