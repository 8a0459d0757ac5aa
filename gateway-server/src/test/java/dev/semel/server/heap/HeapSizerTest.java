package dev.semel.server.heap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class HeapSizerTest {
    private static final long MIB = 1 << 20;
    private static final long MILLISECOND = 1_000_000;

    /** A heap under a load that allocates at a steady rate, and whose collections each take the same time. */
    private static final class FakeHeap implements Heap {
        long now;
        long nursery = 14 * MIB;
        long largestNursery = 1024 * MIB;
        long oldLimit = 4096 * MIB;
        long paused;
        long live = 20 * MIB;
        long old = live;
        int resizes;
        int collections;

        @Override
        public long nurseryPauseNanos() {
            return paused;
        }

        @Override
        public long nurserySize() {
            return nursery;
        }

        @Override
        public long nearestNurserySize(long wanted) {
            return Math.max(14 * MIB, Math.min(wanted, largestNursery));
        }

        @Override
        public long oldUsed() {
            return old;
        }

        @Override
        public long oldLimit() {
            return oldLimit;
        }

        @Override
        public void collect() {
            collections++;
            now += 50 * MILLISECOND;
            old = live;
        }

        @Override
        public void resizeNursery(long size) {
            resizes++;
            nursery = Math.max(size, live / 4);
        }
    }

    private final FakeHeap heap = new FakeHeap();
    private final HeapSizer sizer = new HeapSizer(heap, () -> heap.now);

    @Test
    void aLightLoadLeavesTheHeapAlone() {
        run(Duration.ofMinutes(10), 20, 1, 0);

        assertThat(heap.resizes + heap.collections).isZero();
    }

    @Test
    void theNurseryGrowsWithTheRootOfTheCostOfACollection() {
        run(Duration.ofSeconds(3), 1400, 1, 0);
        assertThat(heap.nursery).isCloseTo(44 * MIB, withinPercentage(1));

        run(Duration.ofSeconds(3), 1400, 9, 0);
        assertThat(heap.nursery).isCloseTo(133 * MIB, withinPercentage(1));

        run(Duration.ofMinutes(10), 1400, 10, 0);
        assertThat(heap.resizes).isEqualTo(2);
    }

    @Test
    void oneLongPauseChangesNothing() {
        run(Duration.ofSeconds(1), 20, 1, 0);
        heap.paused += 200 * MILLISECOND;
        run(Duration.ofSeconds(5), 20, 1, 0);

        assertThat(heap.resizes).isZero();
    }

    @Test
    void itShrinksOnlyAfterAQuietMinute() {
        run(Duration.ofSeconds(3), 1400, 9, 0);
        run(Duration.ofSeconds(55), 0, 0, 0);
        assertThat(heap.nursery).isGreaterThan(100 * MIB);

        run(Duration.ofSeconds(10), 0, 0, 0);
        assertThat(heap.nursery).isEqualTo(14 * MIB);
    }

    @Test
    void aNurseryThatCannotShrinkIsTriedEverMoreRarely() {
        heap.live = 400 * MIB;
        heap.nursery = 100 * MIB;
        run(Duration.ofHours(1), 0, 0, 0);

        assertThat(heap.resizes).isEqualTo(5);
    }

    @Test
    void aNurseryThatCannotGrowIsNotResizedAgainAndAgain() {
        heap.largestNursery = 25 * MIB;
        run(Duration.ofMinutes(1), 800, 20, 0);

        assertThat(heap.nursery).isEqualTo(25 * MIB);
        assertThat(heap.resizes).isOne();
    }

    @Test
    void oldGarbageIsCollectedOnceItOutweighsHalfOfWhatLives() {
        run(Duration.ofSeconds(25), 0, 0, 1);
        assertThat(heap.collections).isZero();

        run(Duration.ofSeconds(2), 0, 0, 1);
        assertThat(heap.collections).isOne();
    }

    @Test
    void inASmallHeapGarbageGetsAThirdOfTheRoomThatIsLeft() {
        heap.oldLimit = 50 * MIB;
        run(Duration.ofSeconds(9), 0, 0, 1);
        assertThat(heap.collections).isZero();

        run(Duration.ofSeconds(2), 0, 0, 1);
        assertThat(heap.collections).isOne();
    }

    @Test
    void collectingGarbageTakesAtMostATenthOfTheTime() {
        run(Duration.ofSeconds(60), 0, 0, 5000);

        assertThat(heap.collections).isBetween(100, 120);
    }

    private void run(Duration time, long allocatedMibPerSecond, long pauseMillis, long promotedMibPerSecond) {
        for (long end = heap.now + time.toNanos(); heap.now < end; ) {
            heap.now += 100 * MILLISECOND;
            heap.paused += pauseMillis * MILLISECOND * allocatedMibPerSecond * MIB / 10 / heap.nursery;
            heap.old += promotedMibPerSecond * MIB / 10;
            sizer.tick();
        }
    }
}
