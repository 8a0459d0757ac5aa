package dev.semel.server.config.route;

import static dev.semel.server.config.schema.ValueTypes.BOOLEAN;
import static dev.semel.server.config.schema.ValueTypes.NAME;
import static dev.semel.server.config.schema.ValueTypes.TIMEOUT;
import static dev.semel.server.config.schema.ValueTypes.anyOf;
import static dev.semel.server.config.schema.ValueTypes.nonEmptyListOf;
import static dev.semel.server.config.schema.ValueTypes.size;
import static dev.semel.server.config.schema.ValueTypes.text;
import static java.util.Objects.requireNonNullElse;

import dev.semel.core.http.PathPattern;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.Verification;
import dev.semel.server.config.endpoint.AddressParsers;
import dev.semel.server.config.endpoint.UpstreamReader;
import dev.semel.server.config.endpoint.UpstreamReader.Timeouts;
import dev.semel.server.config.schema.ScalarParsers;
import dev.semel.server.config.schema.Section;
import dev.semel.server.config.schema.SectionSpec;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SettingSpec;
import dev.semel.server.config.schema.SpellingSuggester;
import dev.semel.server.config.schema.ValueType;
import dev.semel.server.config.yaml.ConfigNode;
import dev.semel.server.config.yaml.ConfigProblems;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Reads {@code routes}. */
public final class RouteReader {
    private static final List<String> USUAL_METHODS =
            List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");
    private static final ValueType<Long> BODY_SIZE = size("0B", "1GiB");

    public static final SectionSpec ROUTE = new SectionSpec();
    private static final SettingSpec<String> ROUTE_NAME =
            ROUTE.optional("name", NAME, "For metrics and logs; by default it is made from the match.");

    private static final SectionSpec MATCH = ROUTE.section("match", "Which requests are the route's.");
    private static final SettingSpec<String> HOST =
            MATCH.optional("host", text(RouteReader::host), "A host without a port; it may start with *.");
    private static final SettingSpec<PathPattern> PATH = MATCH.withDefault(
            "path", text(RouteReader::path), "/**", "{name} or * matches one segment, and a last ** the rest.");
    private static final SettingSpec<List<String>> METHODS =
            MATCH.optional("methods", nonEmptyListOf(text(RouteReader::method)), "By default, any.");

    private static final SettingSpec<String> UPSTREAM = ROUTE.optional(
            "upstream", NAME, "A name from upstreams. Required, unless defaults has it or claims is set.");
    private static final SettingSpec<Boolean> CLAIMS = ROUTE.withDefault(
            "claims", BOOLEAN, false, "In place of upstream: consumers claim keys here, and do the work themselves.");
    private static final SettingSpec<String> SCOPE =
            ROUTE.optional("scope", NAME, "Gives the route keys of its own, in place of the upstream's scope.");
    private static final SettingSpec<Duration> ROUTE_TIMEOUT =
            ROUTE.optional("timeout", TIMEOUT, "In place of the upstream's timeout.");
    private static final SettingSpec<Duration> SETTLE_TIMEOUT =
            ROUTE.optional("settleTimeout", TIMEOUT, "In place of the upstream's settleTimeout.");
    private static final SettingSpec<Long> MAX_REQUEST_BODY =
            ROUTE.withDefault("maxRequestBody", BODY_SIZE, "64MiB", "The largest guarded request.");
    private static final SettingSpec<Long> MAX_RESPONSE_BODY =
            ROUTE.withDefault("maxResponseBody", BODY_SIZE, "8MiB", "The largest response that is kept for replay.");
    private static final SettingSpec<Setting> IDEMPOTENCY = ROUTE.withDefault(
            "idempotency",
            anyOf(BOOLEAN, IdempotencyReader.IDEMPOTENCY),
            true,
            "How requests are guarded; false makes the route a plain proxy.");

    private static final SettingSpec<Boolean> ASYNC = ROUTE.withDefault(
            "async", BOOLEAN, false, "A guarded request with Prefer: respond-async gets 202, and a Location to poll.");
    private static final SectionSpec CORS =
            ROUTE.section("cors", "Lets pages on other origins send the key and read Semel's responses.");
    private static final SettingSpec<List<String>> ORIGINS = CORS.required(
            "origins", nonEmptyListOf(text(AddressParsers::origin)), "Such as https://shop.example.com, or * for any.");
    private static final SettingSpec<Boolean> CREDENTIALS =
            CORS.withDefault("credentials", BOOLEAN, false, "Allow cookies; not with *.");

    private static final SettingSpec<Section> ERRORS =
            ROUTE.optional("errors", ErrorTemplateReader.ERRORS, "A template for Semel's own error responses.");

    private final Map<String, UpstreamReader.Entry> upstreams;
    private final Set<String> names = new HashSet<>();

    private RouteReader(Map<String, UpstreamReader.Entry> upstreams) {
        this.upstreams = upstreams;
    }

    public static List<RoutePolicy> read(Setting setting, Map<String, UpstreamReader.Entry> upstreams) {
        RouteReader reader = new RouteReader(upstreams);
        List<Setting> items = setting.someItems();
        List<Section> sections = items.stream().map(ROUTE::open).toList();
        // Explicit names are reserved first, so that no default name takes one.
        sections.forEach(route -> reader.reserve(route.at(ROUTE_NAME)));
        List<RoutePolicy> routes = new ArrayList<>();
        RouteOverlap earlier = new RouteOverlap();
        for (int i = 0; i < items.size(); i++) {
            RoutePolicy route = reader.route(sections.get(i));
            if (earlier.isShadowed(route.match())) {
                items.get(i)
                        .warn("this route is never used, because earlier ones take all of its requests; move it up");
            }
            routes.add(route);
            earlier.add(route.match());
        }
        return List.copyOf(routes);
    }

    /** Whether no route needs an upstream to send its requests to. */
    public static boolean onlyTakesClaims(Setting routes) {
        return routes.isSet() && routes.items().stream().allMatch(route -> takesClaims(route.tree()));
    }

    static boolean takesClaims(ConfigNode route) {
        return new Setting("", route.get("claims"), new ConfigProblems()).read(ScalarParsers::bool, false);
    }

    private void reserve(Setting name) {
        NAME.read(name)
                .filter(text -> !names.add(text))
                .ifPresent(text -> name.error("another route is named '" + text + "'"));
    }

    private RoutePolicy route(Section route) {
        Section section = route.get(MATCH);
        PathPattern path = section.at(PATH).isSet() ? section.find(PATH).orElse(null) : PathPattern.ANY;
        RoutePolicy.Match match = new RoutePolicy.Match(
                section.find(HOST).orElse(null),
                requireNonNullElse(path, PathPattern.ANY),
                Collections.unmodifiableSet(new TreeSet<>(section.get(METHODS))));
        boolean claims = route.get(CLAIMS);
        if (claims && route.at(UPSTREAM).isSet()) {
            route.at(UPSTREAM)
                    .error("a route with claims: true sends nothing on; a probe or a lookup names its own upstream");
        }
        String upstream = claims ? "" : route.at(UPSTREAM).required().read(this::upstream, "");
        UpstreamReader.Entry entry = upstreams.get(upstream);
        Timeouts inherited = entry == null ? Timeouts.DEFAULT : entry.timeouts();
        Timeouts timeouts = inherited.overriddenBy(route.find(ROUTE_TIMEOUT), route.find(SETTLE_TIMEOUT));
        Setting guard = route.at(IDEMPOTENCY);
        String scope = route.find(SCOPE).orElse(entry == null ? "" : entry.scope());
        if (claims) {
            scope = IdempotencyPolicy.CLAIMS_SCOPE
                    + (scope.isEmpty() ? requireNonNullElse(match.host(), "") + match.path() : scope);
        }
        IdempotencyPolicy idempotency = new IdempotencyReader(path, timeouts, scope).read(guard);
        if (idempotency != null) {
            OnUnknownReader.checkUpstream(idempotency.onUnknown(), upstreams.keySet(), guard);
            checkLookup(idempotency.caller(), guard);
            checkGuard(idempotency, match.methods(), timeouts, guard);
        }
        if (claims) {
            RouteKindChecks.checkClaims(idempotency, match, upstreams.keySet(), route.at(CLAIMS));
        }
        boolean async = route.get(ASYNC);
        if (async) {
            RouteKindChecks.checkAsync(idempotency, route.at(ASYNC));
        }
        return new RoutePolicy(
                route.find(ROUTE_NAME).orElseGet(() -> defaultName(match)),
                match,
                upstream,
                timeouts.timeout(),
                timeouts.settleTimeout(),
                route.get(MAX_REQUEST_BODY).intValue(),
                route.get(MAX_RESPONSE_BODY).intValue(),
                idempotency,
                route.find(CORS).map(RouteReader::cors).orElse(null),
                route.find(ERRORS).map(ErrorTemplateReader::read).orElse(null),
                async);
    }

    private void checkLookup(IdempotencyPolicy.Caller caller, Setting guard) {
        if (caller instanceof IdempotencyPolicy.Caller.Verified verified
                && verified.how() instanceof Verification.Lookup lookup
                && lookup.upstream() != null) {
            new Setting(
                            guard.name() + ".caller.lookup.upstream",
                            guard.tree().get("caller").get("lookup").get("upstream"),
                            guard.problems())
                    .read(this::upstream);
        }
    }

    private static void checkGuard(
            IdempotencyPolicy idempotency, Set<String> methods, Timeouts timeouts, Setting guard) {
        List<String> guarded = idempotency.guardedMethods();
        if (guard.isMap() && !methods.isEmpty() && Collections.disjoint(methods, guarded)) {
            guard.warn("it guards only " + String.join(", ", guarded) + ", which the route does not match");
        }
        if (timeouts.settleTimeout().compareTo(timeouts.timeout()) < 0) {
            guard.warn("settleTimeout (" + ScalarParsers.show(timeouts.settleTimeout()) + ") is shorter than timeout ("
                    + ScalarParsers.show(timeouts.timeout()) + "), so a slow response would leave its key unknown");
        }
    }

    private String upstream(String name) {
        if (!upstreams.isEmpty() && !upstreams.containsKey(name)) {
            throw new IllegalArgumentException(
                    name.contains(":")
                            ? "expected the name of an entry in upstreams; the URL goes in that entry's targets"
                            : "there is no upstream '" + name + "'; "
                                    + SpellingSuggester.advice(name, upstreams.keySet()));
        }
        return name;
    }

    private static PathPattern path(String text) {
        // Each of these would be taken literally, and the route would never match.
        if (text.contains("/:") || text.contains("/<")) {
            throw new IllegalArgumentException(
                    "a parameter is written {name}; percent-encode a segment that" + " really starts with : or <");
        }
        if (Pattern.compile("[\\s\\p{Z}\\p{Cf}#]|,/").matcher(text).find()) {
            throw new IllegalArgumentException("a route has one path, with spaces and # percent-encoded");
        }
        return PathPattern.parse(text);
    }

    private static String host(String text) {
        boolean wildcard = text.startsWith("*.");
        String name = wildcard ? text.substring(2) : text;
        if (name.contains("*")) {
            throw new IllegalArgumentException(
                    "* can only start a host, as in *.example.com; leave host out to match any");
        }
        return (wildcard ? "*." : "")
                + AddressParsers.asInUrl(AddressParsers.host(name)).replaceFirst("\\.$", "");
    }

    private static String method(String text) {
        String method = text.toUpperCase(Locale.ROOT);
        if (!method.matches("[A-Z][A-Z_-]*") || method.equals("ANY") || method.equals("ALL")) {
            throw new IllegalArgumentException("'" + text + "' is not a method; write a list, such as [POST, PUT], or"
                    + " leave methods out to match any");
        }
        Optional<String> meant = SpellingSuggester.nearest(method, USUAL_METHODS);
        if (meant.isPresent() && !meant.get().equals(method)) {
            throw new IllegalArgumentException("unknown method '" + text + "'; did you mean '" + meant.get() + "'?");
        }
        return method;
    }

    /** The name comes from the match and not the position, so that adding a route does not rename the others' metrics. */
    private String defaultName(RoutePolicy.Match match) {
        String path = match.path().equals(PathPattern.ANY) ? "" : match.path().toString();
        String described = String.join(" ", match.methods()) + " " + requireNonNullElse(match.host(), "") + path;
        String slug = described
                .toLowerCase(Locale.ROOT)
                .replace("**", "all")
                .replace("*", "any")
                .replaceAll("[^\\w.]+", "-")
                .replaceAll("^-|-$", "");
        String name = described.isBlank() ? "default" : slug.isEmpty() ? "root" : slug;
        String stem = name.substring(0, Math.min(name.length(), 55));
        for (int hash = described.hashCode(); name.length() > 64 || !names.add(name); hash++) {
            name = stem + "-" + Integer.toHexString(hash);
        }
        return name;
    }

    private static RoutePolicy.Cors cors(Section cors) {
        Set<String> origins = new TreeSet<>(cors.get(ORIGINS));
        boolean credentials = cors.get(CREDENTIALS);
        if (credentials && origins.contains("*")) {
            cors.at(CREDENTIALS)
                    .error("it cannot go with the origin \"*\", because any site could then act as a signed-in user");
        }
        return new RoutePolicy.Cors(Collections.unmodifiableSet(origins), credentials);
    }
}
