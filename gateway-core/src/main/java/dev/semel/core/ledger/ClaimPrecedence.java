package dev.semel.core.ledger;

import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordVersion;

/**
 * Decides between a remembered claim and the record that the store has in its place. The result does not depend on
 * which of several gateways writes first.
 */
final class ClaimPrecedence {
    /** Between different claims of one key, the later constant wins. */
    private enum Rank {
        /** Its gateway may yet withdraw it, so it cannot be relied on. */
        UNCONFIRMED,
        UNKNOWN,
        /** It was granted, so it holds the key, and the other claim must have been released before. */
        RUNNING,
        COMPLETED
    }

    private ClaimPrecedence() {}

    /**
     * Whether the remembered claim takes the place of a stored record of the same caller.
     *
     * @param isOriginal the claim's own gateway is writing its outcome, with the response, and not restoring it
     */
    static boolean replaces(RememberedClaim remembered, boolean isOriginal, KeyRecord stored) {
        Rank ours = rankOf(remembered.state());
        Rank theirs = rankOf(stored);
        if ((theirs == Rank.UNKNOWN || stored.summary().givesWay())
                && !stored.claim().equals(remembered.claim())
                && remembered.claimedAt() > stored.summary().claimedAt()) {
            // The later claim was granted, so the stored one had been released or had given way.
            return true;
        }
        if (remembered.isHeldByConsumer() && theirs != Rank.COMPLETED) {
            if (stored.claim().equals(remembered.claim())) {
                // The store has lost a renewal, or another gateway has written the claim back without its details.
                return remembered.expiresAt() > stored.expiresAt()
                        || (stored.summary().isRestored() && remembered.details() != null);
            }
            if (stored.isWrittenBack()) {
                // Both were granted, so the earlier one must have been released.
                return remembered.claimedAt() > stored.summary().claimedAt();
            }
        }
        if (stored.claim().equals(remembered.claim())) {
            if (remembered.state() == RememberedClaim.State.PROCESSING
                    || remembered.state() == RememberedClaim.State.ABANDONED) {
                return false;
            }
            if (stored.version().kind() == RecordVersion.Kind.PROCESSING) {
                return true;
            }
        } else if (isOriginal && !stored.isWrittenBack()) {
            // Outside a restore, a later claim holds the key by right.
            return false;
        } else if (stored.isMarkedAbandoned() && !stored.isWrittenBack()) {
            // It may never have been granted, and its gateway would then withdraw it.
            return true;
        }
        if (ours != theirs) {
            return ours.compareTo(theirs) > 0;
        }
        // What the store kept says more than a copy. Of two copies, the one that guards the key for longer is safer.
        return stored.isWrittenBack()
                && !stored.summary().isErased()
                && (isOriginal || remembered.expiresAt() > stored.expiresAt());
    }

    private static Rank rankOf(RememberedClaim.State state) {
        return state.isCompleted()
                ? Rank.COMPLETED
                : state == RememberedClaim.State.PROCESSING ? Rank.RUNNING : Rank.UNKNOWN;
    }

    private static Rank rankOf(KeyRecord record) {
        return switch (record.version().kind()) {
            case COMPLETED -> Rank.COMPLETED;
            case UNKNOWN -> Rank.UNKNOWN;
            default -> record.isConfirmed() ? Rank.RUNNING : Rank.UNCONFIRMED;
        };
    }
}
