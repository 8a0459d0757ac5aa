package dev.semel.server.cli;

import dev.semel.server.app.FileWatcher;
import dev.semel.server.app.Gateway;
import dev.semel.server.app.Reloader;
import dev.semel.server.config.Config;
import dev.semel.server.config.ConfigException;
import dev.semel.server.config.load.ConfigSource;
import dev.semel.server.heap.HeapSizer;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "run", description = "Run the gateway. SIGHUP reloads it, and SIGTERM drains it.")
final class RunCommand implements Callable<Integer> {
    @Mixin
    private final ConfigOptions options = new ConfigOptions();

    @Override
    public Integer call() throws ConfigException, IOException, InterruptedException {
        ConfigSource source = options.source();
        FileWatcher watch = new FileWatcher();
        Config config = Reloader.load(source, watch);
        // Before the ports open, so that a signal that follows at once neither kills the process nor is lost.
        CountDownLatch stop = Signals.stopRequest();
        CompletableFuture<Reloader> started = new CompletableFuture<>();
        if (!Signals.on("HUP", () -> started.thenAccept(Reloader::reload))) {
            LoggerFactory.getLogger(RunCommand.class)
                    .info("SIGHUP has no effect: the process was started with it ignored");
        }

        try (Gateway gateway = Gateway.startCold(config, new FileOutputStream(FileDescriptor.out));
                Reloader reloader = new Reloader(gateway, source, watch)) {
            started.complete(reloader);
            gateway.warmUp(() -> stop.getCount() == 0);
            HeapSizer.start();
            stop.await();
            gateway.drain();
        }
        return 0;
    }
}
