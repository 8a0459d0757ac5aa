package dev.semel.server.config.load;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.semel.server.config.Config;
import dev.semel.server.config.ConfigException;
import dev.semel.server.config.ConfigFixture;
import dev.semel.server.config.Configs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** Checks the editors' schema, the examples and the manual against the readers. */
class SchemaTest extends ConfigFixture {
    private static final ObjectMapper JSON = new ObjectMapper();
    /** Has every map that cannot be empty and holds a default, so that each default can be tried alone. */
    private static final String BASE = """
            upstreams: { app: { targets: [http://a], healthCheck: { path: /up } } }
            routes:
              - upstream: app
                cors: { origins: [https://a] }
                idempotency:
                  caller: { jwt: { jwks: https://a, issuer: i, audience: a } }
                  onUnknown: { probe: { path: /a } }
            """;

    private JsonNode schema;
    private final Map<String, Set<String>> keysByPointer = new HashMap<>();
    private final Map<String, JsonNode> settingsByPointer = new HashMap<>();

    @BeforeEach
    void readSchema() throws IOException {
        schema = JSON.readTree(GeneratedSchema.text());
        walk(schema, "");
    }

    private void walk(JsonNode node, String pointer) {
        if (node.has("$ref")) {
            walk(schema.at(node.get("$ref").asText().substring(1)), pointer);
        }
        node.path("anyOf").forEach(choice -> walk(choice, pointer));
        node.path("allOf").forEach(part -> walk(part, pointer));
        if (node.has("items")) {
            walk(node.get("items"), pointer + "/0");
        }
        if (node.path("additionalProperties").isObject()) {
            walk(node.get("additionalProperties"), pointer + "/app");
        }
        for (Map.Entry<String, JsonNode> setting : node.path("properties").properties()) {
            keysByPointer.computeIfAbsent(pointer, unused -> new HashSet<>()).add(setting.getKey());
            settingsByPointer.put(pointer + "/" + setting.getKey(), setting.getValue());
            walk(setting.getValue(), pointer + "/" + setting.getKey());
        }
    }

    private static ObjectNode yaml(String text) {
        return JSON.valueToTree(
                new Load(LoadSettings.builder().setSchema(new CoreSchema()).build()).loadFromString(text));
    }

    private static ObjectNode mapAt(ObjectNode document, JsonPointer pointer) {
        return document.withObject(pointer, JsonNode.OverwriteMode.ALL, true);
    }

    private Schema validator() {
        return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(schema);
    }

    @Test
    void theCommittedFileIsCurrent() throws IOException {
        Path file = Configs.EXAMPLES.resolve("semel.schema.json");
        if (Boolean.getBoolean("semel.updateSchema")) {
            Files.writeString(file, GeneratedSchema.text());
        }
        assertThat(JSON.readTree(file.toFile()))
                .withFailMessage(
                        "The schema is out of date. Run: mvn test -Dquick -Dtest=SchemaTest -Dsemel.updateSchema=true")
                .isEqualTo(schema);
    }

    @Test
    void hasTheReadersDefaults() throws Exception {
        settingsByPointer.values().removeIf(setting -> !setting.has("default"));
        assertThat(settingsByPointer).containsKey("/routes/0/maxRequestBody");
        for (Map.Entry<String, JsonNode> setting : settingsByPointer.entrySet()) {
            JsonPointer pointer = JsonPointer.compile(setting.getKey());
            ObjectNode document = yaml(BASE);
            ObjectNode parent = mapAt(document, pointer.head());
            parent.remove(pointer.last().getMatchingProperty());
            Object leftOut = result(document);
            parent.set(pointer.last().getMatchingProperty(), setting.getValue().get("default"));
            assertThat(result(document)).as(setting.getKey()).isEqualTo(leftOut);
        }
    }

    /** A section that lacks a required setting does not load, and must then have the same problems either way. */
    private Object result(ObjectNode document) throws IOException {
        try {
            Config config = configs.source(document.toString()).load();
            // All but the summary, which is of what was written.
            return List.of(
                    config.listeners(),
                    config.admin(),
                    config.store(),
                    config.trustedProxies(),
                    config.warmup(),
                    config.shutdown(),
                    config.limits(),
                    config.accessLog(),
                    config.upstreams(),
                    config.routes());
        } catch (ConfigException invalid) {
            return invalid.problems().stream()
                    .map(line -> line.replaceFirst("\\S+ ", ""))
                    .toList();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "payments-api",
                "webhooks",
                "browser-forms",
                "sidecar",
                "postgres",
                "vendors",
                "grpc",
                "graphql",
                "mcp"
            })
    void anExampleLoadsWithoutVariablesOrWarningsAndMeetsTheSchema(String name) throws Exception {
        Path file = Configs.EXAMPLES.resolve(name + ".yaml");
        assertThat(Configs.sourceOf(file).check().warnings()).isEmpty();
        assertThat(validator().validate(yaml(Files.readString(file)))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "timeout: 30",
                "timeuot: 30s",
                "cors: {}",
                "idempotency: { preset: paypall }",
                "match: { methods: [] }"
            })
    void refusesMistakes(String setting) {
        assertThat(validator().validate(yaml(Configs.route(setting)))).isNotEmpty();
    }

    @Test
    void theManualNamesEverySetting() throws Exception {
        String manual = Files.readString(Path.of("../docs/configuration.md"));
        assertThat(keysByPointer.values().stream().flatMap(Set::stream))
                .allSatisfy(key -> assertThat(Pattern.compile("[`. ]" + key + "[`.:]")
                                .matcher(manual)
                                .find())
                        .as(key)
                        .isTrue());
    }
}
