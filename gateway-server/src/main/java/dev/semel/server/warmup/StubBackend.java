package dev.semel.server.warmup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ThreadFactory;

/** A backend on a free loopback port, which answers the requests of a {@link SampleClient}. */
public final class StubBackend implements AutoCloseable {
    private static final int RESPONSES_PER_CONNECTION = 256;
    private static final int LARGE_EVERY = 16;
    private static final String HEAD = "HTTP/1.1 200 OK\r\nServer: stub\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\n"
            + "Content-Type: application/json\r\nConnection: ";
    private static final byte[] SMALL = response("keep-alive", SampleMessages.SMALL_BODY);
    private static final byte[] LARGE = response("keep-alive", SampleMessages.LARGE_BODY);
    private static final byte[] LAST = response("close", SampleMessages.SMALL_BODY);

    private final ThreadFactory threads = new DefaultThreadFactory("semel-warmup", true);
    private final ServerSocket server;

    public StubBackend() throws IOException {
        server = new ServerSocket(0, 0, NetUtil.LOCALHOST4);
        threads.newThread(this::acceptAll).start();
    }

    /** As HOST:PORT. */
    public String address() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    /** Open connections end when their clients close them. */
    @Override
    public void close() throws IOException {
        server.close();
    }

    private void acceptAll() {
        try {
            while (true) {
                Socket client = server.accept();
                threads.newThread(() -> serve(client)).start();
            }
        } catch (IOException closed) {
            // The warm-up has ended.
        }
    }

    private static void serve(Socket client) {
        byte[] request = new byte[SampleMessages.MAX_BYTES];
        try (client) {
            for (int left = RESPONSES_PER_CONNECTION - 1; left >= 0; left--) {
                SampleMessages.read(client.getInputStream(), request);
                client.getOutputStream().write(left == 0 ? LAST : left % LARGE_EVERY == 0 ? LARGE : SMALL);
            }
        } catch (IOException closed) {
            // The gateway has closed this connection.
        }
    }

    private static byte[] response(String connection, String body) {
        return SampleMessages.message(HEAD + connection + "\r\n", body).getBytes(US_ASCII);
    }
}
