package dev.semel.server.store.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.store.StoreException;
import dev.semel.server.store.StoreCall;
import dev.semel.server.store.redis.wire.Capabilities;
import dev.semel.server.store.redis.wire.RedisCall;
import dev.semel.server.store.redis.wire.RedisConnection;
import dev.semel.server.store.redis.wire.RedisContext;
import dev.semel.server.wire.NettyLoop;
import io.lettuce.core.protocol.CommandType;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One loop's calls on one primary. Gets and puts are sent as they come. The changes of one turn of the loop follow them
 * as one batch, which goes early if a get or put touches one of its groups, so that a group's calls keep their order.
 */
final class PrimarySession {
    /** Errors that do not suggest that the server's commands or permissions have changed. */
    private static final Set<String> ROUTINE_ERRORS =
            Set.of("OOM", "MISCONF", "NOREPLICAS", "READONLY", "LOADING", "BUSY", "WRONGTYPE", "CLUSTERDOWN");

    final PrimaryNodeConnections connections;
    final LargeReads largeReads;

    private final Primary primary;
    private final byte[] keyPrefix;
    private @Nullable ChangeBatch changes;

    PrimarySession(Primary primary, NettyLoop loop, RedisContext context) {
        this.primary = primary;
        this.keyPrefix = context.keyPrefix().getBytes(ISO_8859_1);
        this.connections = new PrimaryNodeConnections(primary, loop, context.timeout(), this::sendChanges);
        this.largeReads = new LargeReads(this, context.timeout());
    }

    void submit(RoutedCall operation) {
        var call = operation.call;
        if (call.value.length > LargeReads.LARGE_BYTES) {
            primary.largeValues.written(call.name, call.value.length, call.startNanos);
        }
        if (call.kind.isChange()) {
            change(operation);
            return;
        }
        if (changes != null && changes.touchesGroupOf(call.name)) {
            sendChanges();
        }
        if (call.kind == StoreCall.Kind.GET) {
            send(operation, call.headBytes > 0 ? new HeadCommand(this, operation) : KeyCommand.get(this, operation));
            return;
        }
        String reason = primary.whyNoNewKeys();
        if (reason == null) {
            operation.chargedBytes = primary.headroom.charge(call);
            send(operation, KeyCommand.put(this, operation));
        } else {
            send(operation, KeyCommand.getOrFail(this, operation, refusal(reason)));
        }
    }

    void send(RoutedCall operation, RedisCall command) {
        var connection = connections.current();
        if (operation.asking) {
            connection.ask(CommandType.ASKING);
        }
        connection.send(command);
    }

    /** Completes a call that changed nothing. */
    void read(RoutedCall operation, @Nullable Object result) {
        if (result instanceof byte[] found && found.length > LargeReads.LARGE_BYTES) {
            primary.largeValues.read(operation.call.name, found.length, operation.call.startNanos);
        }
        refund(operation);
        operation.executed();
        operation.call.answer(result);
    }

    /** Completes a call that wrote, once enough replicas have the write. */
    void wrote(RoutedCall operation, @Nullable Object result, RedisConnection connection) {
        keepCharge(operation);
        operation.executed();
        if (primary.quorum.needed() > 0) {
            connections.awaitReplicas(connection, operation.call, result);
        } else {
            operation.call.answer(result);
        }
    }

    /** Redirects or fails a call that the server refused without running it. */
    void rejected(RoutedCall operation, String error) {
        refund(operation);
        if (!operation.redirect(primary.address, error)) {
            operation.fail(refusal(error));
            noteError(error);
        }
    }

    /** Fails a call whose script broke off, and may have applied it first. */
    void interrupted(RoutedCall operation, String error) {
        failed(operation, StoreException.inDoubt(primary.describe(error), null));
        noteError(error);
    }

    void failed(RoutedCall operation, StoreException failure) {
        if (failure.mayHaveApplied()) {
            keepCharge(operation);
        } else {
            refund(operation);
        }
        operation.fail(failure);
    }

    /** Fails a call as overload, not as an outage: its key has a record, so its request must never pass unguarded. */
    void shed(RoutedCall operation) {
        refund(operation);
        operation.executed();
        operation.call.completeExceptionally(new Refusal(Outcome.OVERLOADED));
    }

    @SuppressWarnings("deprecation") // A name is ASCII, and this copies it once.
    byte[] key(String name) {
        byte[] key = Arrays.copyOf(keyPrefix, keyPrefix.length + name.length());
        name.getBytes(0, name.length(), key, keyPrefix.length);
        return key;
    }

    Capabilities capabilities() {
        return primary.capabilities.current();
    }

    boolean expectsLargeValue(StoreCall<?> call) {
        return primary.largeValues.isExpected(call.name, call.startNanos);
    }

    StoreException refusal(String reason) {
        return StoreException.refused(primary.describe(reason), null);
    }

    private void change(RoutedCall operation) {
        if (!primary.quorum.isTrusted()) { // A change can be a claim too, as when a declined key is taken again.
            operation.fail(refusal(Primary.NO_MAJORITY));
            return;
        }
        operation.chargedBytes = primary.headroom.charge(operation.call);
        boolean batches = capabilities().has(Capabilities.Feature.CROSS_SLOT_SCRIPTS);
        if (changes != null && !(batches && changes.hasRoomFor(operation.call))) {
            sendChanges();
        }
        var batch = changes != null ? changes : new ChangeBatch(this, operation.call.startNanos);
        batch.add(operation);
        if (batches) {
            changes = batch;
            connections.current().flushSoon();
        } else {
            send(operation, batch.finish());
        }
    }

    private void sendChanges() {
        while (changes != null) { // The callers of a batch that is refused may begin another.
            var batch = changes;
            changes = null;
            connections.current().send(batch.finish());
        }
    }

    private void noteError(String error) {
        String code = RedisCall.errorCode(error);
        if (code.equals("READONLY")) {
            connections.reconnect(error); // The name may lead to the new primary by now.
        } else if (!ROUTINE_ERRORS.contains(code)) {
            primary.capabilities.probeAgain();
        }
    }

    private void keepCharge(RoutedCall operation) {
        primary.headroom.written(operation.chargedBytes);
        operation.chargedBytes = 0;
    }

    private void refund(RoutedCall operation) {
        primary.headroom.refund(operation.chargedBytes);
        operation.chargedBytes = 0;
    }
}
