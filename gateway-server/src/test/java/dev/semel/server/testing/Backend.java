package dev.semel.server.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** A scripted backend on a real socket. It knows nothing of keys: every request that reaches it is one more order. */
public final class Backend implements AutoCloseable {
    /** What the backend does with a request. */
    public interface Script {
        void run(Call call) throws Exception;
    }

    /** A request that has reached the backend; {@code number} counts from 1. */
    public record Call(int number, Message request, Wire wire) {
        public void reply() throws IOException {
            reply(201, "{\"order\":" + number + "}", "Content-Type: application/json");
        }

        public void reply(int status, String body, String... headers) throws IOException {
            reply(status, body.getBytes(UTF_8), headers);
        }

        public void reply(int status, byte[] body, String... headers) throws IOException {
            wire.sendMessage("HTTP/1.1 " + status + " X", body, headers);
        }
    }

    private final ServerSocket server;
    private final ExecutorService threads = Executors.newCachedThreadPool(new DefaultThreadFactory("backend", true));
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final List<Call> calls = new ArrayList<>();
    private volatile Script script = Call::reply;
    private volatile boolean readsBodies = true;

    public Backend() throws IOException {
        this(new ServerSocket(0, 1024, InetAddress.getLoopbackAddress()));
    }

    /** On a bound socket, which may speak TLS. */
    public Backend(ServerSocket server) {
        this.server = server;
        threads.submit(this::accept);
    }

    public int port() {
        return server.getLocalPort();
    }

    public String url() {
        return "http://127.0.0.1:" + port();
    }

    /** The script runs once the whole request has come. */
    public void onRequest(Script next) {
        readsBodies = true;
        script = next;
    }

    /** The script runs as soon as the head has come, and reads the body itself if it wants it. */
    public void onHead(Script next) {
        readsBodies = false;
        script = next;
    }

    public synchronized List<Call> calls() {
        return List.copyOf(calls);
    }

    public synchronized int runs() {
        return calls.size();
    }

    /** The call with this number, once it has come. */
    public synchronized Call await(int number) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (calls.size() < number) {
            assertThat(deadline - System.nanoTime())
                    .as("time left for call %d to come", number)
                    .isPositive();
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return calls.get(number - 1);
    }

    public int openConnections() {
        return sockets.size();
    }

    public void stopAccepting() throws IOException {
        server.close();
    }

    @Override
    public void close() throws IOException {
        stopAccepting();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.shutdownNow();
    }

    private Void accept() throws IOException {
        while (true) {
            Socket socket = server.accept();
            sockets.add(socket);
            threads.submit(() -> serve(socket));
        }
    }

    private Void serve(Socket socket) throws Exception {
        try (Wire wire = new Wire(socket)) {
            // A connection that timed out here would look like one that the gateway closed.
            socket.setSoTimeout(0);
            for (Message head = wire.readHead(); head != null; head = wire.readHead()) {
                script.run(record(readsBodies ? wire.readBody(head) : head, wire));
            }
            return null;
        } finally {
            sockets.remove(socket);
        }
    }

    private synchronized Call record(Message request, Wire wire) {
        calls.add(new Call(calls.size() + 1, request, wire));
        notifyAll();
        return calls.get(calls.size() - 1);
    }
}
