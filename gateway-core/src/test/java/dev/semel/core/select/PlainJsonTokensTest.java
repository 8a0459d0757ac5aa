package dev.semel.core.select;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.codec.Bytes;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

/** Stored fingerprints depend on the two readers of JSON agreeing on every document that both accept. */
class PlainJsonTokensTest {
    private static final List<String> NAMES =
            List.of("a", "b", "", "id", "sixteen_bytes_ab", "sixteen_bytes_abc", "xsixteen_bytes_ab", "a b");
    private static final List<String> SCALARS = List.of(
            "0",
            "-0",
            "12",
            "-1.50",
            "1e9",
            "2E-3",
            "true",
            "false",
            "null",
            "\"\"",
            "\"text of some length\"",
            "\"\\n\\\"\\\\\\/\"",
            "\"\\u00e9\\ud83d\\ude00\"",
            "\"\\ud83d\"",
            "\"\u00c3\u00a9\"",
            "\"\u00e9\\t\"",
            "\"\u00ed\u00a0\u0080\\t\"",
            "\"\u0001\"");
    private static final String NOISE = "{}[],:\"\\' \n\t0-+.eEtfnu/*x\u0000\u000b\u007f\u00e9";
    private static final List<Selector> WANTED =
            List.of(Selector.parse("json:/a"), Selector.parse("json:/b/0/id"), Selector.parse("json:/1"));

    @Test
    void whatItReadsIsWhatJacksonReads() throws UnreadableException {
        Random random = new Random(1);
        int read = 0;
        int documents = 20_000;
        for (int i = 0; i < documents; i++) {
            StringBuilder text = new StringBuilder(container(random, 3));
            for (int changes = random.nextInt(3); changes > 0; changes--) {
                int at = random.nextInt(text.length());
                text.replace(at, at + random.nextInt(2), String.valueOf(NOISE.charAt(random.nextInt(NOISE.length()))));
            }
            read += agree(Bytes.ofOctets(text.toString())) ? 1 : 0;
        }

        assertThat(read).isBetween(documents * 2 / 5, documents * 4 / 5);
    }

    @Test
    void itLeavesToJacksonWhatIsNotPlain() throws UnreadableException {
        assertThat(agree(Bytes.ofOctets("[".repeat(64) + "]".repeat(64)))).isTrue();
        for (String text : List.of(
                "",
                "1",
                "[",
                "[1,]",
                "[01]",
                "[1.]",
                "{\"a\":1,}",
                "{'a':1}",
                "{\"\\u0061\":1}",
                "{\"\u00c3\u00a9\":1}",
                "[\"\\u12\"]",
                "[\"a",
                "[".repeat(65) + "]".repeat(65),
                "{\"" + "n".repeat(4097) + "\":1}")) {
            assertThat(agree(Bytes.ofOctets(text))).as(text).isFalse();
        }
    }

    /** Whether the plain reader took the text. If it did, each kind of pass has given what it gives with Jackson. */
    private static boolean agree(Bytes text) throws UnreadableException {
        boolean isPlain = true;
        for (SelectorPlan.JsonHash hash : SelectorPlan.JsonHash.values()) {
            SelectorPlan plan = new SelectorPlan(WANTED, List.of(Selector.parse("json:/id")), hash);
            isPlain &= agree(text, plan::hashJson, Optional.empty());
            isPlain &= agree(text, JsonScanner.pass(plan), ScanResult.EMPTY);
        }
        return isPlain;
    }

    private static <T> boolean agree(Bytes text, JsonTokens.Pass<T> pass, T otherwise) throws UnreadableException {
        T plain = PlainJsonTokens.read(text, pass);
        if (plain != null) {
            assertThat(plain)
                    .as(text.octets())
                    .isEqualTo(JacksonTokens.readText(text, JsonStrictness.LENIENT, pass, otherwise));
        }
        return plain != null;
    }

    private static String container(Random random, int depth) {
        boolean isObject = random.nextBoolean();
        StringJoiner members =
                new StringJoiner(random.nextBoolean() ? "," : " ,\r\n", isObject ? "{" : "[ ", isObject ? "}" : "]");
        for (int left = random.nextInt(4); left > 0; left--) {
            String name = isObject ? '"' + NAMES.get(random.nextInt(NAMES.size())) + "\": " : "";
            members.add(name
                    + (depth > 0 && random.nextInt(3) == 0
                            ? container(random, depth - 1)
                            : SCALARS.get(random.nextInt(SCALARS.size()))));
        }
        return members.toString();
    }
}
