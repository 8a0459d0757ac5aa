package dev.semel.core.key;

import dev.semel.core.codec.Bytes;
import java.util.Set;

/**
 * A request as other rules than its route's identify it.
 *
 * @param rulesIds the sets of rules that identify it so
 * @param inUse a gateway may still be claiming keys under one of them
 */
public record FormerIdentity(RequestIdentity identity, Set<Bytes> rulesIds, boolean inUse, Certainty caller) {
    /** How much is known of the caller that those rules would have seen. */
    public enum Certainty {
        /** It was worked out just as they would. */
        EXACT,
        /** It comes from a token that those rules would have verified. */
        CLAIMED,
        /** Any record of the key may be this caller's. */
        UNKNOWN
    }
}
