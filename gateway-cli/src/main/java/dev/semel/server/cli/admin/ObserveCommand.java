package dev.semel.server.cli.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "observe", description = "Report what enforcing would have done on the routes that have mode: observe.")
public final class ObserveCommand extends AdminCommand {
    @Option(order = 1, names = "--reset", description = "Start the report again, as after a change of settings.")
    private boolean reset;

    @Override
    int run(AdminClient client) throws IOException {
        if (reset) {
            client.post("/observe/reset", AdminClient.JSON.createObjectNode());
            printNote("The report starts again from now.");
            return 0;
        }
        JsonNode report = client.get("/observe", Map.of());
        if (report.path("routes").isEmpty()) {
            printNote("No route has 'mode: observe' under idempotency.");
        } else if (report.has("since")) {
            printNote("Observed by all gateways since " + report.get("since").asText() + ".");
        }
        for (JsonNode route : report.path("routes")) {
            if (asJson) {
                out().println(AdminClient.line(route));
            } else {
                print(route);
            }
        }
        return 0;
    }

    private void print(JsonNode route) {
        out().printf("%nRoute %s%n  %s%n", text(route, "route"), text(route, "summary"));
        for (JsonNode section : route.path("sections")) {
            out().printf("  %s: %s%n", text(section, "title"), text(section, "total"));
            for (JsonNode line : section.path("lines")) {
                out().printf("  %8s  %s: %s%n", text(line, "count"), text(line, "name"), text(line, "text"));
            }
        }
    }

    private static String text(JsonNode object, String member) {
        return TerminalEscaper.safe(object.path(member).asText());
    }
}
