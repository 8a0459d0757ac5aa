package dev.semel.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Await;
import dev.semel.server.testing.Backend;
import dev.semel.server.testing.TestGateway;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ObserveCommandTest {
    @Test
    void reportsARetryThatEnforcingWouldHaveHurtAndLogsIt(@TempDir Path folder) throws Exception {
        Path token = Files.writeString(folder.resolve("token"), TestGateway.ADMIN_TOKEN);
        try (Backend backend = new Backend();
                TestGateway gateway = new TestGateway(
                        folder, null, TestGateway.yaml(backend, "", "idempotency: { mode: observe }"))) {
            backend.onRequest(call -> call.reply(call.number() == 1 ? 500 : 201, ""));
            gateway.order("k");
            gateway.order("k");
            gateway.send("POST", "/orders", "{\"amount\":101}", "Idempotency-Key: k", "PayPal-Request-Id: 1");
            Await.until("all three are logged", () -> gateway.accessLog().size() == 3);
            assertThat(String.join("\n", gateway.accessLog()))
                    .contains(
                            "\"would\":\"executed\"",
                            "\"would\":\"replayed\",\"wouldStatus\":500",
                            "\"would\":\"key_reused\",\"differed\":\"json:/amount\"");

            List<String> observe = List.of(
                    "observe",
                    "--token-file",
                    token.toString(),
                    "--admin",
                    "127.0.0.1:" + gateway.gateway().adminAddress().getPort());
            assertThat(Invocation.of(observe).out())
                    .contains(
                            "Route all",
                            "This route guards nothing",
                            "Requests: 3",
                            "hurt: 2",
                            "1  replayed 500: if that status proves",
                            "1  json:/amount",
                            "1  paypal-request-id");
            assertThat(Invocation.of(observe, "--reset").exit()).isZero();
            assertThat(Invocation.of(observe).out()).contains("Requests: 0");
        }
    }
}
