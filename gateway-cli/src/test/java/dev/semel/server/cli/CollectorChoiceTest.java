package dev.semel.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.testing.Processes;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starts a JVM with the flags that the launchers give it. */
class CollectorChoiceTest {
    @ParameterizedTest
    @CsvSource({
        "-XX:ActiveProcessorCount=2, Serial",
        "-XX:ActiveProcessorCount=16 -Xss1m, Parallel",
        "-XX:ActiveProcessorCount=16 -XX:-UseSerialGC -XX:+UseG1GC, G1",
        "-XX:ActiveProcessorCount=16 -XX:+UseSerialGC, Serial"
    })
    void theCollectorFollowsTheProcessorsUnlessOneIsChosen(String options, String collector) throws IOException {
        ProcessBuilder launcher = new ProcessBuilder(
                        "sh",
                        "-euc",
                        ". ./jvm.sh; \"$0\" @jvm.options $JAVA_OPTS -Xlog:gc -version",
                        Processes.jdkTool("java"))
                .directory(
                        Path.of(System.getProperty("semel.root", ".."), "bin").toFile())
                .redirectErrorStream(true);
        launcher.environment().put("JAVA_OPTS", options);

        assertThat(new String(launcher.start().getInputStream().readAllBytes(), UTF_8))
                .contains("Using " + collector)
                .doesNotContainIgnoringCase("warning");
    }
}
