package dev.semel.server.config.load;

import static dev.semel.server.config.schema.ValueTypes.BOOLEAN;
import static dev.semel.server.config.schema.ValueTypes.DURATION_OR_ZERO;
import static dev.semel.server.config.schema.ValueTypes.PATH;
import static dev.semel.server.config.schema.ValueTypes.TEXT;
import static dev.semel.server.config.schema.ValueTypes.TIMEOUT;
import static dev.semel.server.config.schema.ValueTypes.anyOf;
import static dev.semel.server.config.schema.ValueTypes.integer;
import static dev.semel.server.config.schema.ValueTypes.listOf;
import static dev.semel.server.config.schema.ValueTypes.mapOf;
import static dev.semel.server.config.schema.ValueTypes.nonEmptyListOf;
import static dev.semel.server.config.schema.ValueTypes.size;
import static dev.semel.server.config.schema.ValueTypes.text;

import dev.semel.core.memory.MemoryBudget;
import dev.semel.server.config.Config;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.config.endpoint.AddressParsers;
import dev.semel.server.config.endpoint.StoreReader;
import dev.semel.server.config.endpoint.TlsReader;
import dev.semel.server.config.endpoint.UpstreamReader;
import dev.semel.server.config.route.RouteDefaults;
import dev.semel.server.config.route.RouteReader;
import dev.semel.server.config.schema.ScalarParsers;
import dev.semel.server.config.schema.Section;
import dev.semel.server.config.schema.SectionSpec;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SettingSpec;
import dev.semel.server.config.schema.ValueType;
import dev.semel.server.config.yaml.ConfigNode;
import dev.semel.server.config.yaml.ConfigProblems;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads the top level. */
public final class ConfigReader {
    public static final SectionSpec ROOT = new SectionSpec();

    private static final ValueType<Config.Bind> BIND = text(AddressParsers::bind);
    private static final SectionSpec LISTENER = new SectionSpec();
    private static final SettingSpec<Config.Bind> ADDRESS = LISTENER.required("address", BIND, "HOST:PORT");
    private static final SettingSpec<Section> TLS = LISTENER.optional("tls", TlsReader.SERVER, "TLS towards clients.");
    private static final SettingSpec<List<Setting>> LISTEN = ROOT.withDefault(
            "listen", nonEmptyListOf(anyOf(BIND, LISTENER)), "127.0.0.1:8080", "Where clients connect.");

    private static final SectionSpec ADMIN = ROOT.section("admin", "Health, metrics, the keys API and the console.");
    private static final SettingSpec<Config.Bind> ADMIN_LISTEN =
            ADMIN.withDefault("listen", BIND, "127.0.0.1:9901", "HOST:PORT");
    private static final SettingSpec<String> TOKEN = ADMIN.optional(
            "token", text(OperatorReader::token), "For the keys API and the console; generated if not set.");
    private static final SettingSpec<Path> TOKEN_FILE =
            ADMIN.optional("tokenFile", PATH, "Where a generated token is kept.");
    private static final SettingSpec<Setting> OPERATORS =
            ADMIN.optional("operators", OperatorReader.OPERATORS, "Named tokens, each with its role.");

    private static final SettingSpec<Section> SIGN_IN = ADMIN.optional(
            "signIn", SignInReader.SIGN_IN, "Operators sign in by a JWT from a proxy or an identity provider.");

    private static final SettingSpec<Section> STORE = ROOT.optional("store", StoreReader.STORE, "Where keys are kept.");
    private static final SettingSpec<List<Config.Network>> TRUSTED_PROXIES = ROOT.optional(
            "trustedProxies",
            listOf(text(AddressParsers::network)),
            "Addresses and ranges whose X-Forwarded-For and Forwarded are believed.");

    private static final SettingSpec<Duration> WARMUP = ROOT.withDefault(
            "warmup", DURATION_OR_ZERO, "4s", "How long a new process warms up before it reports ready.");
    private static final SectionSpec SHUTDOWN = ROOT.section("shutdown", "What happens on SIGTERM.");
    private static final SettingSpec<Duration> SHUTDOWN_DELAY =
            SHUTDOWN.withDefault("delay", DURATION_OR_ZERO, "0s", "Keep accepting for this long.");
    private static final SettingSpec<Duration> SHUTDOWN_TIMEOUT =
            SHUTDOWN.withDefault("timeout", DURATION_OR_ZERO, "25s", "Then give requests in flight this long.");

    private static final SettingSpec<Boolean> ACCESS_LOG =
            ROOT.withDefault("accessLog", BOOLEAN, true, "Log each request.");
    private static final SettingSpec<Long> MAX_HEADERS = ROOT.withDefault(
            "maxHeaders", size("1KiB", "16MiB"), "64KiB", "The largest head of a request or a response.");
    private static final SettingSpec<Integer> MAX_CONNECTIONS =
            ROOT.withDefault("maxConnections", integer(1, 10_000_000), 20_000, "Client connections at once.");
    private static final SettingSpec<Long> MAX_BUFFERED_BYTES = ROOT.optional(
            "maxBufferedBytes",
            size("256KiB", "1024GiB"),
            "Memory for connections, requests and bodies; by default, about 45% of the JVM's largest heap.");
    private static final SettingSpec<Duration> REQUEST_TIMEOUT = ROOT.withDefault(
            "requestTimeout", TIMEOUT, "30s", "For a request's head to arrive, and for a client to stall.");
    private static final SettingSpec<Duration> IDLE_TIMEOUT =
            ROOT.withDefault("idleTimeout", TIMEOUT, "75s", "For a client connection between requests.");

    // A file may leave these two to --upstream, so the schema must not require them.
    private static final SettingSpec<Setting> UPSTREAMS =
            ROOT.optional("upstreams", mapOf(UpstreamReader.UPSTREAM), "Groups of interchangeable backends, by name.");
    private static final SettingSpec<List<Section>> ROUTES =
            ROOT.optional("routes", nonEmptyListOf(RouteReader.ROUTE), "The first match wins.");

    static {
        // ConfigLoader has applied these two by the time that this class reads the tree.
        ROOT.optional("defaults", RouteDefaults.DEFAULTS, "Settings for every route that lacks its own.");
        ROOT.optional(
                "include",
                nonEmptyListOf(TEXT),
                "Further files with upstreams and routes; * matches in a file's name.");
    }

    private static final Set<String> EVERY_INTERFACE = Set.of("0.0.0.0", "::");

    private final Map<String, String> environment;
    private final Path workingFolder;
    private final List<Config.Bind> bound = new ArrayList<>();

    ConfigReader(Map<String, String> environment, Path workingFolder) {
        this.environment = environment;
        this.workingFolder = workingFolder;
    }

    Config read(ConfigNode tree, ConfigProblems problems) {
        Section root = ROOT.open(new Setting("", withoutExtensions(tree), problems));
        Map<String, UpstreamReader.Entry> entries =
                !root.at(UPSTREAMS).isSet() && RouteReader.onlyTakesClaims(root.at(ROUTES))
                        ? Map.of()
                        : upstreams(root.at(UPSTREAMS).required());
        Map<String, Config.Upstream> upstreams = new LinkedHashMap<>();
        entries.forEach((name, entry) -> upstreams.put(name, entry.upstream()));
        StoreConfig store = StoreReader.read(root.at(STORE), environment, workingFolder);
        Section shutdown = root.get(SHUTDOWN);
        return new Config(
                listeners(root.at(LISTEN)),
                admin(root.get(ADMIN), store),
                store,
                root.get(TRUSTED_PROXIES),
                root.get(WARMUP),
                new Config.Shutdown(shutdown.get(SHUTDOWN_DELAY), shutdown.get(SHUTDOWN_TIMEOUT)),
                limits(root),
                root.get(ACCESS_LOG),
                Collections.unmodifiableMap(upstreams),
                RouteReader.read(root.at(ROUTES).required(), entries),
                SettingsSummarizer.summarize(withoutExtensions(tree)));
    }

    /** {@code x-} keys are for YAML anchors, and {@code $schema} is for editors. */
    static ConfigNode withoutExtensions(ConfigNode tree) {
        Map<String, ConfigNode.Field> fields = new LinkedHashMap<>(tree.fields());
        return fields.keySet().removeIf(key -> key.startsWith("x-") || key.equals("$schema"))
                ? new ConfigNode.Fields(tree.origin(), fields)
                : tree;
    }

    private static Map<String, UpstreamReader.Entry> upstreams(Setting setting) {
        Map<String, UpstreamReader.Entry> upstreams = new LinkedHashMap<>();
        setting.entries(ScalarParsers::name)
                .forEach((name, entry) -> upstreams.put(name, UpstreamReader.read(name, entry)));
        if (setting.tree().fields().isEmpty()) {
            setting.error("at least one upstream is needed");
        }
        return upstreams;
    }

    private List<Config.Listener> listeners(Setting setting) {
        return (setting.isSet() ? setting.someItems() : List.of(setting))
                .stream().map(this::listener).toList();
    }

    private Config.Listener listener(Setting setting) {
        if (!setting.isMap()) {
            return new Config.Listener(bind(setting, LISTEN), null);
        }
        Section listener = LISTENER.open(setting);
        return new Config.Listener(
                bind(listener.at(ADDRESS), LISTEN),
                listener.find(TLS).map(TlsReader::server).orElse(null));
    }

    private Config.Bind bind(Setting setting, SettingSpec<?> spec) {
        Config.Bind loopback = AddressParsers.bind(String.valueOf(spec.defaultValue()));
        // The image sets this, because a container's loopback cannot be reached from outside.
        boolean everywhere = Boolean.parseBoolean(environment.get("SEMEL_ALL_INTERFACES"));
        Config.Bind otherwise = everywhere ? new Config.Bind("0.0.0.0", loopback.port()) : loopback;
        Optional<Config.Bind> written = BIND.read(setting);
        Config.Bind bind = written.orElse(otherwise);
        if (bind.port() != 0 && (written.isPresent() || !setting.isSet())) {
            if (bound.stream().anyMatch(other -> clash(bind, other))) {
                setting.error(
                        "port " + bind.port() + " is used twice; each listener, and the admin port, needs its own");
            }
            bound.add(bind);
        }
        return bind;
    }

    private static boolean clash(Config.Bind one, Config.Bind other) {
        return one.port() == other.port()
                && (one.host().equals(other.host())
                        || EVERY_INTERFACE.contains(one.host())
                        || EVERY_INTERFACE.contains(other.host()));
    }

    private Config.Admin admin(Section admin, StoreConfig store) {
        Config.Bind listen = bind(admin.at(ADMIN_LISTEN), ADMIN_LISTEN);
        String token = admin.find(TOKEN).filter(text -> !text.isEmpty()).orElse(null);
        return new Config.Admin(
                listen,
                token,
                admin.find(TOKEN_FILE).orElseGet(() -> defaultTokenFile(store, listen.port())),
                OperatorReader.read(admin.at(OPERATORS), token),
                SignInReader.read(admin.at(SIGN_IN)));
    }

    private Path defaultTokenFile(StoreConfig store, int adminPort) {
        if (store.location() instanceof StoreConfig.Folder folder) {
            return folder.path().resolve("admin-token");
        }
        Path state = Path.of(environment.getOrDefault("XDG_STATE_HOME", ""));
        if (!state.isAbsolute()) {
            String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
            state = workingFolder.resolve(home).resolve(".local/state");
        }
        return state.resolve("semel/admin-token-" + adminPort);
    }

    private static Config.Limits limits(Section root) {
        return new Config.Limits(
                root.get(MAX_HEADERS).intValue(),
                root.get(MAX_CONNECTIONS),
                root.find(MAX_BUFFERED_BYTES)
                        .orElse(MemoryBudget.limitForHeap(Runtime.getRuntime().maxMemory())),
                root.get(REQUEST_TIMEOUT),
                root.get(IDLE_TIMEOUT));
    }
}
