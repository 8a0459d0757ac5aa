package dev.semel.server.config.route;

import static dev.semel.server.config.schema.ValueTypes.TEXT;
import static dev.semel.server.config.schema.ValueTypes.nonEmptyListOf;

import dev.semel.core.http.PathPattern;
import dev.semel.core.select.Selector;
import dev.semel.core.select.Template;
import dev.semel.server.config.schema.ScalarParsers;
import dev.semel.server.config.schema.Setting;
import dev.semel.server.config.schema.SpellingSuggester;
import dev.semel.server.config.schema.ValueType;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the selectors and templates of one route. */
final class SelectorReader {
    /** One selector, or a list of them. */
    static final ValueType<List<String>> SELECTORS = nonEmptyListOf(TEXT);

    private static final Pattern SEVERAL =
            Pattern.compile("(?i)[,;+\\s\\uFF0C]\\s*(header|cookie|query|path|json|form|xml|proto):");
    private static final Pattern STRAY_CHARACTER = Pattern.compile("[\\p{Z}\\p{Cf}&&[^ ]]|[,;]$");

    /** Null when the route's path could not be read. */
    private final @Nullable PathPattern path;

    SelectorReader(@Nullable PathPattern path) {
        this.path = path;
    }

    /** One selector or several; {@code words} are what else the setting could have been. */
    List<Selector> selectors(Setting setting, String... words) {
        return selectors(setting.someItems(), words);
    }

    List<Selector> selectors(List<Setting> items, String... words) {
        return Setting.readAll(items, text -> {
            Optional<String> meant =
                    SpellingSuggester.nearest(text, List.of(words)).filter(word -> !word.equalsIgnoreCase(text));
            if (meant.isPresent()) {
                throw new IllegalArgumentException("unknown value '" + text + "'; did you mean '" + meant.get() + "'?");
            }
            return selector(text);
        });
    }

    Selector selector(String text) {
        // These would parse as one odd name, which no request has, and so guard nothing.
        if (SEVERAL.matcher(text).find()) {
            throw new IllegalArgumentException(
                    "several selectors are written as a list, as in [json:/id, header:X-Shop]");
        }
        if (STRAY_CHARACTER.matcher(text).find()) {
            throw new IllegalArgumentException(
                    "the selector has an invisible character, or ends in a stray comma or semicolon");
        }
        return inPath(Selector.parse(text));
    }

    Template template(String text) {
        Template template = Template.parse(ScalarParsers.text(text));
        template.selectors().forEach(this::inPath);
        return template;
    }

    private Selector inPath(Selector selector) {
        if (path != null && selector.source() == Selector.Source.PATH && path.indexOf(selector.name()) < 0) {
            throw new IllegalArgumentException(
                    selector + " needs {" + selector.name() + "} in the route's path, which is " + path);
        }
        return selector;
    }
}
