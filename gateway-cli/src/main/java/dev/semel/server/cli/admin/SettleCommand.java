package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.semel.server.admin.keys.SettleFile;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "settle",
        description = "Release or complete each key in its own way, as a file says.",
        footer = {
            "",
            "FILE is CSV with a header row, or JSON lines. Its columns are key or id, action",
            "(release or complete), and for complete: status, headers and body.",
            "'semel keys list --state unknown --csv' prints one to fill in."
        })
final class SettleCommand extends ChangeCommand {
    private static final int MAX_FILE_MIB = 32;

    @Parameters(paramLabel = "FILE", description = "The decisions; - is standard input.")
    private String file = "";

    SettleCommand() {
        super("settle");
    }

    @Override
    Iterable<ObjectNode> requests(ObjectNode common) throws IOException {
        SettleFile decisions;
        try {
            decisions = InputFiles.read(file, MAX_FILE_MIB, SettleFile::read);
        } catch (IllegalArgumentException invalid) {
            throw new IOException(
                    TerminalEscaper.safe(file + ": " + invalid.getMessage()) + " Nothing was changed.", invalid);
        }
        if (decisions.skipped() > 0) {
            printNote("Rows without an action, which are skipped: " + decisions.skipped() + ".");
        }
        decisions.warnings().forEach(this::warn);
        return () -> decisions
                .parts()
                .map(part -> common.deepCopy().put("file", part))
                .iterator();
    }
}
