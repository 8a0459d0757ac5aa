package dev.semel.server.admin.keys;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.reconcile.KeyHistory;
import dev.semel.core.reconcile.ReconcileContext;
import dev.semel.server.config.Operator;
import dev.semel.server.telemetry.JsonLogging;
import java.util.concurrent.CompletableFuture;

/**
 * Records the changes of one call, in the application log and in the store's history.
 *
 * @param address where the call came from
 */
record AuditTrail(ReconcileContext context, Operator operator, String address, String reason) {
    /** Never fails. If the store is down, the history is written when it is back. */
    CompletableFuture<Void> record(SettleAction action, SettleResult result, KeyAdmin.Entry entry, String soughtKey) {
        if (result.effect == SettleResult.Effect.UNCHANGED) {
            return completedFuture(null);
        }
        int status = action instanceof SettleAction.Complete complete
                ? complete.response().status()
                : 0;
        JsonLogging.lines().add(json -> {
            json.writeStringField("level", "warn");
            json.writeStringField("message", "An operator settled a key");
            json.writeStringField("operator", operator.name());
            json.writeStringField("action", action.verb());
            json.writeStringField("reason", reason);
            json.writeStringField("client", address);
            if (status != 0) {
                json.writeNumberField("givenStatus", status);
            }
            result.writeMembers(json);
            KeyJson.writeLoggableMembers(json, entry, soughtKey);
        });
        String detail = "was " + KeyJson.state(entry)
                + (status == 0 ? "" : ", given status " + status)
                + (result == SettleResult.IN_DOUBT ? ", not confirmed by the store" : "");
        KeyAdmin.Known known = entry instanceof KeyAdmin.Known readable ? readable : null;
        return context.history()
                .recordByOperator(new KeyHistory.Event(
                        context.store().nowMillis(),
                        operator.name(),
                        action.verb(),
                        reason,
                        KeyJson.key(entry, soughtKey),
                        entry.name(),
                        known == null ? "" : known.route(),
                        detail));
    }
}
