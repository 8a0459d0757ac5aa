package dev.semel.server.admin;

import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.upstream.Upstream;
import dev.semel.server.config.Config;
import dev.semel.server.store.StoreDriver;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the admin port can read of the running gateway. All methods are thread-safe. */
public interface GatewayStatus {
    GatewayInstance instance();

    boolean isReady();

    Config config();

    /** Null unless {@code admin.signIn} is set. */
    @Nullable
    JwtSignIn signIn();

    /** Where each listener is bound, in the configuration's order. */
    List<InetSocketAddress> addresses();

    List<Upstream> upstreams();

    StoreDriver driver();

    /** How many requests have ended in each way; see {@code RequestMeters.totals}. */
    Map<String, Long> outcomes();

    /** The metrics in Prometheus's text format. It blocks. */
    String scrape();
}
