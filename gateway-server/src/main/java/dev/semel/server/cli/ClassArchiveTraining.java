package dev.semel.server.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.semel.server.app.Gateway;
import dev.semel.server.app.WarmUp;
import dev.semel.server.config.Config;
import dev.semel.server.config.ConfigException;
import dev.semel.server.config.ConfigSource;
import dev.semel.server.demo.TempFolder;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Starts a gateway on the embedded store and on Redis, so that the JVM can archive the classes that it loads. With that
 * archive, a real start takes about half as long. The whole archive stays resident, so this loads nothing that a usual
 * gateway would not. It opens only free loopback ports, and talks only to itself.
 */
public final class ClassArchiveTraining {
    private static final String ANY_PORT = "127.0.0.1:0";
    private static final String REQUEST = "POST / HTTP/1.0\r\nIdempotency-Key: 1\r\nContent-Length: 2\r\n\r\n{}";
    private static final String RESPONSE = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}";

    private ClassArchiveTraining() {}

    public static void main(String[] args) throws IOException, ConfigException {
        Main.execute("--version");
        try (ServerSocket peer = new ServerSocket(0, 0, NetUtil.LOCALHOST4);
                TempFolder temporary = TempFolder.create()) {
            new Thread(() -> respondToAll(peer)).start();
            String address = "127.0.0.1:" + peer.getLocalPort();
            Path file = Files.writeString(
                    temporary.folder().resolve("semel.yaml"),
                    "warmup: 500ms\nroutes: [{ upstream: a }]\nupstreams: { a: { targets: ['http://" + address
                            + "'] } }");
            // The peer is no Redis, but failing to reach one loads the client's classes.
            for (String store : List.of("./keys", "redis://" + address)) {
                Map<String, String> flags =
                        Map.of("config", file.toString(), "store", store, "listen", ANY_PORT, "admin", ANY_PORT);
                serveTwice(new ConfigSource(
                                flags,
                                Map.of("SEMEL_ADMIN_TOKEN", UUID.randomUUID().toString()),
                                temporary.folder())
                        .load());
            }
        }
        System.exit(0);
    }

    private static void serveTwice(Config config) throws IOException {
        try (Gateway gateway = Gateway.start(config, OutputStream.nullOutputStream())) {
            for (int sent = 0; sent < 2; sent++) {
                try (Socket client = new Socket(
                        NetUtil.LOCALHOST4, gateway.addresses().get(0).getPort())) {
                    client.getOutputStream().write(REQUEST.getBytes(US_ASCII));
                    client.getInputStream().readAllBytes();
                }
            }
            WarmUp.run(config, () -> false);
        }
    }

    private static void respondToAll(ServerSocket server) {
        while (!server.isClosed()) {
            try (Socket client = server.accept()) {
                client.getInputStream().read(new byte[4096]);
                client.getOutputStream().write(RESPONSE.getBytes(US_ASCII));
            } catch (IOException closed) {
                // Either that client has gone, or the training has ended.
            }
        }
    }
}
