package dev.semel.core.caller;

import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who sent a request.
 *
 * @param id a hash that differs between any two callers that must not share a response
 * @param stablePart a hash of what no refreshed token or rotated cookie changes; empty if nothing is known to be so
 * @param mayChange a retry may come with another {@code id}, so the same request must not run under one
 * @param identityParts what {@code id} was made from, so that a log can name the header that differed
 * @param unclassifiedParts headers that may name a caller too, and so must match before a response is shared
 * @param subject whom the credentials belong to, if they were checked
 * @param sessions the cookies that a visitor cookie stands in for, and that may show another account
 */
public record CallerIdentity(
        Bytes id,
        Bytes stablePart,
        boolean mayChange,
        List<CallerPart> identityParts,
        List<CallerPart> unclassifiedParts,
        @Nullable Subject subject,
        List<CallerPart> sessions) {

    /** Whether a stranger could look just the same: there is nothing but cookies that many visitors share. */
    public boolean isAnonymous() {
        for (CallerPart part : identityParts) {
            if (!part.isCookie() || PersonProof.isPersonal(part)) {
                return false;
            }
        }
        return mayChange && stablePart.length() == 0;
    }

    static CallerIdentity stable(Bytes id) {
        return new CallerIdentity(id, Bytes.EMPTY, false, List.of(), List.of(), null, List.of());
    }

    static CallerIdentity verified(Subject subject, List<CallerPart> tenantParts, List<CallerPart> unclassified) {
        Bytes id = subject.tenant().length() == 0
                ? subject.id()
                : Bytes.of(new Hasher().add(subject.id()).add(subject.tenant()).digest());
        return new CallerIdentity(id, Bytes.EMPTY, false, tenantParts, unclassified, subject, List.of());
    }

    /** Empty unless the caller is verified, and has a tenant. */
    public Bytes verifiedTenant() {
        return subject == null ? Bytes.EMPTY : subject.tenant();
    }

    CallerIdentity withUnclassified(CallerPart part) {
        List<CallerPart> more = new ArrayList<>(unclassifiedParts);
        more.add(part);
        return new CallerIdentity(id, stablePart, mayChange, identityParts, more, subject, sessions);
    }

    CallerIdentity withSessions(List<CallerPart> cookies) {
        return new CallerIdentity(id, stablePart, mayChange, identityParts, unclassifiedParts, subject, cookies);
    }
}
