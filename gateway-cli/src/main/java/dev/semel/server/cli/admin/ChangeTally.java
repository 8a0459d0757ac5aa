package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Counts what the calls of one command did to their keys. */
final class ChangeTally {
    private final String verb;
    private final boolean dryRun;

    /** How many keys each action changed, or would change, by its verb. */
    private final Map<String, Integer> changed = new TreeMap<>();

    private final Map<String, Integer> obstacles = new TreeMap<>();
    private long unchanged;
    private long inDoubt;

    ChangeTally(String verb, boolean dryRun) {
        this.verb = verb;
        this.dryRun = dryRun;
    }

    void add(JsonNode page) {
        page.path("results").forEach(this::addResult);
        if (!dryRun) {
            unchanged += page.path("unchanged").asLong();
            inDoubt += page.path("inDoubt").asLong();
        }
    }

    void addUnchanged(long keys) {
        unchanged += keys;
    }

    void addInDoubt(long keys) {
        inDoubt += keys;
    }

    String summary() {
        String changes = (changed.isEmpty() ? Map.of(verb, 0) : changed)
                .entrySet().stream()
                        .map(each -> dryRun
                                ? "would " + each.getKey() + " " + AdminCommand.keys(each.getValue())
                                : AdminCommand.keys(each.getValue()) + " " + each.getKey() + "d")
                        .collect(Collectors.joining(", "));
        return unchanged + inDoubt == 0
                ? changes
                : changes + ". " + unchanged + " not changed, " + inDoubt + " in doubt";
    }

    /** A line for each reason why keys were left. */
    List<String> obstacles() {
        List<String> lines = new ArrayList<>();
        obstacles.forEach((why, count) -> lines.add(AdminCommand.keys(count) + " " + why));
        return lines;
    }

    private void addResult(JsonNode result) {
        String word = result.path("result").asText();
        for (String action : List.of("release", "complete", "erase")) {
            if (word.equals(dryRun ? "would_" + action : action + "d")) {
                changed.merge(action, 1, Integer::sum);
                return;
            }
        }
        String flag = switch (word) {
            case "needs_force" -> " (keys release --force)";
            case "several_records" -> " (its id, or --all-records)";
            default -> "";
        };
        obstacles.merge(TerminalEscaper.safe(word + ": " + result.path("detail").asText() + flag), 1, Integer::sum);
    }
}
