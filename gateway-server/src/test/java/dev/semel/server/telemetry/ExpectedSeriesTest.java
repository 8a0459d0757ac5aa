package dev.semel.server.telemetry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.promise.EndToEndFixture;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.Metrics;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Prometheus sees no increase in a series that starts at 1. */
class ExpectedSeriesTest extends EndToEndFixture {

    @Test
    void noRequestBringsANewSeriesAtTheStartOrAfterAReload() throws Exception {
        TestGateway gateway = start("", "required: true");
        assertThatRequestsFindTheirSeries(gateway, "all");
        Files.writeString(gateway.file(), yaml("", "required: true").replace("name: all", "name: renamed"));
        gateway.gateway().reload(gateway.source().load());
        assertThatRequestsFindTheirSeries(gateway, "renamed");
    }

    private static void assertThatRequestsFindTheirSeries(TestGateway gateway, String route) throws IOException {
        String label = "route=\"" + route + "\"";
        List<String> before = requestSeries(gateway);
        assertThat(gateway.metric("semel_requests_total", label)).isZero();

        gateway.order(route);
        gateway.order(route);
        gateway.send("POST", "/orders", "{}", "Idempotency-Key: " + route);
        gateway.send("POST", "/orders", "");
        gateway.send("POST", "/shop.Orders/Create", "", "Content-Type: application/grpc");
        gateway.send("GET", "/.semel/nothing", "");
        gateway.send("GET", "/orders", "");
        Await.until("all are counted", () -> gateway.metric("semel_requests_total", label) == 6);
        assertThat(requestSeries(gateway)).containsExactlyInAnyOrderElementsOf(before);
    }

    private static List<String> requestSeries(TestGateway gateway) throws IOException {
        return Metrics.scrape(gateway.gateway().adminAddress()).lines().stream()
                .filter(line -> line.startsWith("semel_request"))
                .map(line -> line.substring(0, line.lastIndexOf(' ')))
                .toList();
    }
}
