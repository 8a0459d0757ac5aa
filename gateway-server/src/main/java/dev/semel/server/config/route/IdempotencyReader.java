package dev.semel.server.config.route;

import static dev.semel.server.config.schema.ValueTypes.BOOLEAN;
import static dev.semel.server.config.schema.ValueTypes.DURATION;
import static dev.semel.server.config.schema.ValueTypes.DURATION_OR_ZERO;
import static dev.semel.server.config.schema.ValueTypes.LITERAL;
import static dev.semel.server.config.schema.ValueTypes.TEXT;
import static dev.semel.server.config.schema.ValueTypes.anyOf;
import static dev.semel.server.config.schema.ValueTypes.listOf;
import static dev.semel.server.config.schema.ValueTypes.mapOf;
import static dev.semel.server.config.schema.ValueTypes.nonEmptyListOf;
import static dev.semel.server.config.schema.ValueTypes.oneOf;

import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.details.RequestDetails;
import dev.semel.core.http.PathPattern;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.IdempotencyPolicy.Comparison;
import dev.semel.core.policy.IdempotencyPolicy.KeyScope;
import dev.semel.core.policy.IdempotencyPolicy.KeySource;
import dev.semel.core.protocol.registry.Protocols.ProtocolName;
import dev.semel.core.select.Selector;
import dev.semel.server.config.endpoint.UpstreamReader;
import dev.semel.server.config.schema.ScalarParsers;
import dev.semel.server.config.schema.Section;
import dev.semel.server.config.schema.SectionSpec;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SettingSpec;
import dev.semel.server.config.schema.ValueType;
import dev.semel.server.config.yaml.ConfigNode;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a route's {@code idempotency}. */
final class IdempotencyReader {
    private static final SectionSpec KEY_CHOICES = new SectionSpec();
    private static final SettingSpec<Setting> ANY_OF = KEY_CHOICES.required(
            "anyOf",
            anyOf(nonEmptyListOf(SelectorReader.SELECTORS)),
            "Alternatives. The first whose parts are all present counts.");
    private static final ValueType<Setting> KEY_FORMS = anyOf(SelectorReader.SELECTORS, KEY_CHOICES);

    private static final SectionSpec COMPARISON = new SectionSpec();
    private static final SettingSpec<List<String>> IGNORE =
            COMPARISON.optional("ignore", listOf(TEXT), "Parts that may differ between retries.");
    private static final SettingSpec<List<String>> ONLY = COMPARISON.optional(
            "only", SelectorReader.SELECTORS, "The only parts that count, beside host, method and path.");

    static final SectionSpec IDEMPOTENCY = new SectionSpec();
    private static final SettingSpec<String> PRESET = IDEMPOTENCY.optional(
            "preset", oneOf(Presets.NAMES.toArray(String[]::new)), "The settings for a known sender.");
    private static final SettingSpec<String> MODE = IDEMPOTENCY.withDefault(
            "mode", oneOf("enforce", "observe"), "enforce", "With observe, everything is forwarded and only counted.");
    private static final SettingSpec<String> PROTOCOL = IDEMPOTENCY.withDefault(
            "protocol",
            oneOf(Stream.of(ProtocolName.values())
                    .map(name -> name.name().toLowerCase(Locale.ROOT))
                    .toArray(String[]::new)),
            "http",
            "What clients speak. gRPC needs no setting.");
    private static final SettingSpec<Setting> WHEN = IDEMPOTENCY.optional(
            "when", mapOf(nonEmptyListOf(LITERAL)), "Guards only requests whose parts have these values, by selector.");
    static final SettingSpec<Setting> KEY = IDEMPOTENCY.optional(
            "key",
            KEY_FORMS,
            "Where the key is: selectors, alternatives, or fingerprint. By default Idempotency-Key, or else X-Idempotency-Key.");
    private static final SettingSpec<Setting> FORMER_KEY = IDEMPOTENCY.optional(
            "formerKey", KEY_FORMS, "For presets only: the key by which records of format 1 were named.");
    private static final SettingSpec<Boolean> REQUIRED =
            IDEMPOTENCY.withDefault("required", BOOLEAN, false, "Refuses a request that has no key.");
    static final SettingSpec<Duration> TTL = IDEMPOTENCY.optional(
            "ttl", DURATION, "How long a response is kept. By default 24h, or 10s for key: fingerprint.");
    private static final SettingSpec<Duration> HOLD_UNKNOWN = IDEMPOTENCY.optional(
            "holdUnknown",
            DURATION,
            "How long an unknown key is held, and never under ttl. By default 30d, or ttl for key: fingerprint.");
    static final SettingSpec<Duration> RETRY_WINDOW =
            IDEMPOTENCY.optional("retryWindow", DURATION, "How long senders retry. The ttl must cover it.");
    private static final SettingSpec<Duration> WAIT = IDEMPOTENCY.optional(
            "wait",
            DURATION_OR_ZERO,
            "How long a duplicate waits for the first request, or a request for its lock. By default timeout, and 10s for a lock.");
    private static final SettingSpec<Setting> CALLER = IDEMPOTENCY.withDefault(
            "caller",
            CallerReader.CALLER,
            "auto",
            "How callers are told apart: auto, none, selectors, jwt, introspect or lookup.");
    private static final SettingSpec<Setting> FINGERPRINT = IDEMPOTENCY.withDefault(
            "fingerprint", anyOf(BOOLEAN, COMPARISON), true, "What makes two requests under one key the same.");
    static final SettingSpec<List<Section>> RESPONSES = IDEMPOTENCY.optional(
            "responses",
            listOf(ResponseRuleReader.RULE),
            "What a response says about its key. The first rule that matches counts.");
    private static final SettingSpec<Boolean> RETRY_RELEASED =
            IDEMPOTENCY.withDefault("retryReleased", BOOLEAN, true, "Retries a 429 or 5xx that releases the key.");
    private static final SettingSpec<Setting> ON_UNKNOWN = IDEMPOTENCY.withDefault(
            "onUnknown", OnUnknownReader.ON_UNKNOWN, "hold", "What happens to a key whose outcome is unknown.");
    private static final SettingSpec<String> ON_STORE_DOWN = IDEMPOTENCY.withDefault(
            "onStoreDown",
            oneOf("refuse", "pass"),
            "refuse",
            "With pass, keyed requests go unguarded while the store is down.");
    static final SettingSpec<Boolean> ISSUED =
            IDEMPOTENCY.withDefault("issued", BOOLEAN, false, "Keys must come from POST /.semel/tokens.");
    private static final SettingSpec<String> LOCK =
            IDEMPOTENCY.optional("lock", TEXT, "Requests that fill this template alike run one at a time.");
    private static final SettingSpec<Setting> CAPTURE =
            IDEMPOTENCY.optional("capture", mapOf(TEXT), "Parts of a request to keep with its claim, by name.");

    private final SelectorReader reader;
    private final UpstreamReader.Timeouts timeouts;
    private final String scope;

    /** The {@code path} is null when the route's could not be read. */
    IdempotencyReader(@Nullable PathPattern path, UpstreamReader.Timeouts timeouts, String scope) {
        reader = new SelectorReader(path);
        this.timeouts = timeouts;
        this.scope = scope;
    }

    /** Null for a plain proxy. */
    @Nullable
    IdempotencyPolicy read(Setting own) {
        if (own.tree() instanceof ConfigNode.Text) {
            boolean guarded = own.read(ScalarParsers::bool, false);
            return guarded
                    ? read(new Setting(
                            own.name(), new ConfigNode.Unset(own.tree().origin()), own.problems()))
                    : null;
        }

        Section section = IDEMPOTENCY.open(Presets.apply(own));
        IdempotencyPolicy.Builder policy = new IdempotencyPolicy.Builder();
        policy.mode = IdempotencyPolicy.Mode.valueOf(section.get(MODE).toUpperCase(Locale.ROOT));
        policy.protocol = ProtocolName.valueOf(section.get(PROTOCOL).toUpperCase(Locale.ROOT));
        policy.when = conditions(section.at(WHEN));
        policy.key = key(section);
        policy.scope = scope;
        boolean isDoubleClick = policy.key.isDoubleClick();
        policy.required = section.get(REQUIRED) || scope.startsWith(IdempotencyPolicy.CLAIMS_SCOPE);
        policy.ttl = section.find(TTL).orElse(isDoubleClick ? Duration.ofSeconds(10) : policy.ttl);
        policy.holdUnknown = section.find(HOLD_UNKNOWN).orElse(isDoubleClick ? policy.ttl : policy.holdUnknown);
        policy.maxWait = section.find(WAIT).orElse(timeouts.timeout());
        policy.lockWait = section.find(WAIT).orElse(policy.lockWait);
        policy.caller = CallerReader.read(section.at(CALLER), reader);
        policy.fingerprint = comparison(section.at(FINGERPRINT));
        policy.responses = section.at(RESPONSES).items().stream()
                .map(ResponseRuleReader::read)
                .toList();
        policy.retryReleased = section.get(RETRY_RELEASED);
        policy.onUnknown =
                OnUnknownReader.read(section.at(ON_UNKNOWN), reader, policy.caller, timeouts.settleTimeout());
        policy.onStoreDown =
                IdempotencyPolicy.OnStoreDown.valueOf(section.get(ON_STORE_DOWN).toUpperCase(Locale.ROOT));
        policy.issued = section.get(ISSUED);
        policy.lock = section.at(LOCK).read(reader::template).orElse(null);
        policy.capture = capture(section.at(CAPTURE));
        if (section.at(HOLD_UNKNOWN).isSet() && policy.holdUnknown.compareTo(policy.ttl) < 0) {
            section.at(HOLD_UNKNOWN).warn("it is shorter than the ttl, so unknown keys are held for the ttl");
        }
        IdempotencyPolicy built = policy.build();
        GuardChecks.check(built, section, own);
        return built;
    }

    private Map<Selector, Set<String>> conditions(Setting setting) {
        Map<Selector, Set<String>> conditions = new LinkedHashMap<>();
        // An empty list would match nothing, and so switch the guard off.
        setting.entries(reader::selector)
                .forEach((part, values) -> conditions.put(
                        part,
                        Set.copyOf(Setting.readAll(
                                values.required().someItems(),
                                value -> PercentEncoding.octets(ScalarParsers.text(value))))));
        return Collections.unmodifiableMap(conditions);
    }

    private KeySource key(Section section) {
        Setting setting = section.at(KEY);
        Setting former = section.at(FORMER_KEY);
        if (former.isSet() && !Presets.wrote(former)) {
            former.error("only a preset can have this");
        }
        if (!setting.isSet()) {
            return IdempotencyPolicy.DEFAULT_KEY;
        }
        if (setting.is("fingerprint")) {
            return new KeySource.DoubleClick();
        }
        List<List<Selector>> alternatives = alternatives(setting);
        if (section.at(PRESET).isSet()) {
            boolean changed = former.isSet() && Presets.wrote(setting);
            return new KeySource.Selected(
                    alternatives, KeyScope.WEBHOOK, changed ? alternatives(former) : alternatives);
        }
        if (!setting.isMap()) {
            KeyListCheck.check(alternatives.get(0), setting);
        }
        boolean isBusinessKey = alternatives.stream()
                .flatMap(List::stream)
                .anyMatch(part -> part.source() != Selector.Source.HEADER && part.source() != Selector.Source.COOKIE);
        return new KeySource.Selected(alternatives, isBusinessKey ? KeyScope.ENDPOINT : KeyScope.EVERYWHERE);
    }

    private List<List<Selector>> alternatives(Setting key) {
        List<Setting> choices = key.isMap() ? KEY_CHOICES.open(key).at(ANY_OF).someItems() : List.of(key);
        return choices.stream()
                .map(choice -> reader.selectors(choice, "fingerprint"))
                .toList();
    }

    private Comparison comparison(Setting setting) {
        if (setting.tree() instanceof ConfigNode.Text) {
            return setting.read(ScalarParsers::bool, true) ? new Comparison.Ignoring(List.of()) : new Comparison.Off();
        }
        Section fingerprint = COMPARISON.open(setting);
        List<Selector> ignored = reader.selectors(fingerprint.at(IGNORE).items());
        Setting only = fingerprint.at(ONLY);
        if (!only.isSet()) {
            return new Comparison.Ignoring(ignored);
        }
        if (!ignored.isEmpty()) {
            only.error("give either ignore or only, not both");
        }
        return new Comparison.Only(reader.selectors(only));
    }

    private Map<String, Selector> capture(Setting setting) {
        Map<String, Selector> parts = new LinkedHashMap<>();
        setting.entries(IdempotencyReader::captureName)
                .forEach((name, value) -> value.read(reader::selector).ifPresent(part -> parts.put(name, part)));
        if (parts.size() > RequestDetails.MAX_CAPTURES) {
            setting.error("a route can capture at most " + RequestDetails.MAX_CAPTURES + " parts");
        }
        return Collections.unmodifiableMap(parts);
    }

    private static String captureName(String text) {
        if (text.length() > RequestDetails.MAX_CAPTURE_NAME_BYTES) {
            throw new IllegalArgumentException(
                    "a captured part's name has at most " + RequestDetails.MAX_CAPTURE_NAME_BYTES + " characters");
        }
        return ScalarParsers.name(text);
    }
}
