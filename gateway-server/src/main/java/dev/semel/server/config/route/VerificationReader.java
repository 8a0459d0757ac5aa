package dev.semel.server.config.route;

import static dev.semel.server.config.schema.ValueTypes.DURATION_OR_ZERO;
import static dev.semel.server.config.schema.ValueTypes.EXISTING_FILE;
import static dev.semel.server.config.schema.ValueTypes.NAME;
import static dev.semel.server.config.schema.ValueTypes.TEXT;
import static dev.semel.server.config.schema.ValueTypes.nonEmptyListOf;
import static dev.semel.server.config.schema.ValueTypes.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.semel.core.policy.Verification;
import dev.semel.core.select.Selector;
import dev.semel.server.config.endpoint.AddressParsers;
import dev.semel.server.config.schema.Section;
import dev.semel.server.config.schema.SectionSpec;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SettingSpec;
import dev.semel.server.config.schema.ValueType;
import dev.semel.server.jwt.keys.Signatures;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads {@code caller.jwt}, {@code caller.introspect} and {@code caller.lookup}. */
public final class VerificationReader {
    private static final int MIN_SECRET_CHARS = 32;
    private static final ValueType<List<String>> TEXTS = nonEmptyListOf(TEXT);
    private static final String CA_MEANING = "A PEM file of the authorities to trust, in place of the JVM's.";
    private static final String CLAIM_MEANING = "The claim that names the caller, or several that do so together.";
    private static final String CACHE_MEANING = "How long an answer is believed.";

    public static final SectionSpec JWT = new SectionSpec();
    private static final SettingSpec<String> JWKS = JWT.optional("jwks", TEXT, "A URL or file with the signing keys.");
    private static final SettingSpec<Path> JWKS_CA = JWT.optional("ca", EXISTING_FILE, CA_MEANING);
    private static final SettingSpec<String> SECRET =
            JWT.optional("secret", TEXT, "In place of jwks: the secret of HS256, HS384 or HS512.");
    private static final SettingSpec<List<String>> ISSUER =
            JWT.optional("issuer", TEXTS, "The values that iss may have, or any. Required with jwks.");
    private static final SettingSpec<List<String>> AUDIENCE =
            JWT.optional("audience", TEXTS, "The values of which audienceClaim needs one, or any. Required with jwks.");
    private static final SettingSpec<String> AUDIENCE_CLAIM =
            JWT.withDefault("audienceClaim", TEXT, "aud", "For tokens without aud, such as client_id for Cognito.");
    private static final SettingSpec<List<String>> CLAIM = JWT.withDefault("claim", TEXTS, "sub", CLAIM_MEANING);

    static final SectionSpec INTROSPECT = new SectionSpec();
    private static final SettingSpec<String> URL = INTROSPECT.required("url", TEXT, "The introspection endpoint.");
    private static final SettingSpec<Path> URL_CA = INTROSPECT.optional("ca", EXISTING_FILE, CA_MEANING);
    private static final SettingSpec<String> CLIENT_ID = INTROSPECT.required("clientId", TEXT, "Semel's own login.");
    private static final SettingSpec<String> CLIENT_SECRET =
            INTROSPECT.required("clientSecret", TEXT, "That login's secret.");
    private static final SettingSpec<List<String>> TOKEN_AUDIENCE =
            INTROSPECT.withDefault("audience", TEXTS, "any", "The values of which aud needs one, or any.");
    private static final SettingSpec<List<String>> TOKEN_CLAIM =
            INTROSPECT.withDefault("claim", TEXTS, "sub", CLAIM_MEANING);
    private static final SettingSpec<Duration> TOKEN_CACHE =
            INTROSPECT.withDefault("cache", DURATION_OR_ZERO, "30s", CACHE_MEANING);

    static final SectionSpec LOOKUP = new SectionSpec();
    private static final SettingSpec<String> PATH =
            LOOKUP.required("path", text(VerificationReader::path), "Where a GET says who is signed in.");
    private static final SettingSpec<String> UPSTREAM =
            LOOKUP.optional("upstream", NAME, "Whom to ask; by default, the route's.");
    private static final SettingSpec<List<String>> ID =
            LOOKUP.required("id", SelectorReader.SELECTORS, "The parts of the response that name the caller.");
    private static final SettingSpec<Duration> CACHE =
            LOOKUP.withDefault("cache", DURATION_OR_ZERO, "30s", CACHE_MEANING);

    private static final Set<Selector.Source> IN_RESPONSES =
            Set.of(Selector.Source.JSON, Selector.Source.XML, Selector.Source.HEADER);

    private VerificationReader() {}

    public static Verification.Jwt jwt(Setting setting) {
        Section jwt = JWT.open(setting);
        Setting jwks = jwt.at(JWKS);
        boolean hasSecret = jwt.at(SECRET).isSet();
        if (hasSecret && jwks.isSet()) {
            jwt.at(SECRET).error("give either jwks or secret, not both");
        } else if (!hasSecret && !jwks.isSet()) {
            jwks.error("this setting is required, or secret for HS256");
        }
        String secret = jwt.find(SECRET).orElse(null);
        if (secret != null && secret.length() < MIN_SECRET_CHARS) {
            jwt.at(SECRET).warn("it has under " + MIN_SECRET_CHARS + " characters, so it may be guessed from a token");
        }
        if (!hasSecret) {
            // Published keys often sign for many issuers and audiences, so leaving these out must be a decision.
            Stream.of(jwt.at(ISSUER), jwt.at(AUDIENCE))
                    .filter(allowed -> !allowed.isSet())
                    .forEach(missing ->
                            missing.error("this setting is required; write any for tokens that lack the claim"));
        }
        return new Verification.Jwt(
                jwks.read(text -> keys(text, jwks)).orElse(null),
                jwt.find(JWKS_CA).orElse(null),
                secret,
                allowed(jwt, ISSUER),
                allowed(jwt, AUDIENCE),
                jwt.get(AUDIENCE_CLAIM),
                jwt.find(CLAIM).orElse(List.of("sub")));
    }

    static Verification.Introspect introspect(Setting setting) {
        Section section = INTROSPECT.open(setting);
        return new Verification.Introspect(
                section.at(URL).read(VerificationReader::url, URI.create("")),
                section.find(URL_CA).orElse(null),
                section.find(CLIENT_ID).orElse(""),
                section.find(CLIENT_SECRET).orElse(""),
                allowed(section, TOKEN_AUDIENCE),
                section.find(TOKEN_CLAIM).orElse(List.of("sub")),
                section.get(TOKEN_CACHE));
    }

    static Verification.Lookup lookup(Setting setting, SelectorReader reader) {
        Section section = LOOKUP.open(setting);
        List<Selector> ids = reader.selectors(section.at(ID));
        if (!ids.stream().allMatch(id -> IN_RESPONSES.contains(id.source()))) {
            section.at(ID).error("a response has only json:, xml: and header: parts");
        }
        return new Verification.Lookup(
                section.find(PATH).orElse("/"), section.find(UPSTREAM).orElse(null), ids, section.get(CACHE));
    }

    /** Empty for any. */
    private static List<String> allowed(Section section, SettingSpec<List<String>> spec) {
        List<String> values = section.find(spec).orElse(List.of());
        if (values.stream().noneMatch("any"::equalsIgnoreCase)) {
            return values;
        }
        if (values.size() > 1) {
            section.at(spec).error("any cannot go with other values");
        }
        return List.of();
    }

    private static String path(String text) {
        if (!text.matches("/[!-~&&[^#{}]]*")) {
            throw new IllegalArgumentException(
                    "expected a path such as /api/user, with no host or selector, and with spaces percent-encoded");
        }
        return text;
    }

    private static URI keys(String text, Setting setting) {
        if (text.contains(":")) {
            return text.startsWith("file:/") ? parse(text) : url(text);
        }
        Optional<Path> file = setting.existingFile();
        try {
            String problem = file.isEmpty()
                    ? null
                    : Signatures.problemWithKeys(new String(Files.readAllBytes(file.get()), UTF_8));
            if (problem != null) {
                throw new IllegalArgumentException(problem);
            }
        } catch (IOException unreadable) {
            throw new IllegalArgumentException("it cannot be read: " + unreadable.getMessage(), unreadable);
        }
        return file.map(Path::toUri).orElse(URI.create(""));
    }

    private static URI url(String text) {
        URI url = parse(text.replaceFirst("(?i)^https:", "https:").replaceFirst("(?i)^http:", "http:"));
        AddressParsers.target(url.getScheme() + "://" + requireNonNullElse(url.getRawAuthority(), ""));
        return url;
    }

    private static URI parse(String text) {
        try {
            return new URI(text);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("this is not a URL: " + e.getReason(), e);
        }
    }
}
