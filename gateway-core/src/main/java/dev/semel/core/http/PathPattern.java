package dev.semel.core.http;

import dev.semel.core.codec.PercentEncoding;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A route's path: literal segments, {@code {name}} or {@code *} for any one segment, and a last {@code **} for the rest. */
public final class PathPattern {
    /** No literal segment can be this. */
    public static final String WILDCARD = "*";

    public static final PathPattern ANY = parse("/**");

    private final String text;
    /** Null where any segment matches. */
    private final List<@Nullable String> literals = new ArrayList<>();

    private final Map<String, Integer> parameters = new HashMap<>();
    private final boolean matchesRest;

    private PathPattern(String text) {
        this.text = text;
        List<String> segments = CanonicalPath.of(PercentEncoding.octets(text)).segments();
        matchesRest = !segments.isEmpty() && segments.get(segments.size() - 1).equals("**");
        for (String segment : segments.subList(0, segments.size() - (matchesRest ? 1 : 0))) {
            if (segment.matches("\\{[\\w-]+}")) {
                if (parameters.put(segment.substring(1, segment.length() - 1), literals.size()) != null) {
                    throw new IllegalArgumentException("the path '" + text + "' names " + segment + " twice");
                }
                literals.add(null);
            } else if (segment.equals(WILDCARD)) {
                literals.add(null);
            } else if (segment.matches("(?s).*[{}*].*")) {
                throw new IllegalArgumentException("in the path '" + text + "', {name} and * must each be a whole"
                        + " segment, and ** must be the last one");
            } else {
                literals.add(segment);
            }
        }
    }

    /** Throws {@link IllegalArgumentException}, with a message for the user, if the text is no pattern. */
    public static PathPattern parse(String text) {
        if (!text.startsWith("/") || text.contains("?")) {
            throw new IllegalArgumentException("the path '" + text + "' must start with / and have no query");
        }
        return new PathPattern(text);
    }

    /** The path with the letter case that this pattern's literal segments have. Other segments stay as they are. */
    public CanonicalPath respell(CanonicalPath path) {
        List<String> segments = path.segments();
        List<String> respelled = null;
        for (int i = 0; i < Math.min(literals.size(), segments.size()); i++) {
            String literal = literals.get(i);
            if (literal != null
                    && !literal.equals(segments.get(i))
                    && AsciiString.contentEqualsIgnoreCase(literal, segments.get(i))) {
                respelled = respelled == null ? new ArrayList<>(segments) : respelled;
                respelled.set(i, literal);
            }
        }
        return respelled == null ? path : new CanonicalPath(respelled);
    }

    public boolean matches(CanonicalPath path) {
        List<String> segments = path.segments();
        if (matchesRest ? segments.size() < literals.size() : segments.size() != literals.size()) {
            return false;
        }
        for (int i = 0; i < literals.size(); i++) {
            String literal = literals.get(i);
            if (literal != null && !literal.equals(segments.get(i))) {
                return false;
            }
        }
        return true;
    }

    /** Whether some path may match both patterns, in any letter case. */
    public boolean mayOverlap(PathPattern other) {
        PathPattern shorter = literals.size() <= other.literals.size() ? this : other;
        if (literals.size() != other.literals.size() && !shorter.matchesRest) {
            return false;
        }
        for (int i = 0; i < shorter.literals.size(); i++) {
            String mine = literals.get(i);
            String theirs = other.literals.get(i);
            if (mine != null && theirs != null && !mine.equalsIgnoreCase(theirs)) {
                return false;
            }
        }
        return true;
    }

    /** The segments before any {@code **}, with {@link #WILDCARD} for each that matches anything. */
    public List<String> segments() {
        return literals.stream()
                .map(literal -> literal == null ? WILDCARD : literal)
                .toList();
    }

    /** Whether it ends in {@code **}. */
    public boolean matchesRest() {
        return matchesRest;
    }

    /** Which segment a parameter stands for, or -1 if the pattern has none of that name. */
    public int indexOf(String parameter) {
        return parameters.getOrDefault(parameter, -1);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PathPattern pattern && text.equals(pattern.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
