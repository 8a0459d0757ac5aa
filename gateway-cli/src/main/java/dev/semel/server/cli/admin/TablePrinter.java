package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints objects of the admin API a page at a time, as columns or as JSON lines. */
final class TablePrinter {
    /** A longer cell overflows its column, so that one long key does not widen every row. */
    private static final int MAX_WIDTH = 48;

    private final PrintWriter out;
    private final boolean asJson;
    private final List<String> columns;
    private final int[] widths;
    private boolean headerPrinted;

    TablePrinter(PrintWriter out, boolean asJson, String... columns) {
        this.out = out;
        this.asJson = asJson;
        this.columns = List.of(columns);
        widths = new int[columns.length];
    }

    void print(List<JsonNode> page) {
        StringBuilder text = new StringBuilder();
        if (asJson) {
            page.forEach(object -> text.append(AdminClient.line(object)).append(System.lineSeparator()));
        } else {
            List<List<String>> rows = new ArrayList<>();
            if (!headerPrinted && !page.isEmpty()) {
                headerPrinted = true;
                rows.add(columns.stream()
                        .map(name -> name.toUpperCase(Locale.ROOT))
                        .toList());
            }
            page.forEach(object ->
                    rows.add(columns.stream().map(name -> cell(object, name)).toList()));
            rows.forEach(row -> Arrays.setAll(
                    widths,
                    i -> Math.max(widths[i], Math.min(MAX_WIDTH, row.get(i).length()))));
            rows.forEach(row -> text.append(line(row)).append(System.lineSeparator()));
        }
        out.print(text);
        out.flush();
    }

    private String line(List<String> row) {
        return IntStream.range(0, widths.length)
                .mapToObj(i -> row.get(i)
                        + " ".repeat(Math.max(0, widths[i] - row.get(i).length())))
                .collect(Collectors.joining("  "))
                .stripTrailing();
    }

    static String cell(JsonNode object, String column) {
        if (column.equals("claimed") && object.has("claimedAt")) {
            return Instant.parse(object.get("claimedAt").asText())
                    .truncatedTo(ChronoUnit.SECONDS)
                    .toString();
        }
        if (column.equals("key")
                && object.has("restored")
                && object.path("key").asText().isEmpty()) {
            return "(restored, text not kept)";
        }
        JsonNode value = object.path(column);
        return TerminalEscaper.safe(
                value.isObject()
                        ? value.propertyStream()
                                .map(pair ->
                                        pair.getKey() + "=" + pair.getValue().asText())
                                .collect(Collectors.joining(" "))
                        : value.asText("-"));
    }
}
