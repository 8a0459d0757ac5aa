package dev.semel.server.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedWriter;
import java.io.File;
import java.io.FileWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.StreamSupport;

/**
 * What a dry run showed, as one line of JSON for each of its calls. A line has the call's {@code confirmations}, and its
 * {@code ids} if a filter chose them. It holds no key and no captured value.
 */
final class Plan {
    private static final int MAX_FILE_MIB = 64;

    private final List<String> lines = new ArrayList<>();

    /** A listing can give a record twice. */
    private final Set<String> listed = new HashSet<>();

    static Plan read(String file) throws IOException {
        Plan plan = new Plan();
        for (String line : InputFiles.text(file, MAX_FILE_MIB).lines().toList()) {
            if (!line.startsWith("{\"confirmations\":[") || !line.endsWith("]}")) {
                throw new IOException(
                        file + " is not a plan. A --dry-run writes one, to a new file. Nothing was changed.");
            }
            plan.lines.add(line);
        }
        return plan;
    }

    /** It replaces only an earlier plan, in case the settle file was named by mistake. */
    void write(String file) throws IOException {
        if (new File(file).length() > 0) {
            read(file);
        }
        try (Writer out = new BufferedWriter(new FileWriter(file, UTF_8))) {
            for (String line : lines) {
                out.write(line + "\n");
            }
        }
    }

    void add(List<JsonNode> results, boolean byFilter) {
        ObjectNode line = AdminClient.JSON.createObjectNode();
        line.putArray("confirmations");
        for (JsonNode result : results) {
            if (result.has("confirmation")) {
                line.withArrayProperty("confirmations").add(result.get("confirmation"));
            }
            if (byFilter && listed.add(result.path("id").asText())) {
                line.withArrayProperty("ids").add(result.get("id"));
            }
        }
        lines.add(line.toString());
    }

    /** The calls that take the place of one by filter. */
    Iterator<ObjectNode> callsByIds(ObjectNode request) {
        return lines.stream()
                .map(Plan::parse)
                .filter(line -> line.has("ids"))
                .<ObjectNode>map(line -> request.deepCopy().setAll(line))
                .iterator();
    }

    /** Gives each call that names its keys the confirmations of the same call of the dry run. */
    Iterator<ObjectNode> confirming(Iterable<ObjectNode> requests) {
        Iterator<String> line = lines.iterator();
        return StreamSupport.stream(requests.spliterator(), false)
                .<ObjectNode>map(request -> request.set(
                        "confirmations",
                        parse(line.hasNext() ? line.next() : "{}").withArrayProperty("confirmations")))
                .iterator();
    }

    private static ObjectNode parse(String line) {
        try {
            return AdminClient.JSON.readValue(line, ObjectNode.class);
        } catch (JsonProcessingException damaged) {
            throw new UncheckedIOException("the plan is damaged", damaged);
        }
    }
}
