package dev.semel.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.promise.EndToEndFixture;
import dev.semel.server.testing.TestGateway;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportCommandTest extends EndToEndFixture {

    @Test
    void printsWhatGatewaysSavedBeforeARestartAndOnAStoreThatWasCopied() throws Exception {
        String yaml = yaml("", "capture: { amount: \"json:/amount\", currency: \"json:/currency\" }");
        String from = folder.resolve("from").toString();
        String to = folder.resolve("to").toString();
        for (String store : List.of(from, to)) {
            try (TestGateway gateway = new TestGateway(folder, store, yaml)) {
                for (int i = 0; i < 4; i++) {
                    post(
                            gateway,
                            "/orders",
                            "{\"amount\":0.10,\"currency\":\"eur\"}",
                            JSON,
                            "Idempotency-Key: " + store.hashCode());
                }
            }
        }
        for (int i = 0; i < 2; i++) {
            Invocation copy = Invocation.of(List.of("store", "copy", from, to));
            assertThat(copy.exit()).as(copy.err()).isZero();
        }

        TestGateway gateway = closing(new TestGateway(folder, to, yaml));
        Path token = Files.writeString(folder.resolve("token"), TestGateway.ADMIN_TOKEN);
        List<String> report = List.of(
                "report",
                "--token-file",
                token.toString(),
                "--admin",
                "127.0.0.1:" + gateway.gateway().adminAddress().getPort());
        Invocation table = Invocation.of(report);
        assertThat(table.out()).as(table.err()).containsPattern("total +all +6 +6 +0.60 EUR");
        assertThat(Invocation.of(report, "--json").out()).contains("\"route\":\"all\"", "\"currency\":\"EUR\"");
        assertThat(Invocation.of(report, "--days", "0").exit()).isEqualTo(2);
    }
}
