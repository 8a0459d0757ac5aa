package dev.semel.core.select;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.PercentEncoding;
import java.io.IOException;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The parts of a body that a route selects or ignores. They are known in advance, so one pass over the body finds all. */
public final class SelectorPlan {
    private final Map<Selector.Source, Step> roots = new EnumMap<>(Selector.Source.class);
    private final List<Selector> wanted;
    private final Set<Selector> ignored;

    private final JsonHash jsonHash;

    /** How a JSON body's canonical form is hashed. */
    public enum JsonHash {
        /** By {@link JsonDigest}. */
        CRYPTOGRAPHIC,
        /** By {@link JsonChecksum}, which is enough to compare two requests under one key. */
        CHECKSUM
    }

    public SelectorPlan(Collection<Selector> wanted, Collection<Selector> ignored) {
        this(wanted, ignored, JsonHash.CRYPTOGRAPHIC);
    }

    public SelectorPlan(Collection<Selector> wanted, Collection<Selector> ignored, JsonHash jsonHash) {
        this.jsonHash = jsonHash;
        this.wanted = List.copyOf(wanted);
        this.ignored = Set.copyOf(ignored);
        for (Selector.Source source : Selector.Source.values()) {
            roots.put(source, new Step());
        }
        wanted.forEach(selector -> mark(selector, step -> step.wanted = selector));
        ignored.forEach(selector -> mark(selector, step -> step.ignored = true));
    }

    /** The top of a document in this format. */
    Step root(Selector.Source source) {
        return requireNonNull(roots.get(source));
    }

    List<Selector> wanted() {
        return wanted;
    }

    Optional<Bytes> hashJson(JsonTokens tokens, JsonToken first) throws IOException {
        return Optional.ofNullable(
                jsonHash == JsonHash.CHECKSUM
                        ? JsonChecksum.ofDocument(tokens, first, root(Selector.Source.JSON))
                        : JsonDigest.ofDocument(tokens, first, root(Selector.Source.JSON)));
    }

    boolean ignoresAny(Selector.Source source) {
        return !ignored.isEmpty() && ignored.stream().anyMatch(selector -> selector.source() == source);
    }

    /** The ignored names of one source, as octet strings. */
    Set<String> ignoredNames(Selector.Source source) {
        return ignored.stream()
                .filter(selector -> selector.source() == source)
                .map(selector -> PercentEncoding.octets(selector.name()))
                .collect(Collectors.toSet());
    }

    private void mark(Selector selector, Consumer<Step> marker) {
        if (selector.source().isBody()) {
            Step step = root(selector.source());
            for (String name : selector.source().format().steps(selector.name())) {
                step = step.children.computeIfAbsent(name, absent -> new Step());
            }
            marker.accept(step);
        }
    }

    /** A place in a document. */
    static final class Step {
        /** Every place that the plan does not mention. */
        static final Step ELSEWHERE = new Step();

        private final Map<String, Step> children = new HashMap<>();

        @Nullable
        Selector wanted;

        boolean ignored;

        Step child(String name) {
            return children.getOrDefault(name, ELSEWHERE);
        }

        boolean hasChildren() {
            return !children.isEmpty();
        }

        Step element(int index) {
            return children.isEmpty() ? ELSEWHERE : child(Integer.toString(index));
        }
    }
}
