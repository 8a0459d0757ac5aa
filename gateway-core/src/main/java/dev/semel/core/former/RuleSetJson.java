package dev.semel.core.former;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Json;
import dev.semel.core.former.RuleSet.Rule;
import dev.semel.core.http.PathPattern;
import dev.semel.core.policy.IdempotencyPolicy.Caller;
import dev.semel.core.policy.IdempotencyPolicy.Comparison;
import dev.semel.core.policy.IdempotencyPolicy.KeyScope;
import dev.semel.core.policy.IdempotencyPolicy.KeySource;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.Verification;
import dev.semel.core.protocol.registry.Protocols.ProtocolName;
import dev.semel.core.select.JsonValue;
import dev.semel.core.select.Selector;
import java.io.IOException;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The stored form of a {@link RuleSet}. Gateways of other releases read it, so a member's meaning must never change. */
final class RuleSetJson {
    private RuleSetJson() {}

    static Bytes write(List<Rule> rules) {
        return Json.object(json -> {
            json.writeArrayFieldStart("rules");
            for (Rule rule : rules) {
                json.writeStartObject();
                if (rule.match().host() != null) {
                    json.writeStringField("host", rule.match().host());
                }
                json.writeStringField("path", rule.match().path().toString());
                writeTexts(json, "methods", new TreeSet<>(rule.match().methods()));
                json.writeStringField("ttl", rule.ttl().toString());
                if (rule.naming() != null) {
                    writeKey(json, rule.naming());
                    writeCaller(json, rule.naming().caller());
                }
                json.writeEndObject();
            }
            json.writeEndArray();
        });
    }

    static List<Rule> read(Bytes definition) {
        List<Rule> rules = elements(JsonValue.of(definition).get("rules"))
                .map(RuleSetJson::readRule)
                .toList();
        if (rules.isEmpty()) {
            throw new IllegalArgumentException("it has no rules");
        }
        return rules;
    }

    private static void writeKey(JsonGenerator json, Naming naming) throws IOException {
        json.writeStringField("scope", naming.scope());
        if (naming.key() instanceof KeySource.Selected selected) {
            json.writeStringField("holds", selected.scope().name());
            writeAlternatives(json, "key", selected.alternatives());
            writeAlternatives(json, "format1Key", selected.format1Alternatives());
        }
        Naming.Derivation derivation = naming.derivation();
        if (derivation != null) {
            json.writeStringField("protocol", derivation.protocol().name());
            writeTexts(
                    json,
                    derivation.comparison() instanceof Comparison.Only ? "compared" : "notCompared",
                    derivation.selectors());
        }
    }

    private static void writeCaller(JsonGenerator json, Caller caller) throws IOException {
        String kind = "selected";
        if (caller instanceof Caller.Auto) {
            kind = "auto";
        } else if (caller instanceof Caller.None) {
            kind = "none";
        } else if (caller instanceof Caller.Verified verified && verified.how() instanceof Verification.Claimed jwt) {
            kind = "jwt";
            writeTexts(json, "issuers", jwt.issuers());
            writeTexts(json, "claims", jwt.claims());
        } else if (caller instanceof Caller.Verified verified) {
            kind = ((Verification.Undisclosed) verified.how()).digest();
        }
        json.writeStringField("caller", kind);
        writeTexts(json, "identity", caller.selectors());
        writeTexts(json, "ignore", caller.ignored());
    }

    private static Rule readRule(JsonValue json) {
        RoutePolicy.Match match = new RoutePolicy.Match(
                json.get("host").string(),
                PathPattern.parse(text(json.get("path"))),
                Set.copyOf(texts(json.get("methods"))));
        Duration ttl;
        try {
            ttl = Duration.parse(text(json.get("ttl")));
        } catch (DateTimeParseException malformed) {
            throw new IllegalArgumentException("a ttl is malformed", malformed);
        }
        return new Rule(match, json.get("caller").isPresent() ? readNaming(json, match.path()) : null, ttl);
    }

    private static Naming readNaming(JsonValue json, PathPattern pattern) {
        String scope = text(json.get("scope"));
        if (json.get("key").isPresent()) {
            KeySource key = new KeySource.Selected(
                    alternatives(json.get("key")),
                    KeyScope.valueOf(text(json.get("holds"))),
                    alternatives(json.get("format1Key")));
            return Naming.of(key, scope, readCaller(json), null, pattern);
        }
        Comparison comparison = json.get("compared").isPresent()
                ? new Comparison.Only(selectors(json.get("compared")))
                : new Comparison.Ignoring(selectors(json.get("notCompared")));
        Naming.Derivation derivation =
                new Naming.Derivation(comparison, ProtocolName.valueOf(text(json.get("protocol"))));
        return Naming.of(new KeySource.DoubleClick(), scope, readCaller(json), derivation, pattern);
    }

    private static Caller readCaller(JsonValue json) {
        List<Selector> named = selectors(json.get("identity"));
        List<Selector> ignored = selectors(json.get("ignore"));
        String kind = text(json.get("caller"));
        return switch (kind) {
            case "auto" -> new Caller.Auto(named, ignored);
            case "none" -> new Caller.None();
            case "selected" -> new Caller.Selected(named);
            case "jwt" ->
                new Caller.Verified(
                        new Verification.Claimed(texts(json.get("issuers")), texts(json.get("claims"))),
                        named,
                        ignored);
            default -> new Caller.Verified(new Verification.Undisclosed(kind), named, ignored);
        };
    }

    private static void writeAlternatives(JsonGenerator json, String name, List<List<Selector>> alternatives)
            throws IOException {
        json.writeArrayFieldStart(name);
        for (List<Selector> parts : alternatives) {
            writeTexts(json, parts);
        }
        json.writeEndArray();
    }

    private static void writeTexts(JsonGenerator json, String name, Collection<?> values) throws IOException {
        json.writeFieldName(name);
        writeTexts(json, values);
    }

    private static void writeTexts(JsonGenerator json, Collection<?> values) throws IOException {
        json.writeArray(values.stream().map(Object::toString).toArray(String[]::new), 0, values.size());
    }

    private static List<List<Selector>> alternatives(JsonValue array) {
        return elements(array).map(RuleSetJson::selectors).toList();
    }

    private static List<Selector> selectors(JsonValue array) {
        return texts(array).stream().map(Selector::parse).toList();
    }

    private static List<String> texts(JsonValue array) {
        return elements(array).map(RuleSetJson::text).toList();
    }

    private static Stream<JsonValue> elements(JsonValue array) {
        return array.elements(Integer.MAX_VALUE).stream();
    }

    private static String text(JsonValue value) {
        String text = value.string();
        if (text == null) {
            throw new IllegalArgumentException("a text is missing");
        }
        return text;
    }
}
