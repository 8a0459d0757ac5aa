package dev.semel.server.cli.admin;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Show every record of a key, whoever sent it. It exits with 1 if there is none.")
final class ShowCommand extends KeysOptions {
    @Parameters(
            paramLabel = "KEY",
            arity = "0..1",
            description = "The key as the client sent it; commas join the parts of a combined key.")
    private @Nullable String key;

    @Option(order = 1, names = "--id", paramLabel = "ID", description = "One record by its id, in place of KEY.")
    private @Nullable String id;

    private int shown;

    @Override
    int run(AdminClient client) throws IOException {
        if ((key == null) == (id == null)) {
            throw usageError("Give either KEY or --id");
        }
        Map<String, String> query = filter();
        query.put(key == null ? "id" : "key", requireNonNullElse(key, id));
        client.forEachPage("/keys", query, page -> {
            page.path("keys").forEach(this::show);
            if (shown == 0 && !page.hasNonNull("next")) {
                printNote("No record matches.");
                page.path("whyNotFound").forEach(why -> printNote(TerminalEscaper.safe(why.asText())));
            }
            return true;
        });
        return shown == 0 ? 1 : 0;
    }

    private void show(JsonNode record) {
        if (asJson) {
            out().println(AdminClient.line(record));
        } else {
            if (shown > 0) {
                out().println();
            }
            record.fieldNames()
                    .forEachRemaining(name ->
                            out().printf("%-14s %s%n", TerminalEscaper.safe(name), TablePrinter.cell(record, name)));
        }
        shown++;
    }
}
