package dev.semel.server.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.StoreServer.Running;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.startupcheck.OneShotStartupCheckStrategy;

/**
 * Runs PostgreSQL's programs from the first source there is: the folder named by {@code -Dsemel.postgres}, a Docker
 * engine, the PATH or Debian's folder, or the system's package, which it installs. PostgreSQL refuses to run as root, so
 * root runs it as nobody.
 */
final class PostgresLauncher {
    private static final String NAMED_FOLDER = System.getProperty("semel.postgres");
    private static final boolean DOCKER = NAMED_FOLDER == null && StoreServer.hasDocker();
    private static final boolean ROOT = System.getProperty("user.name").equals("root");
    private static final int NOBODY = 65534;
    private static final String INSTALL = """
            if command -v brew; then brew install postgresql@17 && exec brew link --force postgresql@17; fi
            [ "$(id -u)" = 0 ] || sudo='sudo -n'
            if command -v apt-get; then
              $sudo apt-get update
              $sudo env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120 install -y postgresql
            elif command -v dnf; then $sudo dnf install -y postgresql-server
            else $sudo apk add postgresql
            fi""";
    private static Path programs;

    private PostgresLauncher() {}

    /** Hands a file or folder to the user that PostgreSQL runs as. */
    static Path own(Path path) throws IOException {
        return ROOT ? Files.setAttribute(path, "unix:uid", NOBODY) : path;
    }

    /** Runs a program to its end. Its output goes to the file {@code log} in the folder. */
    static void run(Path folder, String... command) throws IOException {
        if (DOCKER) {
            try (var container = container(folder, command)) {
                container
                        .withStartupCheckStrategy(new OneShotStartupCheckStrategy())
                        .start();
            }
        } else if (process(folder, command).onExit().join().exitValue() != 0) {
            throw new IOException(command[0] + " failed: " + Files.readString(folder.resolve("log")));
        }
    }

    static Running launch(Path folder, String... command) throws IOException {
        if (DOCKER) {
            var container = container(folder, command);
            container.start();
            return new Running() {
                @Override
                public void signal(String name) {
                    var client = container.getDockerClient();
                    if (name.equals("STOP")) {
                        client.pauseContainerCmd(container.getContainerId()).exec();
                    } else {
                        client.unpauseContainerCmd(container.getContainerId()).exec();
                    }
                }

                @Override
                public void kill() {
                    container.stop();
                }
            };
        }
        var postmaster = process(folder, command);
        return new Running() {
            /** Each connection is a process of its own. One may end meanwhile, so a failure is no error. */
            @Override
            public void signal(String name) {
                Processes.signal(postmaster, name);
                Processes.succeeds(
                        "sh",
                        "-c",
                        "kill -" + name
                                + postmaster
                                        .children()
                                        .map(child -> " " + child.pid())
                                        .reduce("", String::concat));
            }

            @Override
            public void kill() {
                Processes.signal(postmaster, "STOP"); // So that it starts no child after they have been listed.
                postmaster.children().forEach(ProcessHandle::destroyForcibly);
                Processes.kill(postmaster);
            }
        };
    }

    private static Process process(Path folder, String... command) throws IOException {
        var words = new ArrayList<String>();
        if (ROOT) {
            words.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        words.add(programs().resolve(command[0]).toString());
        words.addAll(List.of(command).subList(1, command.length));
        return Processes.start(new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile())));
    }

    private static GenericContainer<?> container(Path folder, String... command) throws IOException {
        var container = StoreServer.container("postgres:17.12", folder, "env", command);
        container.withFileSystemBind("/etc/passwd", "/etc/passwd", BindMode.READ_ONLY); // initdb looks its user up.
        return container;
    }

    private static synchronized Path programs() {
        if (programs == null) {
            if (NAMED_FOLDER == null && installed().isEmpty()) {
                Processes.install(INSTALL);
            }
            programs =
                    NAMED_FOLDER != null ? Path.of(NAMED_FOLDER) : installed().orElse(null);
            assertThat(programs)
                    .withFailMessage("Could not install PostgreSQL 15 or later. Pass -Dsemel.postgres=FOLDER_OF_INITDB")
                    .isNotNull();
        }
        return programs;
    }

    private static Optional<Path> installed() {
        File[] versions = new File("/usr/lib/postgresql").listFiles();
        var debian = Stream.of(versions == null ? new File[0] : versions)
                .sorted(Comparator.reverseOrder())
                .map(version -> version.toPath().resolve("bin"));
        var path = Stream.of(System.getenv("PATH").split(File.pathSeparator)).map(Path::of);
        return Stream.concat(path, debian)
                .filter(folder -> Stream.of("initdb", "postgres", "pg_basebackup")
                        .map(folder::resolve)
                        .allMatch(Files::isExecutable))
                .findFirst();
    }
}
