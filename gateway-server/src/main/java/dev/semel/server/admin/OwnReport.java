package dev.semel.server.admin;

import static java.util.Objects.requireNonNullElse;

import dev.semel.core.fleet.FleetPublisher;
import dev.semel.core.fleet.GatewayReport;
import dev.semel.core.fleet.TargetHealth;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;

/** What this gateway tells the others of itself. */
final class OwnReport implements FleetPublisher.Source {
    private static final String VERSION =
            requireNonNullElse(OwnReport.class.getPackage().getImplementationVersion(), "(not packaged)");

    private final GatewayStatus gateway;
    private volatile String host = "";

    OwnReport(GatewayStatus gateway) {
        this.gateway = gateway;
        // The JDK also resolves the name, which can take seconds.
        new DefaultThreadFactory("semel-host-name", true)
                .newThread(this::findHost)
                .start();
    }

    @Override
    public GatewayReport.Profile profile() {
        // The admin port opens before the listeners do.
        String port = gateway.addresses().isEmpty()
                ? ""
                : ":" + gateway.addresses().get(0).getPort();
        return new GatewayReport.Profile(
                host + port, VERSION, gateway.config().summary().digest());
    }

    @Override
    public boolean isReady() {
        return gateway.isReady();
    }

    @Override
    public List<TargetHealth> targets() {
        return TargetHealth.of(gateway.upstreams(), System.nanoTime());
    }

    @Override
    public Map<String, Long> outcomes() {
        return gateway.outcomes();
    }

    @Override
    public List<List<String>> settings() {
        return gateway.config().summary().rows();
    }

    private void findHost() {
        try {
            host = InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException unresolved) {
            host = requireNonNullElse(System.getenv("HOSTNAME"), "");
        }
    }
}
