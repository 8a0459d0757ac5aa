package dev.semel.server.testing;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;

/** One scrape of {@code /metrics}. */
public record Metrics(List<String> lines) {
    public static final double MIB = 1 << 20;

    public static Metrics scrape(InetSocketAddress admin) throws IOException {
        return new Metrics(
                Site.local(admin).send("GET /metrics", "").text().lines().toList());
    }

    /**
     * The sum of the series that have all of these labels, each written as {@code name="value"}. It throws if there is
     * none, so that a wrong name is not read as zero. Use {@link Await} for a counter that begins with its first event.
     */
    public double sum(String name, String... labels) {
        return lines.stream()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> Arrays.stream(labels).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Double::sum)
                .orElseThrow(() -> new IllegalStateException("no metric " + name + " with " + List.of(labels)));
    }

    public long count(String name) {
        return (long) sum(name);
    }

    public double heapMib() {
        return sum("jvm_memory_used_bytes", "area=\"heap\"") / MIB;
    }

    public double directMib() {
        return sum("jvm_buffer_memory_used_bytes", "id=\"direct\"") / MIB;
    }

    public boolean isAtRest() {
        return count("semel_connections") + count("semel_buffered_bytes") + count("semel_unsettled_claims") == 0;
    }
}
