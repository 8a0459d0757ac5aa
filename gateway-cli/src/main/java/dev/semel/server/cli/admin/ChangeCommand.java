package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the commands that change keys share: the reason, the dry run and its plan, and the report. */
abstract class ChangeCommand extends KeysOptions {
    @Option(
            order = 1,
            names = "--reason",
            paramLabel = "TEXT",
            description = "Why. It is kept in the history, and only a dry run goes without.")
    private @Nullable String reason;

    @Option(order = 2, names = "--dry-run", description = "Show what would change, and change nothing.")
    private boolean dryRun;

    @Option(
            order = 12,
            names = "--all-records",
            description = "If several callers or paths have a named key, take them all.")
    private boolean allRecords;

    @Option(
            order = 25,
            names = "--before",
            paramLabel = "TIME",
            description = "Leave keys claimed after this time, such as 2030-01-31T03:00:00Z.")
    private @Nullable String before;

    @Option(
            order = 26,
            names = "--plan",
            paramLabel = "FILE",
            description = "A dry run writes what it showed to this file. The real run then changes only that.")
    private @Nullable String planFile;

    private final String verb;
    private final Set<String> warnings = new HashSet<>();

    ChangeCommand(String verb) {
        this.verb = verb;
    }

    /** The calls to make, each a copy of {@code common} with this command's own members. */
    abstract Iterable<ObjectNode> requests(ObjectNode common) throws IOException;

    @Override
    final int run(AdminClient client) throws IOException {
        Iterable<ObjectNode> requests = requests(commonMembers());
        ObjectNode first = requests.iterator().next();
        boolean byFilter = Stream.of("keys", "ids", "file").noneMatch(first::has);
        TablePrinter table = byFilter
                ? new TablePrinter(out(), asJson, "result", "key", "claimed", "route", "method", "path")
                : new TablePrinter(out(), asJson, "result", "key", "state", "claimed", "route", "path", "id");
        ChangeTally tally = new ChangeTally(verb, dryRun);
        if (dryRun) {
            tryOut(client, requests, byFilter, table, tally);
        } else {
            Iterator<ObjectNode> calls = byFilter ? callsByFilter(client, first) : confirmed(requests);
            apply(client, calls, table, tally);
        }
        return tally.obstacles().isEmpty() ? 0 : 1;
    }

    final void warn(String warning) {
        if (warnings.add(warning)) {
            printNote("Warning: " + TerminalEscaper.safe(warning));
        }
    }

    private void tryOut(
            AdminClient client, Iterable<ObjectNode> requests, boolean byFilter, TablePrinter table, ChangeTally tally)
            throws IOException {
        Plan plan = new Plan();
        List<String> times = new ArrayList<>();
        for (ObjectNode request : requests) {
            post(client, request, page -> {
                times.add(page.path("asOf").asText());
                table.print(results(page));
                tally.add(page);
                if (planFile != null) {
                    plan.add(results(page), byFilter);
                }
            });
        }
        printNote("Dry run: " + tally.summary() + ". To leave out keys that come later, add --before " + times.get(0));
        tally.obstacles().forEach(this::printNote);
        if (planFile == null) {
            printNote("To change only what a dry run shows, give it and the real run the same --plan FILE.");
        } else {
            plan.write(planFile);
            printNote("To change only these, repeat the command with --reason in place of --dry-run.");
        }
    }

    private Iterator<ObjectNode> confirmed(Iterable<ObjectNode> requests) throws IOException {
        return planFile == null ? requests.iterator() : Plan.read(planFile).confirming(requests);
    }

    /** Lists the keys first, so that those which an outage leaves can be counted. An erasure may take millions, so it does not. */
    private Iterator<ObjectNode> callsByFilter(AdminClient client, ObjectNode request) throws IOException {
        if (planFile != null) {
            return Plan.read(planFile).callsByIds(request);
        }
        if (verb.equals("erase")) {
            return List.of(request).iterator();
        }
        Plan plan = new Plan();
        try {
            post(client, request.deepCopy().put("dryRun", true), page -> plan.add(results(page), /* byFilter= */ true));
        } catch (IOException failure) {
            printNote("Nothing was changed.");
            throw failure;
        }
        return plan.callsByIds(request);
    }

    private void apply(AdminClient client, Iterator<ObjectNode> calls, TablePrinter table, ChangeTally tally)
            throws IOException {
        while (calls.hasNext()) {
            ObjectNode call = calls.next();
            JsonNode last;
            try {
                last = post(client, call, page -> {
                    table.print(results(page));
                    tally.add(page);
                });
            } catch (IOException failure) {
                if (failure instanceof AdminClient.InDoubtException) {
                    tally.addInDoubt(namedKeys(call));
                } else {
                    tally.addUnchanged(namedKeys(call));
                }
                calls.forEachRemaining(unsent -> tally.addUnchanged(namedKeys(unsent)));
                report(tally, namedKeys(call) == 0 ? ", and the rest of the store was not searched." : ".");
                throw failure;
            }
            if (last.has("purgeError")) {
                throw new IOException(tally.summary() + ". "
                        + TerminalEscaper.safe(last.get("purgeError").asText()));
            }
        }
        report(tally, ".");
    }

    private void report(ChangeTally tally, String ending) {
        printNote(tally.summary() + ending);
        tally.obstacles().forEach(this::printNote);
    }

    /** Follows a request's pages to their end, and returns the last. */
    private JsonNode post(AdminClient client, ObjectNode request, Consumer<JsonNode> visitor) throws IOException {
        JsonNode page;
        do {
            page = client.post("/keys/" + verb, request);
            // A file is sent in parts, so only this command knows its line numbers.
            if (!request.has("file")) {
                page.path("warnings").forEach(warning -> warn(warning.asText()));
            }
            visitor.accept(page);
            warnIfSearching(page);
            request.set("cursor", page.get("next"));
        } while (page.hasNonNull("next"));
        return page;
    }

    private static List<JsonNode> results(JsonNode page) {
        return page.path("results").valueStream().toList();
    }

    /** It is zero for a call by filter. */
    private static long namedKeys(ObjectNode call) {
        return Stream.of("keys", "ids")
                        .flatMap(name -> call.path(name).valueStream())
                        .distinct()
                        .count()
                + call.path("file").asText().lines().count();
    }

    private ObjectNode commonMembers() {
        if (!dryRun && reason == null) {
            throw usageError("Give a --reason, or try it with --dry-run");
        }
        ObjectNode request =
                AdminClient.JSON.createObjectNode().put("dryRun", dryRun).put("allRecords", allRecords);
        Map<String, String> texts = filter();
        texts.compute("reason", (name, none) -> reason);
        texts.compute("before", (name, none) -> before);
        texts.forEach(request::put);
        return request;
    }
}
