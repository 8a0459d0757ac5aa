package dev.semel.server.store.postgres;

import dev.semel.server.config.Config;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.config.endpoint.StoreProvider;
import dev.semel.server.config.endpoint.StoreSettings;
import dev.semel.server.config.endpoint.StoreUrl;
import dev.semel.server.store.StoreDriver;
import dev.semel.server.store.postgres.url.PostgresLocation;
import dev.semel.server.store.postgres.url.UrlParameters;
import dev.semel.server.wire.EventLoops;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/** Registers the PostgreSQL store, and reads its URLs, which are libpq's. */
public final class PostgresProvider implements StoreProvider<PostgresLocation> {
    @Override
    public List<String> schemes() {
        return List.of("postgresql", "postgres");
    }

    /** Applications write JDBC's prefix, or SQLAlchemy's name of a driver. */
    @Override
    public boolean accepts(String scheme) {
        return scheme.matches("(jdbc:)?postgres(ql)?(\\+\\w+)?");
    }

    @Override
    public Class<PostgresLocation> locationType() {
        return PostgresLocation.class;
    }

    @Override
    public StoreDriver open(StoreConfig config, PostgresLocation location, EventLoops loops) {
        return new PostgresDriver(config, location, loops);
    }

    @Override
    public PostgresLocation readLocation(StoreUrl url, StoreSettings settings) {
        if (url.fragment() != null || (url.login() != null && url.login().matches("(?s).*\\?\\w+=.*"))) {
            throw new IllegalArgumentException("in a URL's parameters, # is written %23 and @ is written %40");
        }
        if (url.hosts().isEmpty() || url.hosts().startsWith("%")) {
            throw new IllegalArgumentException("the URL needs a host, because Semel does not use Unix sockets");
        }
        if (url.path().size() > 1) {
            throw new IllegalArgumentException("the URL's path must be just the database's name");
        }
        settings.refuseRedisSettings("this is for Redis, but the store is PostgreSQL");
        Map<String, String> parameters = UrlParameters.read(url.query());
        // Semel always looks for the primary, so the values that allow that need no action.
        choice(parameters, "target_session_attrs", "any", "read-write", "primary");
        choice(parameters, "gssencmode", "disable", "prefer");

        var login = settings.login(
                parameters.getOrDefault("user", url.user()), parameters.getOrDefault("password", url.password()));
        String user = login == null || login.user() == null ? System.getProperty("user.name") : login.user();
        Config.ClientTls tls = tls(parameters, settings);
        return new PostgresLocation(
                url.nodes(5432),
                url.path().isEmpty() ? user : StoreUrl.decode(url.path().get(0)),
                login == null
                        ? new StoreConfig.Login(user, "")
                        : new StoreConfig.Login(user, login.password(), login.passwordFile()),
                sslMode(parameters, tls),
                tls,
                schemas(parameters),
                driverProperties(parameters));
    }

    private static Map<String, String> driverProperties(Map<String, String> parameters) {
        var properties = new HashMap<String, String>();
        properties.put(PGProperty.APPLICATION_NAME.getName(), parameters.getOrDefault("application_name", "semel"));
        String binding = choice(parameters, "channel_binding", "disable", "prefer", "require");
        if (binding != null) {
            properties.put(PGProperty.CHANNEL_BINDING.getName(), binding);
        }
        String options = parameters.get("options");
        if (options != null) {
            properties.put(PGProperty.OPTIONS.getName(), options);
        }
        String seconds = parameters.get("connect_timeout");
        if (seconds != null && !seconds.equals("0")) {
            if (!seconds.matches("[1-9]\\d{0,3}")) {
                throw new IllegalArgumentException("connect_timeout must be a number of seconds, from 0 to 9999");
            }
            properties.put(PGProperty.CONNECT_TIMEOUT.getName(), seconds);
        }
        return Map.copyOf(properties);
    }

    /** Prisma's {@code schema} is one name as it stands, and JDBC's {@code currentSchema} is a path. */
    private static @Nullable String schemas(Map<String, String> parameters) {
        String name = parameters.getOrDefault("schema", "");
        String path =
                name.isEmpty() ? parameters.getOrDefault("search_path", "") : '"' + name.replace("\"", "\"\"") + '"';
        return path.isEmpty() ? null : path;
    }

    /** Whoever names an authority wants the server checked, so that raises the default from {@code prefer}. */
    private static String sslMode(Map<String, String> parameters, Config.ClientTls tls) {
        String mode =
                choice(parameters, "sslmode", "disable", "allow", "prefer", "require", "verify-ca", "verify-full");
        boolean hasAuthority = tls.ca() != null || parameters.containsKey("sslrootcert");
        if (mode == null) {
            return hasAuthority ? "verify-full" : "prefer";
        }
        if (hasAuthority && List.of("disable", "allow", "prefer").contains(mode)) {
            throw new IllegalArgumentException(
                    "sslmode=" + mode + " would not check the server against the given authority; use verify-full");
        }
        if (mode.equals("verify-ca") || (hasAuthority && mode.equals("require"))) {
            // Anyone can get a certificate from a public authority, so only the name in it proves anything.
            return tls.ca() == null ? "verify-full" : "verify-ca";
        }
        return mode;
    }

    private static Config.ClientTls tls(Map<String, String> parameters, StoreSettings settings) {
        Config.ClientTls fromSettings = settings.tls();
        Path ca = "system".equals(parameters.get("sslrootcert")) ? null : file(parameters, "sslrootcert", settings);
        Path certificate = file(parameters, "sslcert", settings);
        Path key = file(parameters, "sslkey", settings);
        if ((certificate == null) != (key == null)) {
            throw new IllegalArgumentException("sslcert and sslkey go together");
        }
        if ((ca != null && fromSettings.ca() != null) || (key != null && fromSettings.identity() != null)) {
            throw new IllegalArgumentException("give each TLS file in one place: in the URL, or under store");
        }
        return new Config.ClientTls(
                ca != null ? ca : fromSettings.ca(),
                certificate != null && key != null ? new Config.Identity(certificate, key) : fromSettings.identity(),
                null);
    }

    private static @Nullable Path file(Map<String, String> parameters, String name, StoreSettings settings) {
        String path = parameters.get(name);
        if (path != null && !Files.isRegularFile(settings.resolve(path))) {
            throw new IllegalArgumentException("there is no file at the path that " + name + " gives");
        }
        return path == null ? null : settings.resolve(path);
    }

    private static @Nullable String choice(Map<String, String> parameters, String name, String... allowed) {
        String value = parameters.get(name);
        if (value != null && !List.of(allowed).contains(value.toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException(name + " must be one of: " + String.join(", ", allowed));
        }
        return value == null ? null : value.toLowerCase(Locale.ROOT);
    }
}
