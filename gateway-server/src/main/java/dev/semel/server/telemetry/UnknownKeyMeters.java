package dev.semel.server.telemetry;

import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.reconcile.IndexedKey;
import dev.semel.core.reconcile.ProbeResult;
import dev.semel.core.reconcile.ReconcileEvents;
import dev.semel.server.config.Config;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import java.util.Locale;

/** Counts and logs what becomes of unknown keys. Captured values stay out of the log, since they could not be erased there. */
public final class UnknownKeyMeters implements ReconcileEvents {
    private final MeterRegistry registry;
    private final MultiGauge probedRoutes;

    public UnknownKeyMeters(MeterRegistry registry) {
        this.registry = registry;
        probedRoutes = MultiGauge.builder("semel.background.probe")
                .description("1 for each route whose unknown keys are probed in the background")
                .register(registry);
    }

    /** Starts the counters at zero, because Prometheus sees no increase in a series that starts at 1. */
    public void expect(Config config) {
        for (RoutePolicy route : config.routes()) {
            if (route.idempotency() != null) {
                abandoned(route.name());
                expired(route.name());
                if (route.idempotency().onUnknown() instanceof IdempotencyPolicy.OnUnknown.Probe) {
                    List.of("done", "not_done", "unclear").forEach(result -> probes(route.name(), result));
                }
            }
        }
        probedRoutes.register(config.routes().stream()
                .filter(route -> route.idempotency() != null
                        && route.idempotency().onUnknown() instanceof IdempotencyPolicy.OnUnknown.Probe probe
                        && probe.policy().background() != null)
                .map(route -> MultiGauge.Row.of(Tags.of("route", route.name()), 1))
                .toList());
    }

    @Override
    public void abandonedClaimFound(KeyAdmin.Known claim) {
        abandoned(claim.route()).increment();
        log("warn", "The outcome is unknown", IndexedKey.of(claim), "its gateway or consumer died or went silent");
    }

    @Override
    public void unknownKeyExpired(IndexedKey key) {
        expired(key.route()).increment();
        log("error", "An unknown key has expired", key, "nobody settled it, so a repeat will run");
    }

    @Override
    public void probed(KeyAdmin.Known key, ProbeResult result, String detail) {
        String label = result.settlesKey() ? result.name().toLowerCase(Locale.ROOT) : "unclear";
        probes(key.route(), label).increment();
        String message = switch (result) {
            case DONE -> "A probe found that the request ran";
            case NOT_DONE -> "A probe found that the request did not run";
            default -> "A probe left the key unknown";
        };
        log(result == ProbeResult.CONTROL_MISSED ? "warn" : "info", message, IndexedKey.of(key), detail);
    }

    private Counter probes(String route, String result) {
        return Counter.builder("semel.probes")
                .description("Probes of unknown outcomes")
                .tags("route", route, "result", result)
                .register(registry);
    }

    private Counter abandoned(String route) {
        return Counter.builder("semel.abandoned.claims")
                .description("Claims of dead gateways that this gateway marked as unknown")
                .tag("route", route)
                .register(registry);
    }

    private Counter expired(String route) {
        return Counter.builder("semel.unknown.expired")
                .description("Unknown keys that expired without being settled")
                .tag("route", route)
                .register(registry);
    }

    private static void log(String level, String message, IndexedKey key, String detail) {
        JsonLogging.lines().add(json -> {
            json.writeStringField("level", level);
            json.writeStringField("message", message);
            json.writeStringField("detail", detail);
            json.writeStringField("route", key.route());
            json.writeStringField("key", key.key());
            json.writeStringField("id", key.id());
            json.writeStringField("gateway", key.gateway());
            json.writeStringField("requestId", key.requestId());
        });
    }
}
