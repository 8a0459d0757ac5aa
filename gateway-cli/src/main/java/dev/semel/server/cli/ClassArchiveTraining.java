package dev.semel.server.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.semel.server.app.Gateway;
import dev.semel.server.config.Config;
import dev.semel.server.config.ConfigException;
import dev.semel.server.config.load.ConfigSource;
import dev.semel.server.demo.TempFolder;
import dev.semel.server.warmup.StubBackend;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/**
 * Starts a gateway on the embedded store and on Redis, so that the JVM can archive the classes that it loads. With that
 * archive, a real start takes about half as long. The whole archive stays resident, so this loads nothing that a usual
 * gateway would not. It opens only free loopback ports, and talks only to itself.
 */
public final class ClassArchiveTraining {
    private static final String ANY_PORT = "127.0.0.1:0";

    /** The tab tells the {@link StubBackend} that the request has ended. */
    private static final String REQUEST = "POST / HTTP/1.0\r\nIdempotency-Key: 1\r\nContent-Length: 3\r\n\r\n{}\t";

    private ClassArchiveTraining() {}

    public static void main(String[] args) throws IOException, ConfigException {
        // The gateway's threads would otherwise keep a run that has failed, and the build that waits for it, alive.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            LoggerFactory.getLogger(ClassArchiveTraining.class).error("The training run failed", failure);
            System.exit(1);
        });
        Main.execute("--version");
        try (StubBackend backend = new StubBackend();
                TempFolder temporary = TempFolder.create()) {
            runGateway(temporary.folder(), backend, "./keys", "500ms");
            // The backend is no Redis, but failing to log in to it loads the client's classes.
            runGateway(temporary.folder(), backend, "redis://" + backend.address(), "0s");
        }
        System.exit(0);
    }

    private static void runGateway(Path folder, StubBackend backend, String store, String warmup)
            throws IOException, ConfigException {
        Path file = Files.writeString(folder.resolve("semel.yaml"), """
                warmup: %s
                routes: [{ upstream: a }]
                upstreams: { a: { targets: ['http://%s'] } }
                """.formatted(warmup, backend.address()));
        Map<String, String> flags =
                Map.of("config", file.toString(), "store", store, "listen", ANY_PORT, "admin", ANY_PORT);
        Map<String, String> environment =
                Map.of("SEMEL_ADMIN_TOKEN", UUID.randomUUID().toString());
        Config config = new ConfigSource(flags, environment, folder).load();
        try (Gateway gateway = Gateway.startCold(config, OutputStream.nullOutputStream())) {
            gateway.warmUp(() -> false);
            for (int sent = 0; sent < 2; sent++) {
                try (Socket client = new Socket(
                        NetUtil.LOCALHOST4, gateway.addresses().get(0).getPort())) {
                    client.getOutputStream().write(REQUEST.getBytes(US_ASCII));
                    client.getInputStream().readAllBytes();
                }
            }
        }
    }
}
