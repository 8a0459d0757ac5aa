package dev.semel.server.config.route;

import static java.util.Objects.requireNonNullElse;

import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.PathPattern;
import dev.semel.core.policy.RoutePolicy.Match;
import dev.semel.core.policy.RouteTable;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds the routes whose every request is taken by earlier ones, by matching sample requests.
 *
 * <p>Wherever a match allows any method, host or segment, a sample has a value that no route can name. Only a route that
 * allows anything there matches it, and such a route matches every other value too. So a few samples cover all requests.
 */
final class RouteOverlap {
    private static final String UNNAMED = PathPattern.WILDCARD;

    private final RouteTable<Match> earlier = new RouteTable<>();
    /** The most segments that an earlier route names. */
    private int depth;

    void add(Match match) {
        earlier.add(match, match);
        depth = Math.max(depth, match.path().segments().size());
    }

    boolean isShadowed(Match match) {
        Collection<String> methods = match.methods().isEmpty() ? List.of(UNNAMED) : match.methods();
        String host = requireNonNullElse(match.host(), UNNAMED);
        List<String> named = match.path().segments();
        // One sample for each length that the earlier routes can tell apart.
        int longest = match.path().matchesRest() ? Math.max(named.size(), depth) + 1 : named.size();
        return IntStream.rangeClosed(named.size(), longest)
                .mapToObj(length -> samplePath(named, length))
                .allMatch(path -> methods.stream().allMatch(method -> earlier.takes(method, host, path)));
    }

    private static CanonicalPath samplePath(List<String> named, int length) {
        return new CanonicalPath(IntStream.range(0, length)
                .mapToObj(i -> i < named.size() ? named.get(i) : UNNAMED)
                .toList());
    }
}
