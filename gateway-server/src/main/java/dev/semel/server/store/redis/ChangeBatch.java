package dev.semel.server.store.redis;

import dev.semel.core.store.Store;
import dev.semel.core.store.StoreException;
import dev.semel.server.store.StoreCall;
import dev.semel.server.store.redis.wire.Capabilities;
import dev.semel.server.store.redis.wire.LuaScript;
import dev.semel.server.store.redis.wire.RedisCall;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Replacements, upserts and deletions, in one call of a script.
 *
 * <p>The script is sent whole. After a NOSCRIPT the batch would have to be sent again, behind later calls on the same
 * names, and a few hundred bytes with each batch cost less than keeping those in order. In a cluster each change is a
 * batch of its own, and {@link SlotRouter} holds later calls back anyway, so there the script is run by its digest.
 */
final class ChangeBatch extends RedisCall {
    /**
     * Takes an action, a version, a value and a time to live for each key. Gives a character for each: 1 if it was
     * changed, 0 if not, and e if it cannot be read. It runs on a full server, so that outcomes are still recorded.
     */
    static final LuaScript SCRIPT = new LuaScript("#!lua flags=allow-oom", """
            local r,call={},redis.call
            for i,k in ipairs(KEYS) do
            local act,old,new,ttl=unpack(ARGV,4*i-3,4*i)
            local v=redis.pcall('GETRANGE',k,'0','15')
            if v=='' and call('EXISTS',k)==0 then v=nil end
            r[i]='1'
            if v==old and act=='d' then call('DEL',k)
            elseif v==old or not v and act=='u' or act~='d' and v==new:sub(1,16) then
            if ttl=='0' then call('SET',k,new) else call('SET',k,new,'PX',ttl) end
            else r[i]=type(v)=='table' and 'e' or '0' end
            end
            return table.concat(r)""");

    static final byte[] REPLACE = {'r'};
    static final byte[] UPSERT = {'u'};
    static final byte[] DELETE = {'d'};

    private static final int SCRIPT_BYTES = 512;
    private static final int MAX_CHANGES = 128;
    private static final int MAX_BYTES = 256 * 1024;

    private final PrimarySession session;
    private final List<RoutedCall> operations = new ArrayList<>();
    private int weight = SCRIPT_BYTES;

    ChangeBatch(PrimarySession session, long startNanos) {
        this(
                session.capabilities().has(Capabilities.Feature.EVALSHA) ? CommandType.EVALSHA : CommandType.EVAL,
                session,
                startNanos);
    }

    private ChangeBatch(CommandType type, PrimarySession session, long startNanos) {
        super(type, startNanos);
        this.session = session;
    }

    void add(RoutedCall operation) {
        operations.add(operation);
        weight += operation.call.weight();
    }

    /** Redis serves nobody else while a script runs, so batches stay small. */
    boolean hasRoomFor(StoreCall<?> call) {
        return operations.size() < MAX_CHANGES && weight + call.weight() <= MAX_BYTES;
    }

    boolean touchesGroupOf(String name) {
        int length = name.indexOf('}') + 1;
        for (var operation : operations) {
            if (operation.call.name.regionMatches(0, name, 0, length)) {
                return true;
            }
        }
        return false;
    }

    @Override
    protected int weight() {
        return weight;
    }

    /** Writes the arguments. No change may be added afterwards. */
    ChangeBatch finish() {
        var server = session.capabilities();
        var arguments = getArgs()
                .add(getType() == CommandType.EVAL ? SCRIPT.source(server) : SCRIPT.digest(server))
                .add(operations.size());
        for (var operation : operations) {
            arguments.add(session.key(operation.call.name));
        }
        for (var operation : operations) {
            var call = operation.call;
            arguments
                    .add(action(call.kind))
                    .add(Arrays.copyOf(call.version, Math.min(call.version.length, Store.VERSION_BYTES)))
                    .add(call.value)
                    .add(call.ttlMillis);
        }
        return this;
    }

    @Override
    protected void onReply(@Nullable Object reply) {
        if (!(reply instanceof byte[] results) || results.length != operations.size()) {
            onFailure(StoreException.inDoubt("Redis gave a reply that is not the script's", null));
            return;
        }
        for (int i = 0; i < results.length; i++) {
            var operation = operations.get(i);
            switch (results[i]) {
                case '1' -> session.wrote(operation, true, connection());
                case '0' -> session.read(operation, false);
                default -> session.rejected(operation, "the key is not a string, or GETRANGE is not allowed");
            }
        }
    }

    @Override
    protected void onErrorReply(String error) {
        if (getType() == CommandType.EVALSHA && errorCode(error).equals("NOSCRIPT")) {
            var whole = new ChangeBatch(CommandType.EVAL, session, startNanos);
            operations.forEach(whole::add);
            session.send(operations.get(0), whole.finish());
        } else if (error.contains("script:") || errorCode(error).equals("ERR")) {
            // An error from inside the script names it, and leaves the changes before it in place.
            operations.forEach(operation -> session.interrupted(operation, error));
        } else {
            operations.forEach(operation -> session.rejected(operation, error));
        }
    }

    @Override
    protected void onFailure(StoreException failure) {
        operations.forEach(operation -> session.failed(operation, failure));
    }

    private static byte[] action(StoreCall.Kind kind) {
        return switch (kind) {
            case REPLACE -> REPLACE;
            case UPSERT -> UPSERT;
            case DELETE -> DELETE;
            case GET, PUT_IF_ABSENT -> throw new IllegalArgumentException(kind + " is no change");
        };
    }
}
