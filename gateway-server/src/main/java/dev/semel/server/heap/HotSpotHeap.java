package dev.semel.server.heap;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * The heap of HotSpot's Serial or Parallel collector.
 *
 * <p>Parallel sizes its own nursery. Serial has no setting for that which may change at run time. But after a full
 * collection it makes the nursery a fixed fraction of the old generation, and the free share of that can be set. The
 * old generation's free part is never touched, so it takes no memory.
 */
final class HotSpotHeap implements Heap {
    private static final String MIN_FREE = "MinHeapFreeRatio";
    private static final String MAX_FREE = "MaxHeapFreeRatio";
    private static final int MAX_FREE_PERCENT = 99;
    private static final long MUCH_GARBAGE_BYTES = 16 << 20;

    private final HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    private final GarbageCollectorMXBean nurseryCollector;
    private final MemoryPoolMXBean eden;
    private final MemoryPoolMXBean survivor;
    private final MemoryPoolMXBean old;
    private final boolean isSerial;

    private HotSpotHeap(GarbageCollectorMXBean nurseryCollector) {
        this.nurseryCollector = nurseryCollector;
        isSerial = nurseryCollector.getName().equals("Copy");
        eden = pool(isSerial ? "Eden Space" : "PS Eden Space");
        survivor = pool(isSerial ? "Survivor Space" : "PS Survivor Space");
        old = pool(isSerial ? "Tenured Gen" : "PS Old Gen");
    }

    /** Empty under any other collector. */
    static Optional<Heap> find() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(collector -> List.of("Copy", "PS Scavenge").contains(collector.getName()))
                .findFirst()
                .map(HotSpotHeap::new);
    }

    @Override
    public long nurseryPauseNanos() {
        return TimeUnit.MILLISECONDS.toNanos(nurseryCollector.getCollectionTime());
    }

    @Override
    public long nurserySize() {
        return eden.getUsage().getCommitted() + 2 * survivor.getUsage().getCommitted();
    }

    @Override
    public long nearestNurserySize(long wanted) {
        return isSerial ? Math.max(option("NewSize"), Math.min(wanted, option("MaxNewSize"))) : nurserySize();
    }

    @Override
    public long oldUsed() {
        return old.getUsage().getUsed();
    }

    @Override
    public long oldLimit() {
        return old.getUsage().getMax();
    }

    @Override
    public void collect() {
        System.gc();
    }

    @Override
    public void resizeNursery(long size) {
        long usualMin = option(MIN_FREE);
        long usualMax = option(MAX_FREE);
        if (oldUsed() > old.getCollectionUsage().getUsed() + MUCH_GARBAGE_BYTES) {
            // This shows how much is alive, and gives the pages that the garbage took back to the system.
            setFreePercent(0, 0);
            collect();
        }
        long live = oldUsed() + survivor.getUsage().getUsed();
        long oldSize = size * option("NewRatio");
        long free = Math.max(0, Math.min(100 * (oldSize - live) / oldSize, MAX_FREE_PERCENT));
        setFreePercent(free, free);
        collect();
        setFreePercent(usualMin, usualMax);
    }

    /** The JVM refuses a minimum above the maximum, even between the two changes. */
    private void setFreePercent(long min, long max) {
        options.setVMOption(MIN_FREE, "0");
        options.setVMOption(MAX_FREE, Long.toString(max));
        options.setVMOption(MIN_FREE, Long.toString(min));
    }

    private long option(String name) {
        return Long.parseLong(options.getVMOption(name).getValue());
    }

    private static MemoryPoolMXBean pool(String name) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
