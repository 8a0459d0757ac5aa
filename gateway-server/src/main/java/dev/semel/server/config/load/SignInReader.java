package dev.semel.server.config.load;

import static dev.semel.server.config.schema.ValueTypes.LITERAL;
import static dev.semel.server.config.schema.ValueTypes.anyOf;
import static dev.semel.server.config.schema.ValueTypes.mapOf;
import static dev.semel.server.config.schema.ValueTypes.nonEmptyListOf;
import static dev.semel.server.config.schema.ValueTypes.oneOf;
import static dev.semel.server.config.schema.ValueTypes.text;

import dev.semel.server.config.Operator;
import dev.semel.server.config.SignIn;
import dev.semel.server.config.route.VerificationReader;
import dev.semel.server.config.schema.ScalarParsers;
import dev.semel.server.config.schema.Section;
import dev.semel.server.config.schema.SectionSpec;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SettingSpec;
import dev.semel.server.config.schema.ValueType;
import dev.semel.server.config.yaml.ConfigNode;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code admin.signIn}. */
final class SignInReader {
    private static final ValueType<Setting> WHO = anyOf(oneOf("any"), mapOf(nonEmptyListOf(LITERAL)));

    static final SectionSpec SIGN_IN = new SectionSpec();
    private static final SettingSpec<Section> JWT = SIGN_IN.required(
            "jwt", VerificationReader.JWT, "How the token is verified. Its claim is the operator's name.");
    private static final SettingSpec<String> HEADER = SIGN_IN.withDefault(
            "header", text(SignInReader::header), "Authorization", "The request header that has the token.");
    private static final SettingSpec<Setting> SETTLE = SIGN_IN.optional(
            "settle", WHO, "Who has the role settle: claims, each with the values that count; or any.");
    private static final SettingSpec<Setting> READ =
            SIGN_IN.optional("read", WHO, "Who has the role read, in the same form.");

    private SignInReader() {}

    static @Nullable SignIn read(Setting setting) {
        if (!setting.isSet()) {
            return null;
        }
        Section section = SIGN_IN.open(setting);
        if (setting.isMap() && !section.at(SETTLE).isSet() && !section.at(READ).isSet()) {
            setting.error("nobody could sign in; say who may under settle or read, as in read: { groups: [support] }");
        }
        return new SignIn(
                section.get(HEADER),
                VerificationReader.jwt(section.at(JWT)),
                Stream.concat(
                                grants(section.at(SETTLE), Operator.Role.SETTLE),
                                grants(section.at(READ), Operator.Role.READ))
                        .toList());
    }

    private static Stream<SignIn.Grant> grants(Setting who, Operator.Role role) {
        if (who.is("any")) {
            return Stream.of(new SignIn.Grant(role, null, List.of()));
        }
        if (who.tree() instanceof ConfigNode.Text
                || who.tree() instanceof ConfigNode.Items
                || (who.isSet() && who.tree().fields().isEmpty())) {
            who.error("expected any, or a claim with its values, as in { groups: [support] }");
            return Stream.empty();
        }
        return who.entries(ScalarParsers::text).entrySet().stream()
                .map(claim -> new SignIn.Grant(
                        role,
                        claim.getKey(),
                        Setting.readAll(claim.getValue().required().someItems(), ScalarParsers::text)));
    }

    private static String header(String text) {
        if (!text.matches("[\\w-]+")) {
            throw new IllegalArgumentException("expected the name of a header, such as X-Forwarded-Access-Token");
        }
        return text;
    }
}
