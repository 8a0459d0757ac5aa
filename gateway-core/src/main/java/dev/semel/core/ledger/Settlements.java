package dev.semel.core.ledger;

import dev.semel.core.codec.Bytes;
import dev.semel.core.record.RecordVersion;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The claims that have been released, superseded or erased. One gateway may settle a claim that another remembers, so
 * all exchange these before any writes back. Each is a 64-bit number made from the claim's id and what happened to it.
 */
public final class Settlements {
    public static final Settlements NONE = new Settlements(List.of());

    private static final Set<RememberedClaim.State> SHARED = EnumSet.of(
            RememberedClaim.State.SETTLED,
            RememberedClaim.State.RELEASED,
            RememberedClaim.State.FORCE_RELEASED,
            RememberedClaim.State.SUPERSEDED,
            RememberedClaim.State.ERASED);

    /** The codes are part of the stored format. */
    private enum Effect {
        RELEASED_WHILE_OPEN(0),
        SUPERSEDED(1),
        ERASED(2),
        RELEASED(3);

        final int code;

        Effect(int code) {
            this.code = code;
        }
    }

    private final List<long[]> sortedLists;

    private Settlements(List<long[]> sortedLists) {
        this.sortedLists = sortedLists;
    }

    /** Joins the lists that {@link #encode} made on each gateway. */
    public static Settlements decode(List<Bytes> lists) {
        return new Settlements(lists.stream()
                .map(list -> {
                    long[] numbers = new long[list.length() / Long.BYTES];
                    ByteBuffer.wrap(list.array(), list.offset(), list.length())
                            .asLongBuffer()
                            .get(numbers);
                    return numbers;
                })
                .toList());
    }

    /** The settlements among these entries. */
    public static Bytes encode(RecentClaims.Snapshot entries, long now) {
        long[] numbers = IntStream.range(0, entries.size())
                .mapToObj(index -> entries.get(index, SHARED))
                // Until it expires, a completion outranks the claim's open states by itself.
                .filter(fact -> fact != null && (fact.state() != RememberedClaim.State.SETTLED || fact.hasExpired(now)))
                .mapToLong(fact -> number(fact.claim(), effectOf(fact.state())))
                .sorted()
                .toArray();
        ByteBuffer out = ByteBuffer.allocate(numbers.length * Long.BYTES);
        out.asLongBuffer().put(numbers);
        return Bytes.of(out.array());
    }

    /** Whether the claim, in a state that is completed or open, no longer holds its key. */
    boolean voids(RecordVersion claim, boolean isCompleted) {
        return releases(claim, isCompleted) || has(claim, Effect.SUPERSEDED);
    }

    /** Whether the claim's record, in a state that is completed or open, was removed and not replaced. */
    boolean releases(RecordVersion claim, boolean isCompleted) {
        return has(claim, Effect.RELEASED) || (!isCompleted && has(claim, Effect.RELEASED_WHILE_OPEN));
    }

    boolean erases(RecordVersion claim) {
        return has(claim, Effect.ERASED);
    }

    private boolean has(RecordVersion claim, Effect effect) {
        long number = number(claim, effect);
        for (long[] list : sortedLists) {
            if (Arrays.binarySearch(list, number) >= 0) {
                return true;
            }
        }
        return false;
    }

    private static Effect effectOf(RememberedClaim.State state) {
        return switch (state) {
            case ERASED -> Effect.ERASED;
            case FORCE_RELEASED -> Effect.RELEASED;
            case SUPERSEDED -> Effect.SUPERSEDED;
            default -> Effect.RELEASED_WHILE_OPEN;
        };
    }

    /** Gateways' ids are random, so the numbers of two gateways lie far apart. */
    private static long number(RecordVersion claim, Effect effect) {
        return claim.gateway() + (claim.sequence() << 2 | effect.code);
    }
}
