package dev.semel.core.claim;

import dev.semel.core.async.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Decides, from all that a look-up has read, which record is the request's. */
final class Ownership {
    private Ownership() {}

    /** Each of {@code found} is what one name says. Among equals, the first counts. */
    static KeyLookup.Result decide(List<KeyLookup.Result> found) {
        for (KeyLookup.Result result : found) {
            if (isFinal(result)) {
                return result;
            }
        }
        for (KeyLookup.Result result : found) {
            if (result instanceof KeyLookup.Own) {
                return result;
            }
        }
        for (KeyLookup.Result result : found) {
            if (result instanceof KeyLookup.OtherCaller) {
                return result;
            }
        }
        return found.contains(KeyLookup.Free.OVERFLOW) ? KeyLookup.Free.OVERFLOW : KeyLookup.Free.FIRST;
    }

    /** Whether it is the backend's own response. Any other record of the caller may be a claim that was never used. */
    static boolean isFinal(KeyLookup.Result found) {
        return found instanceof KeyLookup.Own own
                && own.record().isCompleted()
                && !own.record().summary().isSettledByAnother();
    }

    /** The same as {@link #decide}, once all reads have ended. */
    static CompletableFuture<KeyLookup.Result> decideWhenRead(List<CompletableFuture<KeyLookup.Result>> reads) {
        return reads.size() == 1 ? reads.get(0) : Futures.all(reads).thenApply(Ownership::decide);
    }
}
