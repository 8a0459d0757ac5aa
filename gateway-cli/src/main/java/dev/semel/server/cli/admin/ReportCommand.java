package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "report", description = "Report the duplicates that all gateways have stopped, by day and route.")
public final class ReportCommand extends AdminCommand {
    private static final String TOTAL = "total";

    @Option(
            order = 1,
            names = "--days",
            paramLabel = "N",
            description = "Today and the days before it (default 30, at most 400).")
    private int days = 30;

    @Override
    int run(AdminClient client) throws IOException {
        JsonNode report = client.get("/savings", Map.of("days", Integer.toString(days)));
        String span = "from " + report.path("from").asText() + " to "
                + report.path("to").asText() + " (UTC).";
        printNote((report.path("days").isEmpty() ? "No duplicate was stopped " : "Duplicates stopped ") + span);
        Stream<JsonNode> rows = report.path("days").valueStream();
        new TablePrinter(out(), asJson, "day", "route", "stopped", "replayed", "amount")
                .print(
                        asJson
                                ? rows.toList()
                                : Stream.concat(rows, report.path("totals").valueStream())
                                        .map(ReportCommand::forTable)
                                        .toList());
        return 0;
    }

    private static JsonNode forTable(JsonNode row) {
        String amounts = row.path("amounts")
                .valueStream()
                .map(amount -> (amount.path("sum").asText() + " "
                                + amount.path("currency").asText())
                        .strip())
                .collect(Collectors.joining(", "));
        long unread = row.path("withoutAmount").asLong();
        String text = (amounts + (unread == 0 ? "" : " (" + unread + " without an amount)")).strip();
        return ((ObjectNode) row).put("day", row.path("day").asText(TOTAL)).put("amount", text.isEmpty() ? null : text);
    }
}
