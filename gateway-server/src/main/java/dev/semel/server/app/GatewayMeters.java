package dev.semel.server.app;

import dev.semel.core.savings.SavingsCounter;
import dev.semel.server.config.Config;
import dev.semel.server.telemetry.EventMeters;
import dev.semel.server.telemetry.ProcessMeters;
import dev.semel.server.telemetry.Prometheus;
import dev.semel.server.telemetry.RequestMeters;
import dev.semel.server.telemetry.UnknownKeyMeters;
import dev.semel.server.telemetry.UpstreamMeters;
import io.micrometer.core.instrument.MeterRegistry;

/** A gateway's metrics, in one registry. */
final class GatewayMeters {
    private final Prometheus prometheus = new Prometheus();
    final MeterRegistry registry = prometheus.registry();
    final EventMeters events = new EventMeters(registry);
    final UnknownKeyMeters unknownKeys = new UnknownKeyMeters(registry);
    final RequestMeters requests = new RequestMeters(registry);
    final SavingsCounter savings = new SavingsCounter();
    final UpstreamMeters upstreams = new UpstreamMeters(registry);
    final ProcessMeters process = new ProcessMeters(registry);

    String scrape(Config config) {
        requests.expect(config.routes());
        process.showJvm();
        return prometheus.scrape();
    }
}
