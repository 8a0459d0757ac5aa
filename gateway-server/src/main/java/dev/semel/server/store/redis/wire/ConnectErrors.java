package dev.semel.server.store.redis.wire;

import static java.util.Objects.requireNonNullElse;

import dev.semel.core.store.StoreException;
import io.lettuce.core.RedisCommandTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/** Puts a failure to reach Redis into words that say what to fix. */
public final class ConnectErrors {
    /** The kernel and Lettuce word a server's close by how far the connection had come. */
    private static final Pattern CLOSED =
            Pattern.compile("Connection (reset|closed|is closed|disconnected)|not connected|Broken pipe");

    private ConnectErrors() {}

    public static String describe(Throwable failure) {
        Throwable cause = failure;
        boolean inTls = false;
        while (cause.getCause() != null && !(cause instanceof StoreException)) {
            inTls |= cause instanceof SSLException;
            cause = cause.getCause();
        }
        String message = cause instanceof TimeoutException
                        || cause instanceof RedisCommandTimeoutException
                        || cause instanceof ClosedChannelException
                ? "no reply; if it is running, check that the URL's scheme matches its use of TLS"
                : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
        if (CLOSED.matcher(message).find()) {
            return "it closed the connection; if it always does, check the URL's scheme and the TLS settings";
        }
        return inTls || cause instanceof SSLException ? "TLS failed: " + message : message;
    }
}
