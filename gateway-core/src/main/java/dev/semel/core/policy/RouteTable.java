package dev.semel.core.policy;

import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the first route that matches. Routes are indexed by host and by path in lower case, so a thousand cost little
 * more than one.
 */
public final class RouteTable<T> {
    private record Entry<T>(int order, RoutePolicy.Match match, T value) {}

    private static final class Node<T> {
        final Map<String, Node<T>> children = new HashMap<>();
        /** For patterns that take any segment here. */
        @Nullable
        Node<T> wildcard;
        /** The routes whose pattern ends here, or goes on with {@code **}. */
        final List<Entry<T>> entries = new ArrayList<>();

        Node<T> childFor(String segment) {
            if (!segment.equals(PathPattern.WILDCARD)) {
                return children.computeIfAbsent(segment.toLowerCase(Locale.ROOT), absent -> new Node<>());
            }
            if (wildcard == null) {
                wildcard = new Node<>();
            }
            return wildcard;
        }
    }

    private final Node<T> anyHost = new Node<>();
    private final Map<String, Node<T>> byHost = new HashMap<>();
    /** For hosts such as {@code *.example.com}, by what follows the star. */
    private final Map<String, Node<T>> byHostSuffix = new HashMap<>();

    private int longestHostSuffix;
    private int size;

    public void add(RoutePolicy.Match match, T value) {
        Node<T> node = rootFor(match.host());
        for (String segment : match.path().segments()) {
            node = node.childFor(segment);
        }
        node.entries.add(new Entry<>(size++, match, value));
    }

    private Node<T> rootFor(@Nullable String host) {
        if (host == null) {
            return anyHost;
        }
        if (!host.startsWith("*.")) {
            return byHost.computeIfAbsent(host, absent -> new Node<>());
        }
        longestHostSuffix = Math.max(longestHostSuffix, host.length() - 1);
        return byHostSuffix.computeIfAbsent(host.substring(1), absent -> new Node<>());
    }

    /** Whether any route takes such a request, in the letter case that it has. */
    public boolean takes(String method, String host, CanonicalPath path) {
        return first(method, host, path, /* ignoresCase= */ false) != null;
    }

    /**
     * The first route that takes the request. Many frameworks ignore letter case in paths, so an earlier route that
     * differs only in letter case may take its place, if {@code prefers} holds of the earlier one and the first. That
     * never happens when the first route's pattern has the very spelling of the request.
     */
    public @Nullable T find(Request request, String method, CanonicalPath path, BiPredicate<T, T> prefers) {
        Entry<T> folded = first(method, request.hostName(), path, /* ignoresCase= */ true);
        if (folded == null || folded.match.path().matches(path)) {
            return folded == null ? null : folded.value;
        }
        Entry<T> exact = first(method, request.hostName(), path, /* ignoresCase= */ false);
        if (exact == null) {
            return null;
        }
        return prefers.test(folded.value, exact.value)
                        && exact.match.path().matches(folded.match.path().respell(path))
                ? folded.value
                : exact.value;
    }

    private @Nullable Entry<T> first(String method, String host, CanonicalPath path, boolean ignoresCase) {
        Entry<T> first = search(anyHost, 0, method, host, path, ignoresCase, null);
        if (!byHost.isEmpty()) {
            first = search(byHost.get(host), 0, method, host, path, ignoresCase, first);
        }
        for (int dot = host.indexOf('.', host.length() - longestHostSuffix);
                dot >= 0;
                dot = host.indexOf('.', dot + 1)) {
            first = search(byHostSuffix.get(host.substring(dot)), 0, method, host, path, ignoresCase, first);
        }
        return first;
    }

    /** The earliest of {@code found} and the matching routes at or below a node. */
    private @Nullable Entry<T> search(
            @Nullable Node<T> node,
            int depth,
            String method,
            String host,
            CanonicalPath path,
            boolean ignoresCase,
            @Nullable Entry<T> found) {
        if (node == null) {
            return found;
        }
        Entry<T> first = found;
        for (Entry<T> entry : node.entries) {
            if (first != null && entry.order > first.order) {
                break;
            }
            if (entry.match.takes(method, host, ignoresCase ? entry.match.path().respell(path) : path)) {
                first = entry;
            }
        }
        if (depth == path.segments().size()) {
            return first;
        }
        if (!node.children.isEmpty()) {
            Node<T> literal = node.children.get(path.segments().get(depth).toLowerCase(Locale.ROOT));
            first = search(literal, depth + 1, method, host, path, ignoresCase, first);
        }
        return search(node.wildcard, depth + 1, method, host, path, ignoresCase, first);
    }
}
