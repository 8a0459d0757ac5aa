package dev.semel.core.key;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.caller.CallerIdentity;
import dev.semel.core.caller.Senders;
import dev.semel.core.codec.Bytes;
import dev.semel.core.fingerprint.Fingerprint;
import dev.semel.core.http.Request;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.protocol.Protocol;
import dev.semel.core.select.RequestParts;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * All that decides which record a guarded request belongs to.
 *
 * @param provesCaller a record of this identity is the same caller's under the route's own rules. That can be false only if
 *     other rules made the identity.
 */
public record RequestIdentity(
        RequestParts parts,
        Protocol protocol,
        IdempotencyKey key,
        CallerIdentity caller,
        Fingerprint fingerprint,
        RequestIdentifier identifier,
        boolean provesCaller) {

    RequestIdentity(
            RequestParts parts,
            Protocol protocol,
            IdempotencyKey key,
            CallerIdentity caller,
            Fingerprint fingerprint,
            RequestIdentifier identifier) {
        this(parts, protocol, key, caller, fingerprint, identifier, /* provesCaller= */ true);
    }

    RequestIdentity withProvesCaller(boolean proves) {
        return new RequestIdentity(parts, protocol, key, caller, fingerprint, identifier, proves);
    }

    public Request request() {
        return parts.request();
    }

    public IdempotencyPolicy policy() {
        return identifier.policy();
    }

    /** Whether the key is a hash of the request and its caller, which the client did not choose. */
    public boolean isDoubleClick() {
        return policy().key().isDoubleClick();
    }

    /** Whether nobody but its caller can have chosen the key. */
    public boolean hasUnguessableKey() {
        return key.isUnguessable(policy());
    }

    /** Whether the key is a header that no other action has by chance. */
    public boolean hasRandomHeaderKey() {
        return policy().key() instanceof IdempotencyPolicy.KeySource.Selected selected
                && selected.scope() == IdempotencyPolicy.KeyScope.EVERYWHERE
                && (hasUnguessableKey() || key.hasUlid());
    }

    /** What stays the same when the caller's credentials change; see {@link Senders#of}. */
    public @Nullable Bytes sender() {
        return caller.mayChange() ? Senders.of(caller, hasRandomHeaderKey()) : null;
    }

    /** The request as format 1 identified it, or nothing if it would have had no record. */
    public CompletableFuture<Optional<Format1Identity>> asInFormat1() {
        return policy().isForConsumers()
                ? completedFuture(Optional.empty())
                : identifier.format1().identify(this);
    }
}
