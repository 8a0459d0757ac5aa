package dev.semel.core.former;

import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.http.CanonicalPath;
import dev.semel.core.http.PathPattern;
import dev.semel.core.http.Request;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.RouteTable;
import dev.semel.core.policy.Verification;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one configuration names the records of its requests.
 *
 * <p>Most routes name theirs in one way, and those are summed up in a last rule that takes every request. So adding or
 * removing such a route gives the same set. A request that had no guard falls under that rule too, which costs a look-up
 * that finds nothing.
 */
public final class RuleSet {
    static final RoutePolicy.Match EVERY_REQUEST = new RoutePolicy.Match(null, PathPattern.ANY, Set.of());

    /**
     * What became of one route's requests.
     *
     * @param naming null if they were not guarded
     */
    public record Rule(RoutePolicy.Match match, @Nullable Naming naming, Duration ttl) {}

    private final List<Rule> rules;
    private final Bytes definition;
    private final Bytes id;
    private final RouteTable<Rule> table = new RouteTable<>();

    private RuleSet(List<Rule> rules, Bytes definition) {
        this.rules = rules;
        this.definition = definition;
        id = new Bytes(Hasher.sha256Of(definition), 0, Integer.BYTES);
        rules.forEach(rule -> table.add(rule.match, rule));
    }

    public static RuleSet of(List<RoutePolicy> routes) {
        List<Rule> all = routes.stream().map(RuleSet::ruleOf).toList();
        Rule usual = usualRule(all);
        Deque<Rule> kept = new ArrayDeque<>();
        List<Rule> unusual = new ArrayList<>();
        for (int i = all.size() - 1; i >= 0; i--) {
            Rule rule = all.get(i);
            if (rule.naming != null && !rule.naming.equals(usual.naming)) {
                unusual.add(rule);
                kept.addFirst(rule);
            } else if (unusual.stream().anyMatch(later -> mayOverlap(rule.match, later.match))) {
                kept.addFirst(new Rule(rule.match, usual.naming, usual.ttl));
            }
        }
        kept.addLast(usual);
        List<Rule> rules = List.copyOf(kept);
        return new RuleSet(rules, RuleSetJson.write(rules));
    }

    /** It throws an {@link IllegalArgumentException} if the bytes are no {@link #definition}. */
    public static RuleSet parse(Bytes definition) {
        return new RuleSet(RuleSetJson.read(definition), definition);
    }

    /** A short hash of the definition. Each record has that of the rules which named it. */
    public Bytes id() {
        return id;
    }

    public Bytes definition() {
        return definition;
    }

    public Duration longestTtl() {
        return rules.stream().map(Rule::ttl).max(Comparator.naturalOrder()).orElseThrow();
    }

    /** The rules that may have taken the request. There are two if that depended on whether letter case counted. */
    public List<Rule> rulesFor(Request request, CanonicalPath path) {
        String method = request.method().name();
        Rule exact = table.find(request, method, path, (otherCase, matched) -> false);
        Rule folded = table.find(request, method, path, (otherCase, matched) -> true);
        return exact == null || folded == null
                ? List.of()
                : exact.equals(folded) ? List.of(exact) : List.of(exact, folded);
    }

    /**
     * A rule of this set whose keys the next one could not find: they are made from a caller that only these rules can
     * work out.
     *
     * @param isLive whether a rule's keys may still be in the store
     */
    public Optional<Rule> ruleLostTo(List<RoutePolicy> next, Predicate<Rule> isLive) {
        return rules.stream()
                .filter(rule -> rule.naming != null
                        && rule.naming.key().isDoubleClick()
                        && rule.naming.verification() instanceof Verification.Undisclosed how
                        && isLive.test(rule)
                        && successors(rule, next).anyMatch(naming -> !how.equals(naming.verification())))
                .findFirst();
    }

    private static Stream<Naming> successors(Rule rule, List<RoutePolicy> routes) {
        Optional<RoutePolicy> same = routes.stream()
                .filter(route -> route.match().equals(rule.match))
                .findFirst();
        return same.map(Stream::of)
                .orElseGet(() -> routes.stream().filter(route -> mayOverlap(route.match(), rule.match)))
                .flatMap(route -> Stream.ofNullable(ruleOf(route).naming));
    }

    private static Rule ruleOf(RoutePolicy route) {
        IdempotencyPolicy policy = route.idempotency();
        return policy == null || policy.observe()
                ? new Rule(route.match(), null, Duration.ZERO)
                : new Rule(route.match(), Naming.of(policy, route.match().path()), policy.ttl());
    }

    private static Rule usualRule(List<Rule> all) {
        Map<Naming, List<Rule>> byNaming = new LinkedHashMap<>();
        for (Rule rule : all) {
            if (rule.naming != null && rule.naming.ignoresPath() && !rule.naming.isForConsumers()) {
                byNaming.computeIfAbsent(rule.naming, absent -> new ArrayList<>())
                        .add(rule);
            }
        }
        return byNaming.values().stream()
                .max(Comparator.comparingInt(List::size))
                .flatMap(most -> most.stream().max(Comparator.comparing(Rule::ttl)))
                .map(longest -> new Rule(EVERY_REQUEST, longest.naming, longest.ttl))
                .orElse(new Rule(EVERY_REQUEST, null, Duration.ZERO));
    }

    private static boolean mayOverlap(RoutePolicy.Match one, RoutePolicy.Match other) {
        return (one.methods().isEmpty()
                        || other.methods().isEmpty()
                        || !Collections.disjoint(one.methods(), other.methods()))
                && (one.host() == null
                        || other.host() == null
                        || one.takesHost(other.host())
                        || other.takesHost(one.host()))
                && one.path().mayOverlap(other.path());
    }
}
