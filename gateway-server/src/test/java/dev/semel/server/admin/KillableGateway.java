package dev.semel.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.semel.server.testing.Message;
import dev.semel.server.testing.Processes;
import dev.semel.server.testing.Site;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A {@link TestGateway} in a process of its own, so that it can end as {@code kill -9} ends it. */
public final class KillableGateway implements AutoCloseable {
    private final Process process;
    private final Site shop;

    KillableGateway(Path folder, String store, String yaml) throws IOException {
        process = Processes.start(Processes.java(Processes.lightJvm(
                        List.of(), KillableGateway.class, folder.toString(), store == null ? "" : store, yaml))
                .redirectError(ProcessBuilder.Redirect.DISCARD));
        String port = process.inputReader(UTF_8).readLine();
        shop = Site.shop(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port)));
    }

    public static void main(String[] arguments) throws Exception {
        try (TestGateway gateway =
                new TestGateway(Path.of(arguments[0]), arguments[1].isEmpty() ? null : arguments[1], arguments[2])) {
            System.out.println(gateway.address().getPort());
            System.in.readAllBytes();
        }
    }

    Message order(String key, String... headers) throws IOException {
        return shop.send(
                "POST /orders",
                TestGateway.ORDER,
                Stream.concat(Stream.of("Idempotency-Key: " + key), Stream.of(headers))
                        .toArray(String[]::new));
    }

    void kill() {
        Processes.kill(process);
    }

    @Override
    public void close() {
        kill();
    }
}
