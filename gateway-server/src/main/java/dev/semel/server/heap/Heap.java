package dev.semel.server.heap;

/** A heap of two generations, as {@link HeapSizer} sees it. Sizes are in bytes. */
interface Heap {
    /** The time spent collecting the nursery so far. */
    long nurseryPauseNanos();

    long nurserySize();

    /** The size nearest to this one that {@link #resizeNursery} can give. */
    long nearestNurserySize(long wanted);

    /** What the old generation holds, garbage included. */
    long oldUsed();

    /** The most that the old generation can hold. */
    long oldLimit();

    /** Collects both generations, and leaves their sizes alone. */
    void collect();

    /** Collects both generations, and gives the nursery about this size. */
    void resizeNursery(long size);
}
