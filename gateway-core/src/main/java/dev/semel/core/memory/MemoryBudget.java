package dev.semel.core.memory;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The cap on all memory whose amount a client or a backend controls.
 *
 * <p>The invariant is that whatever stays in memory beyond one turn of an event loop is charged to an {@link
 * Allowance}, so {@link #used} bounds what is held. Memory that is yet to be allocated is asked for with {@link
 * Allowance#tryAdd}, which can refuse. Bytes that have already arrived are reported with {@link Allowance#add}, which
 * cannot. Two things keep those under the cap: reads shrink as {@link #headroom} runs out, and a {@link Shortage} has
 * the listener evict clients that keep memory waiting.
 *
 * <p>Nobody can take all of it. Each {@link Use} stops at a share of the cap, so that large bodies leave room for small
 * ones. And a caller may hold only a multiple of what is still free, as with the dynamic thresholds of a network
 * switch's buffer. So a lone caller can use nearly everything, while one that holds little still finds room.
 *
 * <p>Any thread may use the budget. An allowance belongs to one loop.
 */
public final class MemoryBudget {
    /** A response with a body up to this size fits in what was reserved for it, and is never refused. */
    private static final int TINY_BYTES = 2 * 1024;

    private static final int SMALL_BYTES = 128 * 1024;

    /** Past this share of the cap, memory is reclaimed even though nobody has been refused. */
    private static final double HIGH_WATER = 0.82;

    private static final double LOW_WATER = 0.77;
    private static final double EXHAUSTED = 1.1;
    private static final double UNLIMITED = Double.POSITIVE_INFINITY;

    /** Callers are counted by hash, so that their number costs nothing. Two that collide share one threshold. */
    private static final int CALLER_SLOTS = 1 << 13;

    /**
     * How far one kind of charge may go.
     *
     * @param ofCap the share of the cap that all charges together may then fill
     * @param timesFree the multiple of the free memory that the caller may then hold
     */
    private record Threshold(double ofCap, double timesFree) {}

    /** What memory is wanted for. Each has a threshold for tiny, for small and for large bodies. */
    @SuppressWarnings("ImmutableEnumChecker") // A threshold is a record of two numbers.
    public enum Use {
        /** Anything that can be refused with no harm done, because the backend has not acted. */
        REQUEST(new Threshold(1, 12), new Threshold(0.95, 5), new Threshold(0.8, 2.5)),
        /** A response that is to be stored. The backend has acted, so who the caller is does not count. */
        RESPONSE(new Threshold(UNLIMITED, UNLIMITED), new Threshold(0.9, UNLIMITED), new Threshold(0.8, UNLIMITED)),
        /** The copy of a live stream, which is the first thing to be given up. */
        STREAM_COPY(new Threshold(UNLIMITED, UNLIMITED), new Threshold(0.8, 6), new Threshold(0.76, 3)),
        /** A larger flow-control window, which only adds speed. */
        WINDOW(new Threshold(0.5, 0.5), new Threshold(0.5, 0.5), new Threshold(0.5, 0.5)),
        /** Storing a live stream that has just ended. It stops short of {@link #STREAM_COPY}, so that others keep growing. */
        STREAM_END(new Threshold(UNLIMITED, UNLIMITED), new Threshold(0.72, UNLIMITED), new Threshold(0.72, UNLIMITED));

        private final Threshold tiny;
        private final Threshold small;
        private final Threshold large;

        Use(Threshold tiny, Threshold small, Threshold large) {
            this.tiny = tiny;
            this.small = small;
            this.large = large;
        }

        private Threshold thresholdFor(long bodyBytes) {
            return bodyBytes <= TINY_BYTES ? tiny : bodyBytes <= SMALL_BYTES ? small : large;
        }
    }

    /**
     * A call to free memory.
     *
     * @param bytes how much would have let a refused charge through; 0 if none was refused
     * @param callerBytes what the refused caller holds
     * @param wanted what it asked for
     */
    public record Shortage(long bytes, long callerBytes, long wanted) {
        /** The budget is past its high-water mark; see {@link MemoryBudget#excess}. */
        public static final Shortage HIGH_WATER = new Shortage(0, Long.MAX_VALUE, 0);
    }

    private final AtomicLong used = new AtomicLong();
    private final AtomicLongArray byCaller = new AtomicLongArray(CALLER_SLOTS);
    private final List<Consumer<Shortage>> reclaimers = new CopyOnWriteArrayList<>();

    /**
     * The one allowance whose response may pass its threshold, by as much as it could have had alone. Otherwise responses that have each
     * grown halfway, or the requests that wait for them, could block one another for ever.
     */
    private final AtomicReference<@Nullable Allowance> overdrawn = new AtomicReference<>();

    /** Kept apart from {@link #used}, or it would take the room that is left for small requests. */
    private volatile long overdraft;

    private final AtomicLong overdraftsRepaid = new AtomicLong();
    private volatile long limit;

    public MemoryBudget(long limit) {
        this.limit = limit;
    }

    /**
     * The cap for a heap of this size, as the JVM reports it: without one survivor space, which is up to a fifteenth. It
     * leaves room for the gateway itself, for remembered keys and for garbage.
     */
    public static long limitForHeap(long heapBytes) {
        long ownBytes = 34 << 20;
        return Math.max(heapBytes / 8, Math.min(heapBytes / 100 * 47, (heapBytes - ownBytes) / 100 * 65));
    }

    public void setLimit(long limit) {
        this.limit = limit;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get() + overdraft;
    }

    /** The share of the cap that is charged, not counting an overdraft. */
    public double fill() {
        return (double) used.get() / limit;
    }

    /** How far it is to the high-water mark. Negative past it. */
    public long headroom() {
        return (long) (limit * HIGH_WATER) - used.get();
    }

    /** What has to be freed to get well under the high-water mark, or 0 if that has not been passed. */
    public long excess() {
        return headroom() < 0 ? used.get() - (long) (limit * LOW_WATER) : 0;
    }

    /** Whether there is no memory left even to explain a refusal. */
    public boolean isExhausted() {
        return fill() > EXHAUSTED;
    }

    /** Adds a listener that can free memory. It is called on any thread, during a charge, so it must free it later. */
    public void onShortage(Consumer<Shortage> reclaimer) {
        reclaimers.add(reclaimer);
    }

    /** One reclaimer's part of an amount. */
    public long perReclaimer(long bytes) {
        return bytes / Math.max(1, reclaimers.size());
    }

    public Allowance open() {
        return new Allowance();
    }

    private void report(Shortage shortage) {
        for (Consumer<Shortage> reclaimer : reclaimers) {
            reclaimer.accept(shortage);
        }
    }

    /** One request's or connection's part of the budget. All of it goes back when its last holder releases it. */
    public final class Allowance {
        private int caller;
        private int holders = 1;
        private long charged;
        /** The part of {@link #charged} that is reserved, and what of that is not in use. */
        private long reserved;

        private long unusedReserve;
        private @Nullable Allowance shared;

        private Allowance() {}

        /** Says whose memory this is. Any hash will do that is the same for all of a caller's requests. */
        public void setCaller(int hash) {
            int slot = (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(CALLER_SLOTS - 1);
            if (slot != caller && charged != 0) {
                byCaller.addAndGet(caller, -charged);
                byCaller.addAndGet(slot, charged);
            }
            caller = slot;
        }

        /** A number that stands for the caller. */
        public int caller() {
            return caller;
        }

        /** Another allowance of the same caller, which may be handed to another thread. */
        Allowance openForSameCaller() {
            Allowance other = new Allowance();
            other.caller = caller;
            return other;
        }

        /**
         * Admits a request, if there is room for its own {@code bytes} and for a {@code reserve}. The reserve is spent
         * first by what cannot be refused any more: a tiny response, and bytes that have arrived.
         */
        public boolean tryAdmit(long bytes, long reserve) {
            if (!tryAdd(bytes + reserve, 0, Use.REQUEST)) {
                return false;
            }
            reserved += reserve;
            unusedReserve += reserve;
            return true;
        }

        /** Raises the reserve to this much, for bytes that a peer is about to be allowed to send. */
        public boolean tryReserve(long bytes, Use use) {
            if (bytes <= reserved || holders == 0) {
                return true;
            }
            long lacking = chargeWithin(bytes - reserved, use.tiny);
            if (lacking > 0) {
                if (use == Use.REQUEST) {
                    report(new Shortage(lacking, callerBytes(), bytes - reserved));
                }
                return false;
            }
            unusedReserve += bytes - reserved;
            reserved = bytes;
            return true;
        }

        /** Raises the reserve past any threshold, if this is the one response that may overdraw. All others wait for its end. */
        public boolean tryReserveIfOverdrawn(long bytes) {
            if (overdrawn.get() != this) {
                return false;
            }
            long more = Math.max(0, bytes - reserved);
            charge(more);
            unusedReserve += more;
            reserved += more;
            return true;
        }

        /** Lowers the reserve to this much. What has been spent of it stays charged. */
        public void limitReserve(long bytes) {
            if (bytes < reserved && holders > 0) {
                long freed = Math.min(reserved - bytes, unusedReserve);
                unusedReserve -= freed;
                reserved = bytes;
                charge(-freed);
            }
        }

        /** Whether a request with a large body could be given this much now. */
        public boolean hasRoomToSpare(long bytes) {
            return lacking(used.get() + bytes, callerBytes() + bytes, Use.REQUEST.large) <= 0;
        }

        /** Asks for {@code bytes} towards a body that will then have {@code bodyBytes} in all. */
        public boolean tryAdd(long bytes, long bodyBytes, Use use) {
            if (holders == 0) {
                return true; // The request is over, so these bytes are garbage as soon as they are made.
            }
            long prepaid = use == Use.REQUEST || bodyBytes > TINY_BYTES ? 0 : Math.min(bytes, unusedReserve);
            long wanted = bytes - prepaid;
            if (wanted > 0) {
                long lacking = chargeWithin(wanted, use.thresholdFor(bodyBytes));
                if (lacking > 0) {
                    // No client is evicted for a stream's copy, or for a charge that would not fit after an eviction.
                    if (use == Use.STREAM_COPY || !couldEverAdd(wanted, bodyBytes, use)) {
                        return false;
                    }
                    if (use == Use.REQUEST || !tryOverdraw(wanted)) {
                        report(new Shortage(lacking, callerBytes(), wanted));
                        return false;
                    }
                }
            }
            unusedReserve -= prepaid;
            return true;
        }

        /** Whether {@link #tryAdd} could succeed if all other requests ended, so that it is worth waiting for. */
        public boolean couldEverAdd(long bytes, long bodyBytes, Use use) {
            long alone = bytes() + bytes;
            return lacking(alone, alone, use.thresholdFor(bodyBytes)) <= 0;
        }

        /** Charges bytes that are already in memory. */
        public void add(long bytes) {
            if (holders > 0) {
                long prepaid = Math.min(bytes, unusedReserve);
                unusedReserve -= prepaid;
                if (bytes > prepaid) {
                    charge(bytes - prepaid);
                    reportHighWater();
                }
            }
        }

        /** Gives back bytes that were added, and are no longer held. */
        public void remove(long bytes) {
            if (holders == 0) {
                return;
            }
            // The reserve comes first, or an overdraft would be repaid with the room for the next read.
            long refilled = Math.min(bytes, reserved - unusedReserve);
            unusedReserve += refilled;
            long repaid = Math.min(bytes - refilled, ownOverdraft());
            if (repaid > 0) {
                setOverdraft(overdraft - repaid);
            }
            if (bytes > repaid + refilled) {
                charge(repaid + refilled - bytes);
            }
        }

        /** Changes a charge for bytes that are already in memory, and returns the new amount. */
        public long adjust(long from, long to) {
            if (to > from) {
                add(to - from);
            } else if (to < from) {
                remove(from - to);
            }
            return to;
        }

        public long bytes() {
            return charged + ownOverdraft();
        }

        /** What all of this caller's allowances hold. */
        public long callerBytes() {
            return byCaller.get(caller);
        }

        /** Whether memory is running short, and this caller holds so much of it that it should not start to wait. */
        public boolean isOverShare() {
            long total = used.get();
            return lacking(total, callerBytes(), Use.REQUEST.large) > 0 && callerBytes() > limit - total;
        }

        /** How often any allowance of this budget has ended an overdraft. */
        long overdraftsRepaid() {
            return overdraftsRepaid.get();
        }

        public void retain() {
            holders++;
        }

        /** Keeps another allowance of this loop charged for as long as this one, because it pays for memory that both use. */
        public void share(Allowance payer) {
            if (payer != this && shared == null && holders > 0) {
                payer.retain();
                shared = payer;
            }
        }

        public void release() {
            if (--holders == 0) {
                if (shared != null) {
                    shared.release();
                    shared = null;
                }
                if (charged != 0) {
                    charge(-charged);
                }
                if (overdrawn.get() == this) {
                    setOverdraft(0);
                }
            }
        }

        /** Charges the bytes if they are within the threshold, and otherwise returns how many are lacking. */
        private long chargeWithin(long bytes, Threshold threshold) {
            long before;
            do {
                before = used.get();
                long lacking = lacking(before + bytes, callerBytes() + bytes, threshold);
                if (lacking > 0) {
                    return lacking;
                }
            } while (!used.compareAndSet(before, before + bytes));
            byCaller.addAndGet(caller, bytes);
            charged += bytes;
            reportHighWater();
            return 0;
        }

        private long lacking(long total, long callerTotal, Threshold threshold) {
            if (threshold.ofCap == UNLIMITED) {
                return 0;
            }
            double cap = limit;
            double lacking = total - cap * threshold.ofCap;
            if (threshold.timesFree != UNLIMITED) {
                // Each byte that the caller frees both lowers what it holds and raises what it may hold.
                double overShare = callerTotal - threshold.timesFree * (cap - total);
                lacking = Math.max(lacking, overShare / (threshold.timesFree + 1));
            }
            return (long) Math.ceil(lacking);
        }

        private void charge(long bytes) {
            used.addAndGet(bytes);
            byCaller.addAndGet(caller, bytes);
            charged += bytes;
        }

        private void reportHighWater() {
            if (headroom() < 0) {
                report(Shortage.HIGH_WATER);
            }
        }

        private boolean tryOverdraw(long bytes) {
            long total = ownOverdraft() + bytes;
            if (overdrawn.get() != this && !overdrawn.compareAndSet(null, this)) {
                return false;
            }
            setOverdraft(total);
            return true;
        }

        private long ownOverdraft() {
            return overdrawn.get() == this ? overdraft : 0;
        }

        private void setOverdraft(long bytes) {
            overdraft = bytes;
            if (bytes == 0) {
                overdraftsRepaid.incrementAndGet();
                overdrawn.set(null);
            }
        }
    }
}
