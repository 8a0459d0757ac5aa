package dev.semel.server.store.redis;

import static dev.semel.server.store.StoreClient.failure;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.semel.server.store.StoreClient;
import dev.semel.server.testing.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;

/** Redis refuses only clients of other hosts like this, so a socket stands in for it. */
class ProtectedModeTest {
    @Test
    void theRefusalIsNamed() throws IOException {
        try (var server = new ServerSocket(0, 16, InetAddress.getLoopbackAddress())) {
            var denying = new Thread(() -> denyAll(server));
            denying.setDaemon(true);
            denying.start();
            try (var client = StoreClient.open("redis://127.0.0.1:" + server.getLocalPort())) {
                Await.until(
                        "a call says why it fails",
                        () -> failure(() -> client.get("{a}")).getMessage().contains("protected mode"));
            }
        }
    }

    private static void denyAll(ServerSocket server) {
        while (!server.isClosed()) {
            try (Socket client = server.accept()) {
                client.getOutputStream().write("-DENIED Redis is running in protected mode\r\n".getBytes(US_ASCII));
            } catch (IOException expected) {
                // The client or the test has ended.
            }
        }
    }
}
