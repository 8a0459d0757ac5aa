package dev.semel.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.server.testing.Await;
import dev.semel.server.testing.Message;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the keys API does on every store. */
abstract class KeysApiContract {
    @TempDir
    Path folder;

    AdminFixture shop;

    abstract String emptyStore();

    @BeforeEach
    void start() throws Exception {
        shop = new AdminFixture(folder, emptyStore());
    }

    @AfterEach
    void stop() throws IOException {
        shop.close();
    }

    List<String> release(String members) throws IOException {
        return AdminFixture.pairs(
                shop.post("/keys/release", "{'reason':'checked'," + members + "}"), "results", "result");
    }

    @Test
    void looksUpAKeyOfAnyCallerWithoutShowingItsResponse() throws Exception {
        shop.completed("a+b c;d", "Authorization: Bearer alice");
        shop.completed("other");
        Message response = shop.get("/keys?key=a%2Bb+c;d");
        assertThat(response.json().path("keys")).hasSize(1);
        JsonNode record = response.json().at("/keys/0");
        assertThat(Stream.of("key", "state", "route", "method", "path", "status")
                        .map(name -> record.path(name).asText()))
                .containsExactly("a+b c;d", "completed", "orders", "POST", "/orders", "201");
        assertThat(record.path("gateway")).isEqualTo(shop.get("/status").json().path("gateway"));
        assertThat(Instant.parse(record.path("claimedAt").asText()))
                .isBeforeOrEqualTo(Instant.parse(record.path("updatedAt").asText()));
        assertThat(response.text()).doesNotContain("secret", "alice");
        assertThat(shop.list("id=" + PercentEncoding.encode(record.path("id").asText())))
                .containsExactly("a+b c;d completed");
        assertThat(shop.list("key=never")).isEmpty();
    }

    @Test
    void listsAndCountsByStateRouteAndGateway() throws Exception {
        shop.completed("done");
        shop.unknown("lost");
        shop.unknownAt("/refunds/1", "refund");
        shop.processing("busy");
        assertThat(shop.list("state=unknown")).containsExactlyInAnyOrder("lost unknown", "refund unknown");
        assertThat(shop.list("state=Processing")).containsExactly("busy processing");
        assertThat(shop.list("route=refunds")).containsExactly("refund unknown");
        assertThat(shop.list(
                        "gateway=" + shop.get("/status").json().path("gateway").asText()))
                .hasSize(4);
        assertThat(shop.list("gateway=0123456789abcdef")).isEmpty();
        assertThat(shop.get("/keys/count?state=unknown").json().path("count").asInt())
                .isEqualTo(2);
    }

    @Test
    void aBulkReleaseTakesOnlyUnknownKeysOfItsFilterAndLetsEachRunOnce() throws Exception {
        shop.completed("done");
        shop.unknown("lost");
        shop.unknownAt("/refunds/1", "refund");
        shop.processing("busy");
        assertThat(release("'route':'orders','dryRun':true")).containsExactly("lost would_release");
        assertThat(shop.gateway.order("lost").summary()).isEqualTo("502 outcome_unknown");

        assertThat(release("'route':'orders'")).containsExactly("lost released");
        assertThat(shop.gateway.order("lost").summary()).isEqualTo("201");
        assertThat(shop.gateway.order("lost").summary()).isEqualTo("201 replayed");
        assertThat(shop.gateway.order("done").summary()).isEqualTo("201 replayed");
        assertThat(shop.list("state=unknown")).containsExactly("refund unknown");
    }

    @Test
    void saysForEachNamedKeyWhatChangedAndWhatDidNot() throws Exception {
        shop.completed("done");
        shop.unknown("lost");
        shop.processing("busy");
        Message response = shop.post("/keys/release", "{'reason':'r','keys':['done','lost','busy','typo']}");
        assertThat(AdminFixture.pairs(response, "results", "result"))
                .containsExactlyInAnyOrder(
                        "done needs_force", "lost released", "busy still_processing", "typo not_found");
        assertThat(response.text()).contains("\"changed\":1,\"unchanged\":3,\"inDoubt\":0");
        assertThat(release("'keys':['done','busy'],'force':true"))
                .containsExactly("done released", "busy still_processing");
        assertThat(shop.list("")).containsExactly("busy processing");
    }

    @Test
    void aKeyWithSeveralRecordsIsSettledOnlyWhenThatIsAskedFor() throws Exception {
        for (String caller : List.of("a", "b", "c")) {
            shop.unknownAt("/orders/" + caller, "1", "Authorization: " + caller);
        }
        assertThat(release("'keys':['1']")).hasSize(3).containsOnly("1 several_records");
        String id = shop.get("/keys?key=1").json().at("/keys/0/id").asText();
        assertThat(release("'ids':['" + id + "']")).containsExactly("1 released");
        assertThat(release("'keys':['1'],'allRecords':true")).containsExactly("1 released", "1 released");
    }

    @Test
    void aKeyThatRanAgainSinceItWasListedIsLeftAlone() throws Exception {
        shop.unknown("lost");
        JsonNode listing = shop.get("/keys?state=unknown").json();
        Await.until(
                "the store's clock has moved on",
                () -> !shop.get("/keys").json().path("asOf").equals(listing.path("asOf")));
        release("'keys':['lost']");
        shop.unknown("lost");
        String before = ",'before':'" + listing.path("asOf").asText() + "'";
        assertThat(release("'ids':['" + listing.at("/keys/0/id").asText() + "']" + before))
                .containsExactly("lost claimed_later");
        assertThat(release("'state':'unknown'" + before)).isEmpty();
    }

    @Test
    void aConfirmationHoldsForOneClaimAndOneRowsResponse() throws Exception {
        shop.unknown("lost");
        String file = "{'file':'key,action,status,body\\nlost,complete,201,%s',%s}";
        String confirmation = shop.post("/keys/settle", file.formatted("one", "'dryRun':true"))
                .json()
                .at("/results/0/confirmation")
                .asText();
        String confirmed = "'reason':'r','confirmations':['" + confirmation + "']";
        assertThat(AdminFixture.pairs(
                        shop.post("/keys/settle", file.formatted("other", confirmed)), "results", "result"))
                .containsExactly("lost not_in_dry_run");
        assertThat(release("'keys':['lost'],'confirmations':['" + confirmation + "']"))
                .containsExactly("lost not_in_dry_run");
        assertThat(release("'state':'unknown','confirmations':[]")).containsExactly("lost not_in_dry_run");

        release("'keys':['lost']");
        shop.unknownAt("/orders", "lost", "Authorization: another");
        assertThat(AdminFixture.pairs(shop.post("/keys/settle", file.formatted("one", confirmed)), "results", "result"))
                .containsExactly("lost not_in_dry_run");
    }

    @Test
    void onlyALookUpTakesOtherSpellings() throws Exception {
        shop.unknownAt("/orders?customer=O%E2%80%99Neil", "lost");
        assertThat(shop.list("captured=%22O'Neil%22")).containsExactly("lost unknown");
        assertThat(shop.list("key=%E2%80%8B%C2%ABlost%C2%BB")).containsExactly("lost unknown");
        assertThat(release("'captured':'O\\u0027Neil'")).isEmpty();
        assertThat(release("'keys':['“lost”']")).containsExactly("“lost” not_found");
    }

    @Test
    void aCompletedKeyReplaysTheGivenResponse() throws Exception {
        shop.completed("done");
        shop.unknown("lost");
        Message response = shop.post("/keys/complete", """
            {'reason':'it ran','keys':['lost','done'],
             'answer':{'status':201,'headers':{'Location':'/orders/7','Link':['<a>','<b>']},'body':'bestätigt'}}""");
        assertThat(AdminFixture.pairs(response, "results", "result"))
                .containsExactly("lost completed", "done not_unknown");
        Message replay = shop.gateway.order("lost");
        assertThat(replay.summary()).isEqualTo("201 replayed");
        assertThat(replay.text()).isEqualTo("bestätigt");
        assertThat(replay.headers().getAll("Link")).containsExactly("<a>", "<b>");
        assertThat(shop.gateway.order("done").text()).isEqualTo("secret answer 1");
        assertThat(shop.backend.runs()).isEqualTo(2);
    }

    @Test
    void anUnknownKeySaysWhichOrderItWasAndWhy() throws Exception {
        shop.unknownAt("/orders?customer=J%C3%BCrgen", "lost", "X-Request-Id: req-7", "Authorization: alice");
        shop.unknownAt("/orders?customer=other", "other");
        JsonNode record = shop.get("/keys?state=unknown&captured=customer%3DJ%C3%BCrgen")
                .json()
                .at("/keys/0");
        assertThat(Stream.of("/captured/customer", "/requestId", "/target", "/unknownReason")
                        .map(field -> record.at(field).asText()))
                .containsExactly("Jürgen", "req-7", shop.backend.url(), "unclear_response");
        assertThat(Instant.parse(record.path("expiresAt").asText()))
                .isAfter(Instant.now().plus(Duration.ofDays(29)));
        assertThat(shop.list("caller=" + record.path("caller").asText())).containsExactly("lost unknown");
    }

    @Test
    void erasingACustomerKeepsTheirKeys() throws Exception {
        Callable<Message> order = () -> shop.gateway.send("POST", "/orders?customer=c7", "", "Idempotency-Key: done");
        order.call();
        shop.unknownAt("/orders?customer=c7", "lost");
        shop.completed("other");
        assertThat(AdminFixture.pairs(
                        shop.post("/keys/erase", "{'captured':'c7','reason':'asked'}"), "results", "result"))
                .containsExactlyInAnyOrder("done erased", "lost erased");

        assertThat(order.call().summary()).isEqualTo("410 response_not_kept");
        assertThat(shop.gateway.order("other").summary()).isEqualTo("201 replayed");
        assertThat(shop.list("state=unknown")).containsExactly("lost unknown");
        assertThat(shop.get("/keys").text() + shop.get("/history").text())
                .contains("asked")
                .doesNotContain("\"c7\"");
    }

    @Test
    void theGaugeFollowsTheStore() throws Exception {
        shop.unknown("a", "b", "c");
        Await.until("three keys are counted", () -> shop.gateway.metric("semel_unknown_keys") == 3);
        release("'keys':['a']");
        Await.until("two keys are counted", () -> shop.gateway.metric("semel_unknown_keys") == 2);
    }
}
