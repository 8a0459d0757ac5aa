package dev.semel.server.config.load;

import static dev.semel.server.config.schema.ValueTypes.mapOf;
import static dev.semel.server.config.schema.ValueTypes.oneOf;
import static dev.semel.server.config.schema.ValueTypes.text;

import dev.semel.server.config.Operator;
import dev.semel.server.config.schema.Section;
import dev.semel.server.config.schema.SectionSpec;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SettingSpec;
import dev.semel.server.config.schema.ValueType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads {@code admin.operators}. */
final class OperatorReader {
    private static final SectionSpec OPERATOR = new SectionSpec();
    private static final SettingSpec<String> TOKEN =
            OPERATOR.required("token", text(OperatorReader::token), "The operator's bearer token.");
    private static final SettingSpec<String> ROLE = OPERATOR.required(
            "role", oneOf("read", "settle"), "With settle, the operator may release, complete and erase keys.");

    static final ValueType<Setting> OPERATORS = mapOf(OPERATOR);

    private OperatorReader() {}

    static List<Operator> read(Setting setting, @Nullable String sharedToken) {
        List<Operator> operators = new ArrayList<>();
        Set<String> tokens = new HashSet<>(sharedToken == null ? Set.of() : Set.of(sharedToken));
        setting.entries(OperatorReader::name).forEach((name, entry) -> {
            Section operator = OPERATOR.open(entry);
            Operator.Role role =
                    Operator.Role.valueOf(operator.find(ROLE).orElse("read").toUpperCase(Locale.ROOT));
            operator.find(TOKEN).ifPresent(token -> {
                if (token.isEmpty()) {
                    operator.at(TOKEN).error("the token is empty");
                } else if (!tokens.add(token)) {
                    operator.at(TOKEN).error("this token is used twice, so the history could not say who used it");
                }
                operators.add(new Operator(name, token, role));
            });
        });
        return List.copyOf(operators);
    }

    static String token(String text) {
        // A token made with echo ends in a line break, which no Authorization header could carry.
        if (!text.strip().matches("[!-~]*")) {
            throw new IllegalArgumentException("the token must be printable ASCII without spaces");
        }
        return text.strip();
    }

    private static String name(String text) {
        if (Operator.isReserved(text)) {
            throw new IllegalArgumentException("the name '" + text + "' is reserved; choose another");
        }
        if (!text.matches("[\\p{L}\\p{N}_.@+-]{1,64}")) {
            throw new IllegalArgumentException("an operator's name has 1 to 64 letters, digits and _ . @ + -");
        }
        return text;
    }
}
