package dev.semel.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.semel.server.cli.admin.KeysCommand;
import dev.semel.server.cli.admin.ObserveCommand;
import dev.semel.server.cli.admin.ReportCommand;
import dev.semel.server.config.ConfigException;
import dev.semel.server.telemetry.JsonLogging;
import dev.semel.server.verify.VerifyCommand;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.util.Properties;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code semel} command. It exits with 0 on success, 1 when it fails, and 2 when it was called wrongly. */
@Command(
        name = "semel",
        description = "A reverse proxy that makes retries safe for unmodified backends.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        sortOptions = false)
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        int status = execute(args);
        JsonLogging.lines().close();
        System.exit(status);
    }

    static int execute(String... args) {
        Properties properties = System.getProperties();
        // Netty's default samples buffers with stack traces. The tests watch every buffer instead.
        properties.putIfAbsent("io.netty.leakDetection.level", "disabled");
        // Flight Recorder's events slow the start, even when nothing records them.
        properties.putIfAbsent("io.netty.jfr.enabled", "false");
        properties.putIfAbsent("io.lettuce.core.jfr", "false");
        // Exported keys must not turn into question marks under a locale that lacks their characters.
        return commandLine().setOut(new PrintWriter(System.out, true, UTF_8)).execute(args);
    }

    static CommandLine commandLine() {
        CommandLine semel = with(
                InitCommand.class,
                RunCommand.class,
                ValidateCommand.class,
                DemoCommand.class,
                OnceCommand.class,
                KeysCommand.class,
                ObserveCommand.class,
                ReportCommand.class,
                StoreCommand.class,
                DoctorCommand.class,
                VerifyCommand.class,
                ShellCompletionCommand.class,
                CommandLine.HelpCommand.class);
        OnceCommand.takeOptionsFirst(requireNonNull(semel.getSubcommands().get("once")));
        return semel;
    }

    private static CommandLine with(Class<?>... commands) {
        CommandLine semel = new CommandLine(new Main());
        for (Class<?> command : commands) {
            semel.addSubcommand(command);
        }
        return semel
                // An idempotency key may start with @.
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Main::misused)
                .setExecutionExceptionHandler(Main::failed);
    }

    private static int misused(ParameterException error, String[] args) {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        if (args.length == 0 || (args.length == 1 && args[0].matches("keys|store"))) {
            command.usage(err);
        } else {
            // picocli quotes the arguments that it could not place, and a store URL may hold a password.
            err.println(String.valueOf(error.getMessage()).replaceAll("://.*@", "://...@"));
            UnmatchedArgumentException.printSuggestions(error, err);
            err.println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return ExitCode.USAGE;
    }

    /** What the user can put right is told in plain lines. Anything else is a bug, and keeps its stack trace. */
    private static int failed(Exception error, CommandLine command, ParseResult parsed) throws Exception {
        Exception cause =
                error instanceof UncheckedIOException unchecked ? requireNonNull(unchecked.getCause()) : error;
        if (cause instanceof ConfigException invalid) {
            invalid.problems().forEach(command.getErr()::println);
        } else if (cause instanceof IOException) {
            // For these, the message is just a path, or nothing; the class says what went wrong.
            boolean bare = cause.getMessage() == null
                    || (cause instanceof FileSystemException file && file.getReason() == null);
            command.getErr().println("semel: " + (bare ? cause : cause.getMessage()));
        } else {
            throw error;
        }
        return ExitCode.SOFTWARE;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "semel " + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(not packaged)")
            };
        }
    }
}
