package dev.semel.server.init;

import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.PathPattern;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the operations of an OpenAPI description that change something, and the routes that they need. */
final class OpenApiRoutes {
    private static final List<String> CHANGING_METHODS = List.of("post", "put", "patch", "delete");

    /** {@code name} is the operation's id, and may be empty. */
    record Route(String name, List<String> methods, String path, DeclaredKeys keys) {
        boolean mayOverlap(Route other) {
            return !Collections.disjoint(methods, other.methods)
                    && PathPattern.parse(path).mayOverlap(PathPattern.parse(other.path));
        }

        String shape() {
            return path.replaceAll("\\{[^}]*}", "*");
        }
    }

    private OpenApiRoutes() {}

    /** One for each operation, in the order in which they must be tried. */
    static List<Route> read(Path file) {
        OpenApiNode root = OpenApiNode.read(file);
        if (!root.get("openapi").text().matches("3\\..*") && !isSwagger(root)) {
            throw OpenApiNode.fault(
                    file,
                    "this is no OpenAPI description: it needs a line such as \"openapi: 3.1.0\" or \"swagger: '2.0'\"");
        }
        Map<String, Route> routes = new LinkedHashMap<>();
        root.get("paths").members().forEach((path, item) -> {
            if (path.startsWith("/")) {
                for (Route route : routesOf(path, item.resolved(), root)) {
                    // Such paths as /{id}:pay and /{id}:refund come to the same pattern.
                    routes.merge(
                            route.methods + route.shape(),
                            route,
                            (first, next) -> new Route("", first.methods, first.path, first.keys.merge(next.keys)));
                }
            }
        });
        return routes.values().stream()
                .sorted(Comparator.comparing(route -> wildcards(route.path)))
                .toList();
    }

    /**
     * The routes that make a difference in front of one with no settings. Those with one path and the same keys become one.
     */
    static List<Route> needed(List<Route> operations) {
        List<Route> special = new ArrayList<>();
        List<Route> kept = new ArrayList<>();
        for (int i = operations.size() - 1; i >= 0; i--) {
            Route route = operations.get(i);
            if (!route.keys.areDefault()) {
                special.add(route);
                kept.add(route);
            } else if (special.stream().anyMatch(route::mayOverlap)) {
                kept.add(route);
            }
        }
        Collections.reverse(kept);
        Map<List<Object>, Route> merged = new LinkedHashMap<>();
        for (Route route : kept) {
            merged.merge(
                    List.of(route.shape(), route.keys),
                    route,
                    (first, next) -> new Route(
                            "",
                            Stream.concat(first.methods.stream(), next.methods.stream())
                                    .toList(),
                            first.path,
                            first.keys));
        }
        return List.copyOf(merged.values());
    }

    private static boolean isSwagger(OpenApiNode root) {
        return root.get("swagger").text().matches("2(\\.0)?");
    }

    private static List<String> consumes(OpenApiNode... levels) {
        return Stream.of(levels)
                .map(level -> level.get("consumes").items().stream()
                        .map(OpenApiNode::text)
                        .toList())
                .filter(types -> !types.isEmpty())
                .findFirst()
                .orElse(List.of("application/json"));
    }

    private static List<Route> routesOf(String path, OpenApiNode item, OpenApiNode root) {
        List<Route> routes = new ArrayList<>();
        for (String method : CHANGING_METHODS) {
            OpenApiNode operation = item.get(method).resolved();
            if (operation.identity() != null) {
                DeclaredKeys keys = DeclaredKeys.of(item, operation, consumes(operation, root));
                for (String base : isSwagger(root)
                        ? List.of("/" + root.get("basePath").text())
                        : basePaths(operation, item, root)) {
                    routes.add(new Route(
                            operation.get("operationId").text(),
                            List.of(method.toUpperCase(Locale.ROOT)),
                            pattern(base + path),
                            keys));
                }
            }
        }
        return routes;
    }

    /** The paths of the servers that the innermost level names. */
    private static List<String> basePaths(OpenApiNode... levels) {
        return Stream.of(levels)
                .map(level -> level.get("servers").items())
                .filter(servers -> !servers.isEmpty())
                .findFirst()
                .map(servers ->
                        servers.stream().map(OpenApiRoutes::basePath).distinct().toList())
                .orElse(List.of(""));
    }

    private static String basePath(OpenApiNode server) {
        String url = server.get("url").text();
        for (Map.Entry<String, OpenApiNode> variable :
                server.get("variables").members().entrySet()) {
            url = url.replace(
                    "{" + variable.getKey() + "}",
                    variable.getValue().get("default").text());
        }
        // Some descriptions give a host with no scheme, so only what follows the first single slash is the path.
        return url.replaceFirst("^(?:[^/]*//)?[^/]*", "").replaceFirst("/+$", "");
    }

    /** A route's parameter is a whole segment, so a segment that only contains one becomes {@code *}. */
    private static String pattern(String template) {
        Set<String> parameters = new HashSet<>();
        return CanonicalPath.of(PercentEncoding.octets(template.split("#", 2)[0])).segments().stream()
                .map(segment -> segment.matches("\\{[\\w-]+}") && parameters.add(segment)
                        ? segment
                        : segment.matches("(?s).*[{}*].*") ? "*" : literal(segment))
                .collect(Collectors.joining("/", "/", ""));
    }

    private static String literal(String segment) {
        return segment.matches("[\\w.~@-][\\w.~@:-]*") ? segment : PercentEncoding.encode(segment);
    }

    /** Sorts {@code /orders/batch} before {@code /orders/{id}}, as OpenAPI matches them. */
    private static String wildcards(String pattern) {
        return Stream.of(pattern.split("/", -1))
                .map(segment -> segment.startsWith("{") || segment.equals("*") ? "1" : "0")
                .collect(Collectors.joining())
                .replaceFirst("0+$", "");
    }
}
