package dev.semel.core.claim;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore;
import dev.semel.core.fake.GuardFixture;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.ledger.KeyAdmin;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.ResponseCipher;
import dev.semel.core.record.StoreNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several callers use one key text, so all but the first have overflow records. */
class SharedKeyTest extends GuardFixture {
    private static RequestBuilder orderOf(String caller) {
        return RequestBuilder.keyed("1").as(caller).body("{\"for\":\"" + caller + "\"}");
    }

    @Test
    void aNewKeyIsOneValueAndADuplicateIsOneRead() {
        call(orderOf("alice"));
        assertThat(store.names())
                .filteredOn(name -> name.startsWith(StoreNames.group("1")))
                .hasSize(1);
        IntStream.range(0, 32).forEach(i -> call(orderOf("alice")));
        int before = store.commands;
        assertThat(outcome(orderOf("alice"))).isEqualTo(Outcome.REPLAYED);
        assertThat(store.commands - before).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 40})
    void laterCallersKeepTheirKeysWhenTheFirstOnesExpires(int callers) {
        cluster.route(route -> route.ttl = Duration.ofMinutes(10));
        call(orderOf("first"));
        time.advance(400_000);
        List<RequestBuilder> later =
                IntStream.range(0, callers).mapToObj(i -> orderOf("caller" + i)).toList();
        assertThat(later).map(this::outcome).containsOnly(Outcome.EXECUTED);
        assertThat(cluster.list(gateway().keyAdmin(), "1", null)).hasSize(callers + 1);

        time.advance(400_000);
        assertThat(later).map(this::outcome).containsOnly(Outcome.REPLAYED);
        assertThat(outcome(orderOf("caller1").as("refreshed"))).isEqualTo(Outcome.CREDENTIALS_CHANGED);
        assertThat(outcome(orderOf("first"))).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void nothingOutlivesTheLastRecordByLong() {
        cluster.route(route -> route.ttl = Duration.ofMinutes(1));
        call(orderOf("alice"));
        call(orderOf("bob"));
        backend.next(BackendScript.status(400));
        call(orderOf("carol"));
        time.advance(125_000);
        assertThat(store.names()).noneMatch(name -> name.startsWith(StoreNames.group("1")));
    }

    @Test
    void anUnknownOverflowRecordIsHeldPastItsTtl() {
        cluster.route(route -> route.ttl = Duration.ofSeconds(1));
        call(orderOf("alice"));
        backend.next(BackendScript.reset());
        call(orderOf("bob"));
        time.advance(1_000_000);
        assertThat(outcome(orderOf("bob"))).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(outcome(orderOf("bob").as("refreshed"))).isEqualTo(Outcome.CREDENTIALS_CHANGED);
    }

    @Test
    void aRefreshedTokenIsRefusedAtOnceThoughTheIndexWasLost() {
        call(orderOf("alice"));
        call(orderOf("bob"));
        time.advance(100);
        store.names('x').forEach(store::remove);
        assertThat(outcome(orderOf("bob").as("refreshed"))).isEqualTo(Outcome.CREDENTIALS_CHANGED);
    }

    @Test
    void aClaimThatWakesAndWithdrawsLeavesTheNextOneGuarded() {
        call(orderOf("alice"));
        FakeGateway other = cluster.startReady();
        store.fates = command -> {
            if (command.name().startsWith(StoreNames.group("1") + "c")) {
                gateway().process.pause(40_000);
                cluster.healStore();
            }
            return FakeStore.Fate.ANSWERED;
        };
        send(orderOf("bob"));
        time.advance(20_000);
        KeyAdmin admin = other.keyAdmin();
        cluster.await(admin.release(cluster.list(admin, "1", KeyState.UNKNOWN).get(0)));
        assertThat(other.call(orderOf("bob")).outcome()).isEqualTo(Outcome.EXECUTED);
        time.advance(30_000);
        assertThat(other.call(orderOf("bob").as("refreshed")).outcome()).isEqualTo(Outcome.CREDENTIALS_CHANGED);
    }

    @Test
    void keysHoldWhileSecretsAreAddedAndRotated() {
        cluster.route(route -> {});
        List<List<String>> stages = List.of(List.of(), List.of("old"), List.of("new", "old"));
        for (int stage = 0; stage < stages.size(); stage++) {
            cluster.secrets = new ResponseCipher(stages.get(stage));
            FakeGateway gateway = cluster.startReady();
            for (int earlier = 0; earlier < stage; earlier++) {
                assertThat(gateway.call(orderOf("b" + earlier)).outcome()).isEqualTo(Outcome.REPLAYED);
                assertThat(gateway.call(orderOf("b" + earlier).as("refreshed")).outcome())
                        .isEqualTo(Outcome.CREDENTIALS_CHANGED);
            }
            assertThat(gateway.call(orderOf("a" + stage)).outcome()).isEqualTo(Outcome.EXECUTED);
            assertThat(gateway.call(orderOf("b" + stage)).outcome()).isEqualTo(Outcome.EXECUTED);
        }
    }

    @Test
    void aResponseIsReplayedThoughAnUnusedClaimLiesUnderAnotherSecret() {
        cluster.secrets = new ResponseCipher(List.of("old", "new"));
        call(orderOf("first"));
        cluster.secrets = new ResponseCipher(List.of("new", "old"));
        FakeGateway rotated = cluster.startReady();
        store.fates = command -> command.verb().equals("putIfAbsent") && StoreNames.LIVE.isOverflow(command.name())
                ? FakeStore.Fate.LANDS_LATE
                : FakeStore.Fate.ANSWERED;
        assertThat(outcome(orderOf("bob"))).isEqualTo(Outcome.STORE_UNAVAILABLE);
        gateway().process.crash();
        cluster.healStore();
        assertThat(rotated.call(orderOf("bob")).outcome()).isEqualTo(Outcome.EXECUTED);

        time.advance(40_000);
        assertThat(store.names('k')).hasSize(3);
        assertThat(rotated.call(orderOf("bob")).outcome()).isEqualTo(Outcome.REPLAYED);
    }

    /** Whoever could work out a stored hash without the secret could test a guess against it. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withASecretNoStoredHashFollowsFromTheRequestAlone(boolean isDoubleClick) {
        cluster.route(route -> route.key = isDoubleClick ? new IdempotencyPolicy.KeySource.DoubleClick() : route.key);
        List<Set<Object>> hashes = new ArrayList<>();
        for (String secret : List.of("one secret", "another")) {
            cluster.secrets = new ResponseCipher(List.of(secret));
            FakeGateway gateway = cluster.startReady();
            gateway.call(orderOf("alice").header("X-Pin", "1234"));
            gateway.call(orderOf("bob").header("X-Pin", "1234"));
            time.advance(100);
            Set<Object> found = new HashSet<>();
            for (String name : store.names('k')) {
                RequestSummary summary = KeyRecord.decode(store.get(name)).summary();
                found.addAll(List.of(
                        summary.hashes().owner(),
                        summary.hashes().exact(),
                        summary.hashes().canonical()));
                Stream.of(
                                RecordAttributes.Tag.CALLER_ID,
                                RecordAttributes.Tag.HEADER_HASHES,
                                RecordAttributes.Tag.UNCLASSIFIED_HASH)
                        .forEach(tag ->
                                found.add(requireNonNull(summary.attributes().get(tag))));
            }
            List<String> names = store.names().stream()
                    .filter(name -> !name.startsWith("{beat") && !name.startsWith("{gateways}"))
                    .toList();
            names.stream()
                    .filter(name -> isDoubleClick || name.length() > StoreNames.GROUP_CHARS + 1)
                    .forEach(found::add);
            names.forEach(store::remove);
            hashes.add(found);
        }
        assertThat(hashes.get(0)).hasSizeGreaterThan(10).doesNotContainAnyElementsOf(hashes.get(1));
    }
}
