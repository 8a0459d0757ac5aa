package dev.semel.server.heap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.semel.server.testing.Processes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Resizing rests on how Serial derives one size from another, so this tries it in a JVM with the real flags. */
public class HotSpotHeapTest {
    private static final long MIB = 1 << 20;

    /** Stands for what a gateway holds. */
    static byte[] alive;

    public static void main(String[] sizesInMib) {
        Heap heap = HotSpotHeap.find().orElseThrow();
        alive = new byte[30 << 20];
        for (String size : sizesInMib) {
            heap.resizeNursery(heap.nearestNurserySize(Long.parseLong(size) * MIB));
            System.out.println(heap.nurserySize() / MIB);
        }
    }

    @Test
    void theNurseryGrowsAndShrinksWithinItsBounds() throws IOException {
        String flags = "@" + Path.of(System.getProperty("semel.root", ".."), "bin", "jvm.options");
        Process jvm = Processes.start(Processes.java(
                        Processes.lightJvm(List.of(flags, "-Xmx500m"), HotSpotHeapTest.class, "40", "1000", "25", "1"))
                .redirectError(ProcessBuilder.Redirect.INHERIT));

        assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8)
                        .lines()
                        .map(Long::valueOf))
                .zipSatisfy(
                        List.of(40L, 100L, 25L, 10L),
                        (got, wanted) -> assertThat(got).isCloseTo(wanted, withinPercentage(20)));
    }
}
