package dev.semel.core.select;

import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.Bytes;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;

/**
 * Finds all of a plan's selected values in one pass over a JSON document, without building a tree. Some backends stop at
 * the end of the first value, so its selectors still count when more follows.
 */
final class JsonScanner {

    private final JsonTokens tokens;
    private final ScanResult selected = new ScanResult(new HashMap<>(), new HashSet<>(), null);

    private JsonScanner(JsonTokens tokens) {
        this.tokens = tokens;
    }

    static ScanResult scan(Bytes body, SelectorPlan plan, JsonStrictness loosest) throws UnreadableException {
        return JsonTokens.read(body, loosest, pass(plan), ScanResult.EMPTY);
    }

    static JsonTokens.Pass<ScanResult> pass(SelectorPlan plan) {
        return (tokens, first) -> {
            JsonScanner scanner = new JsonScanner(tokens);
            scanner.value(first, plan.root(Selector.Source.JSON));
            return scanner.selected;
        };
    }

    private void value(JsonToken token, SelectorPlan.Step step) throws IOException {
        Selector wanted = step.wanted;
        if (wanted == null) {
            children(token, step);
        } else if (token == JsonToken.VALUE_STRING) {
            selected.values().merge(wanted, SelectedValues.of(tokens.string()), SelectedValues::join);
        } else {
            selected.values().merge(wanted, nonString(token, step), SelectedValues::join);
            selected.literals().add(wanted);
        }
    }

    private String nonString(JsonToken token, SelectorPlan.Step step) throws IOException {
        if (token.isScalarValue()) {
            return SelectedValues.of(tokens.literal());
        }
        int start = tokens.offset();
        children(token, step);
        return tokens.readAgain(start, (container, first) -> JsonDigest.ofSelected(container, first, step));
    }

    private void children(JsonToken token, SelectorPlan.Step step) throws IOException {
        if (token.isScalarValue()) {
            return;
        }
        if (!step.hasChildren()) {
            tokens.skipChildren();
        } else if (token == JsonToken.START_OBJECT) {
            for (JsonTokens.Name name = tokens.nextName(); name != null; name = tokens.nextName()) {
                SelectorPlan.Step child = tokens.step(step, name);
                value(tokens.next(), child);
            }
        } else {
            int index = 0;
            for (JsonToken element = tokens.next(); element != JsonToken.END_ARRAY; element = tokens.next()) {
                value(element, step.element(index++));
            }
        }
    }
}
