package dev.semel.server.admin.keys;

import static java.util.Objects.requireNonNull;

import dev.semel.core.codec.Hasher;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.record.StoredResponse;
import java.util.Arrays;
import java.util.Base64;

/**
 * Names one change that a dry run showed: this action, on this claim of this record, in this state. A key's text or a
 * record's id is not enough, since by the time of the real call either can stand for another caller's request.
 */
final class Confirmation {
    private static final int BYTES = 12;

    private Confirmation() {}

    /** {@code withResponse} is for a file, whose rows each pair a key with a response of its own. */
    static String of(KeyAdmin.Entry entry, SettleAction action, boolean withResponse) {
        Hasher hash = new Hasher().add(action.verb()).add(entry.name()).add(KeyJson.state(entry));
        if (entry instanceof KeyAdmin.Known known) {
            hash.add(known.claimId()).add(known.claimedAt());
        } else {
            hash.add(((KeyAdmin.Unreadable) entry).head());
        }
        if (withResponse && action instanceof SettleAction.Complete complete) {
            StoredResponse response = complete.response();
            hash.add(response.status()).add(requireNonNull(response.body()).bytes());
            response.headers().forEach(header -> hash.add(header.getKey()).add(header.getValue()));
        }
        return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(hash.digest(), BYTES));
    }
}
