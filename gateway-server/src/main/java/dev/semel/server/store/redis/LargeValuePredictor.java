package dev.semel.server.store.redis;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Predicts which calls on one primary may find a large value, since only those are worth the size check that
 * {@link LargeReads} needs. It predicts one for a name that has had one lately, and for every name for a minute after an
 * unexpected huge one was read. Any thread may call it.
 */
final class LargeValuePredictor {
    static final long HUGE_NAME_NANOS = TimeUnit.HOURS.toNanos(1);

    /** Shorter, because such values are common enough to fill the table. */
    static final long LARGE_NAME_NANOS = TimeUnit.SECONDS.toNanos(10);

    static final long ALL_NAMES_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int SLOTS = 4096;

    /** Until when a large value is expected for the names with each hash. */
    private final AtomicLongArray namesUntilNanos;

    private volatile long allUntilNanos;

    /** The latest time in the table. Most services have no large values, and this spares their calls a cache miss. */
    private final AtomicLong anyUntilNanos;

    LargeValuePredictor(long nowNanos) {
        long[] expired = new long[SLOTS];
        Arrays.fill(expired, nowNanos);
        namesUntilNanos = new AtomicLongArray(expired);
        allUntilNanos = nowNanos;
        anyUntilNanos = new AtomicLong(nowNanos);
    }

    boolean isExpected(String name, long nowNanos) {
        return nowNanos - allUntilNanos < 0 || isKnown(name, nowNanos);
    }

    void written(String name, int bytes, long nowNanos) {
        long until = nowNanos + (bytes > LargeReads.HUGE_BYTES ? HUGE_NAME_NANOS : LARGE_NAME_NANOS);
        anyUntilNanos.accumulateAndGet(until, LargeValuePredictor::later);
        namesUntilNanos.accumulateAndGet(slot(name), until, LargeValuePredictor::later);
    }

    void read(String name, int bytes, long nowNanos) {
        if (bytes > LargeReads.HUGE_BYTES && !isKnown(name, nowNanos)) {
            allUntilNanos = nowNanos + ALL_NAMES_NANOS;
        }
        written(name, bytes, nowNanos);
    }

    private boolean isKnown(String name, long nowNanos) {
        return nowNanos - anyUntilNanos.get() < 0 && nowNanos - namesUntilNanos.get(slot(name)) < 0;
    }

    private static long later(long one, long other) {
        return one - other > 0 ? one : other;
    }

    private static int slot(String name) {
        return name.hashCode() & (SLOTS - 1);
    }
}
