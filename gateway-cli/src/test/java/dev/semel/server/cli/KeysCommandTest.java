package dev.semel.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.server.admin.AdminFixture;
import dev.semel.server.cli.admin.AdminClient;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.Message;
import dev.semel.server.testing.RedisServer;
import dev.semel.server.testing.TestGateway;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeysCommandTest {
    @TempDir
    Path folder;

    private AdminFixture shop;
    private Path token;
    private String admin;

    @BeforeEach
    void start() throws Exception {
        shop = new AdminFixture(folder, null);
        token = Files.writeString(folder.resolve("token"), TestGateway.ADMIN_TOKEN + "\n");
        admin = shop.adminAddress();
    }

    @AfterEach
    void stop() throws IOException {
        shop.close();
    }

    private Invocation keys(String command, String... rest) {
        return Invocation.of(List.of("keys", command, "--admin", admin, "--token-file", token.toString()), rest);
    }

    @Test
    void listsCountsAndShows() throws IOException {
        shop.completed("done");
        shop.unknown("@lost & found");
        assertThat(keys("list", "--state", "unknown").out().lines())
                .satisfiesExactly(
                        head -> assertThat(head).startsWith("KEY            STATE    STATUS  CLAIMED"),
                        row -> assertThat(row)
                                .startsWith("@lost & found  unknown  -       20")
                                .contains("/orders"));
        assertThat(keys("list", "--count").out().strip()).isEqualTo("2");
        assertThat(keys("list", "--json", "--limit", "1").out()).hasLineCount(1).startsWith("{\"id\":");
        assertThat(keys("show", "@lost & found").out()).contains("state          unknown", "route          orders");
        assertThat(keys("show", "never").exit()).isEqualTo(1);
    }

    @Test
    void noControlCharacterOfAKeyReachesTheTerminal() throws IOException {
        shop.unknownNote("a\\u001b[2J\\n\\u007f\\u009b\\u202e$1");
        for (Invocation run :
                List.of(keys("list"), keys("list", "--json"), keys("release", "--route", "notes", "--dry-run"))) {
            assertThat(run.out()).containsIgnoringCase("\\u001b[2J").matches("[ -~\\r\\n]*");
        }
        String key = "a\u001b[2J\n\u007f\u009b\u202e$1";
        assertThat(keys("show", key).out()).contains("a\\u001b[2J\\u000a\\u007f\\u009b\\u202e$1");
        assertThat(AdminClient.JSON
                        .readTree(keys("list", "--json").out())
                        .path("key")
                        .asText())
                .isEqualTo(key);
    }

    @Test
    void releasesTheKeysOfAFileAndFailsIfOneWasLeft() throws IOException {
        shop.unknown("a", "b", "c");
        shop.completed("done");
        Path file = Files.writeString(folder.resolve("keys.txt"), "\uFEFFa\r\nb\r\n\r\ndone\r\n");
        assertThat(keys("release", "--from", file.toString(), "--dry-run").err())
                .contains("would release 2 keys");
        Invocation run = keys("release", "--from", file.toString(), "--reason", "never ran");
        assertThat(run.exit()).isEqualTo(1);
        assertThat(run.err()).contains("2 keys released.", "1 key needs_force", "--force");
        assertThat(shop.list("")).containsExactlyInAnyOrder("c unknown", "done completed");
    }

    @Test
    void aCallThatCouldBeMisreadChangesNothing() throws IOException {
        shop.unknown("a");
        String file = Files.createFile(folder.resolve("none.txt")).toString();
        assertThat(keys("release", "--from", file, "--state", "unknown", "--reason", "r")
                        .err())
                .contains("has no keys");
        assertThat(keys("release", "", "--state", "unknown", "--reason", "r").exit())
                .isEqualTo(2);
        assertThat(keys("release", "--route", "", "--state", "unknown", "--reason", "r")
                        .exit())
                .isEqualTo(2);
        assertThat(keys("complete", "a", "--status", "200", "--body", "\uFFFD", "--reason", "r")
                        .err())
                .contains("locale");
        assertThat(keys("release", "--reason", "r").exit()).isEqualTo(2);
        assertThat(keys("release", "--state", "unknown").err()).contains("--reason");
        assertThat(shop.list("")).containsExactly("a unknown");
    }

    @Test
    void completesWithABodyByteForByte() throws IOException {
        shop.unknown("a");
        Path body = Files.write(folder.resolve("body"), new byte[] {0, -1, 10});
        Invocation run = keys(
                "complete",
                "a",
                "--status",
                "201",
                "-H",
                "Location: http://shop.test/7",
                "--body-file",
                body.toString(),
                "--reason",
                "ran");
        assertThat(run.exit()).as(run.err()).isZero();
        Message replay = shop.gateway.order("a");
        assertThat(replay.body()).containsExactly(0, -1, 10);
        assertThat(replay.header("Location")).isEqualTo("http://shop.test/7");
    }

    @Test
    void goesThroughEveryPage() throws Exception {
        int count = 2600;
        shop.manyUnknown("/orders", "key", count);
        assertThat(shop.get("/keys").json().path("next").isTextual()).isTrue();
        assertThat(keys("list", "--json").out().lines()).hasSize(count).doesNotHaveDuplicates();
        assertThat(keys("release", "--state", "unknown", "--reason", "r").err()).contains(count + " keys released.");
        assertThat(shop.list("")).isEmpty();
    }

    @Test
    void anExportMakesTheRoundTripOnceAndTheHistoryShowsIt() throws IOException {
        shop.unknown("=ran", "never", "undecided");
        List<String> rows = keys("list", "--state", "unknown", "--csv")
                .out()
                .lines()
                .map(row -> row.replaceFirst(
                        ",,,,,",
                        row.startsWith("\"'=ran")
                                ? ",complete,201,Location: /7,order 7,"
                                : row.startsWith("\"never") ? ",release,,,," : ",,,,,"))
                .toList();
        String file = Files.write(folder.resolve("decided.csv"), rows).toString();
        assertThat(keys("settle", file, "--dry-run").err())
                .contains("would complete 1 key, would release 1 key", "skipped: 1");
        assertThat(keys("settle", file, "--reason", "from the table").exit()).isZero();
        assertThat(shop.gateway.order("=ran").header("Location")).isEqualTo("/7");

        shop.unknown("never");
        assertThat(keys("settle", file, "--reason", "again").err()).contains("1 key claimed_later");
        assertThat(shop.list("state=unknown")).containsExactlyInAnyOrder("never unknown", "undecided unknown");
        assertThat(keys("history").out()).hasLineCount(3).contains("admin", "given status 201", "from the table");
    }

    @Test
    void aPlanKeepsTheRealRunToWhatItsDryRunShowed() throws IOException {
        shop.unknown("ran");
        shop.unknownAt("/orders/a", "shared", "Authorization: alice");
        shop.unknownAt("/orders/b", "shared", "Authorization: bob");
        String plan = folder.resolve("plan").toString();
        String file = Files.writeString(
                        folder.resolve("rows.csv"),
                        "key,action,status,body\nran,complete,201,{“id”:7}\nshared,complete,201,for alice\n")
                .toString();
        assertThat(keys("settle", file, "--dry-run", "--plan", plan).err())
                .contains("would complete 1 key", "Warning: Line 2: its body has curly quotes");
        keys(
                "release",
                "--id",
                shop.get("/keys?key=shared").json().at("/keys/0/id").asText(),
                "--reason",
                "r");
        assertThat(keys("settle", file, "--reason", "r", "--plan", plan).err())
                .contains("1 key completed. 1 not changed, 0 in doubt.", "1 key not_in_dry_run");

        keys("release", "--state", "unknown", "--dry-run", "--plan", plan);
        shop.unknown("later");
        assertThat(keys("settle", file, "--dry-run", "--plan", file).err()).contains("is not a plan");
        assertThat(keys("release", "--state", "unknown", "--reason", "r", "--plan", file)
                        .err())
                .contains("is not a plan");
        assertThat(keys("release", "--state", "unknown", "--reason", "r", "--plan", plan)
                        .err())
                .contains("1 key released.");
        assertThat(shop.list("state=unknown")).containsExactly("later unknown");
    }

    @Test
    void anOutageHalfWayIsCountedExactly() throws Exception {
        shop.close();
        try (RedisServer redis = RedisServer.start()) {
            shop = new AdminFixture(folder, redis.url());
            admin = shop.adminAddress();
            shop.manyUnknown("/orders", "key", 1300);
            // The store stops answering once the first call's results are printed.
            StringWriter out = new StringWriter() {
                @Override
                public void flush() {
                    redis.pause();
                }
            };
            StringWriter err = new StringWriter();
            int exit = Main.commandLine()
                    .setOut(new PrintWriter(out))
                    .setErr(new PrintWriter(err, true))
                    .execute(
                            "keys",
                            "release",
                            "--admin",
                            admin,
                            "--token-file",
                            token.toString(),
                            "--state",
                            "unknown",
                            "--reason",
                            "r");
            redis.resume();
            long released = out.toString().lines().count() - 1;
            assertThat(exit).isOne();
            assertThat(released).isBetween(1000L, 1299L);
            assertThat(err.toString())
                    .contains(
                            released + " keys released. " + (1300 - released) + " not changed, 0 in doubt.",
                            "The store is not available");
            Await.until(
                    "the rest are there",
                    () -> shop.get("/keys").json().path("keys").size() == 1300 - released);
            shop.gateway.close();
        }
    }

    @Test
    void theHistoryIsPagedAndSearched() throws IOException {
        for (String key : List.of("a", "b", "c")) {
            shop.unknown(key);
            keys("release", key, "--reason", "Ticket-" + key);
        }
        Invocation newest = keys("history", "--limit", "2");
        assertThat(newest.out()).hasLineCount(3).containsSubsequence("Ticket-b", "Ticket-c");
        Invocation older =
                keys("history", "--limit", "2", "--cursor", newest.err().strip().replaceFirst(".* ", ""));
        assertThat(older.out()).hasLineCount(2).contains("Ticket-a");
        assertThat(older.err()).isEmpty();
        assertThat(keys("history", "--search", "“ticket-B”").out())
                .hasLineCount(2)
                .contains("Ticket-b");
        assertThat(keys("history", "--cursor", "junk").exit()).isEqualTo(2);
        assertThat(keys("show", "a").err()).contains("does not prove that a request never ran");
    }

    @Test
    void aFileWithOneBadRowChangesNothing() throws IOException {
        shop.unknown("a", "b");
        Path file = Files.writeString(folder.resolve("bad.csv"), "key,action\na,release\nb,complete\n");
        assertThat(keys("settle", file.toString(), "--reason", "r").err()).contains("Line 3", "needs a status");
        Files.writeString(
                file,
                "key,id,action\nb,"
                        + shop.get("/keys?key=a").json().at("/keys/0/id").asText() + ",release");
        assertThat(keys("settle", file.toString(), "--reason", "r").err()).contains("key_mismatch");
        assertThat(shop.list("state=unknown")).hasSize(2);
    }

    @Test
    void saysWhyItCannotCall() throws IOException {
        Files.writeString(token, "not-the-one");
        for (Invocation run : List.of(keys("list"), keys("release", "a", "--reason", "r"))) {
            assertThat(run.exit()).isEqualTo(1);
            assertThat(run.err())
                    .contains("does not accept the token from " + token)
                    .doesNotContain("not-the-one");
        }
        admin = shop.backend.url();
        assertThat(keys("list").err()).contains("is not Semel's admin port");
        assertThat(shop.backend.calls())
                .singleElement()
                .matches(call -> call.request().header("Authorization") == null);
        admin = shop.adminAddress();
        shop.gateway.close();
        assertThat(keys("list").err()).contains("no gateway answers at " + admin);
        Files.delete(token);
        assertThat(keys("list").err()).contains("there is no admin token in " + token);
    }
}
