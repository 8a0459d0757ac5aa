package dev.semel.server.sqlite;

import dev.semel.server.storage.PrivateFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The store's folder, held by this process alone. The system drops the lock when the process ends, however it ends. */
final class StoreFolder implements AutoCloseable {
    /** Closing a second channel to a locked file would release this process's lock on it. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lock;

    private StoreFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    static StoreFolder lock(Path folder) throws IOException {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw new IOException("it is a file, not a folder");
        }
        PrivateFiles.createFolder(folder);
        Path path = folder.toRealPath();
        if (!HELD.add(path)) {
            throw inUse();
        }
        try {
            var channel = PrivateFiles.open(path.resolve("semel.lock"));
            try {
                if (channel.tryLock() == null) {
                    throw inUse();
                }
                var held = new StoreFolder(path, channel);
                PrivateFiles.open(held.database()).close(); // SQLite gives its other files the mode of this one.
                return held;
            } catch (IOException e) {
                channel.close();
                throw e;
            }
        } catch (IOException e) {
            HELD.remove(path);
            throw e;
        }
    }

    Path path() {
        return path;
    }

    Path database() {
        return path.resolve("semel.db");
    }

    @Override
    public void close() throws IOException {
        lock.close();
        HELD.remove(path);
    }

    private static IOException inUse() {
        return new IOException("it is in use by another Semel process; stop that one, or let both share a Redis");
    }
}
