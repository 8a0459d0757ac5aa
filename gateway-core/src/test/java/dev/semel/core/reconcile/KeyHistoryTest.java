package dev.semel.core.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class KeyHistoryTest extends ReconcileFixture {
    @Test
    void pagesAreInOrderAcrossBothLogsAndHoldWhileEventsAreAdded() {
        var gateway = startGateway();
        KeyHistory history = context(gateway).history();
        long start = context(gateway).store().nowMillis();
        for (int i = 0; i < 700; i++) {
            if (i % 50 == 0) {
                history.recordAutomatic(event(start + i));
            } else {
                cluster.await(history.recordByOperator(event(start + i)));
            }
        }
        List<Long> times = new ArrayList<>();
        String cursor = null;
        do {
            KeyHistory.Page page = cluster.await(history.list(any -> true, cursor, 70));
            assertThat(page.events()).hasSize(70);
            page.events().forEach(event -> times.add(event.atMillis() - start));
            cursor = page.next();
            cluster.await(history.recordByOperator(event(start + 1000 + times.size())));
        } while (cursor != null);
        assertThat(times)
                .isEqualTo(LongStream.range(0, 700).map(i -> 699 - i).boxed().toList());
    }

    private static KeyHistory.Event event(long at) {
        return new KeyHistory.Event(at, "alice", "release", "a reason", "key", "id", "orders", "");
    }
}
