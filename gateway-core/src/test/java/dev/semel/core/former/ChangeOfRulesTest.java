package dev.semel.core.former;

import static dev.semel.core.former.RuledGateway.routes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.semel.core.codec.Bytes;
import dev.semel.core.fake.BackendScript;
import dev.semel.core.fake.FakeExchange;
import dev.semel.core.fake.FakeJwtVerifiers;
import dev.semel.core.fake.FakeStore;
import dev.semel.core.fake.GuardFixture;
import dev.semel.core.fake.PolicyBuilder;
import dev.semel.core.fake.RequestBuilder;
import dev.semel.core.http.Outcome;
import dev.semel.core.policy.IdempotencyPolicy.Caller;
import dev.semel.core.policy.IdempotencyPolicy.KeySource;
import dev.semel.core.policy.RoutePolicy;
import dev.semel.core.policy.Verification;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("UnnecessaryLambda") // The settings are combined with andThen.
class ChangeOfRulesTest extends GuardFixture {
    private static final Consumer<PolicyBuilder> DEFAULTS = route -> {};
    private static final Consumer<PolicyBuilder> BY_ORDER = route -> route.businessKey("json:/order_no");
    private static final Consumer<PolicyBuilder> BY_USER =
            route -> route.caller = new Caller.Selected(PolicyBuilder.selectors("header:X-User-Id"));
    private static final Consumer<PolicyBuilder> BY_NOBODY = route -> route.caller = new Caller.None();
    private static final Consumer<PolicyBuilder> BY_JWT =
            route -> route.caller = FakeJwtVerifiers.caller("login", "sub");
    private static final Consumer<PolicyBuilder> BY_INTROSPECTION =
            route -> route.caller = new Caller.Verified(new Verification.Introspect(
                    URI.create("https://login/hunter2"),
                    null,
                    "semel",
                    "hunter2",
                    List.of(),
                    List.of("sub"),
                    Duration.ZERO));
    private static final Consumer<PolicyBuilder> DOUBLE_CLICKS = route -> route.key = new KeySource.DoubleClick();

    private final List<RuledGateway> started = new ArrayList<>();

    @AfterEach
    void exit() {
        cluster.healStore();
        started.stream().filter(each -> !each.gateway.process.isDead()).forEach(each -> cluster.await(each.exit()));
    }

    private RuledGateway start(List<RoutePolicy> routes) {
        RuledGateway gateway = new RuledGateway(cluster);
        started.add(gateway);
        cluster.await(gateway.load(routes));
        return gateway;
    }

    private RuledGateway restart(RuledGateway old, List<RoutePolicy> routes) {
        cluster.await(old.exit());
        return start(routes);
    }

    private static RequestBuilder order(String user, int number) {
        return RequestBuilder.keyed("cart-" + number)
                .as(FakeJwtVerifiers.token("{\"iss\":\"login\",\"sub\":\"" + user + "\"}", 0))
                .header("X-User-Id", user)
                .body("{\"order_no\":" + number + "}");
    }

    private static Outcome outcome(RuledGateway gateway, RequestBuilder request) {
        return gateway.serving().call(request).outcome();
    }

    static Stream<Arguments> changes() {
        Consumer<PolicyBuilder> blind =
                route -> route.caller = new Caller.Auto(List.of(), PolicyBuilder.selectors("header:X-Shop-Id"));
        Consumer<PolicyBuilder> scoped = route -> route.scope = "shop";
        Consumer<PolicyBuilder> otherIssuer = route -> route.caller = FakeJwtVerifiers.caller("earlier", "sub");
        return Stream.of(
                arguments(DEFAULTS, BY_ORDER, Outcome.REPLAYED),
                arguments(BY_ORDER, DEFAULTS, Outcome.REPLAYED),
                arguments(DEFAULTS, scoped, Outcome.REPLAYED),
                arguments(DEFAULTS, BY_USER, Outcome.REPLAYED),
                arguments(DEFAULTS, BY_JWT, Outcome.REPLAYED),
                arguments(DEFAULTS, DOUBLE_CLICKS, Outcome.REPLAYED),
                arguments(DOUBLE_CLICKS, DEFAULTS, Outcome.CREDENTIALS_CHANGED),
                arguments(BY_JWT, BY_NOBODY, Outcome.REPLAYED),
                arguments(BY_INTROSPECTION, BY_INTROSPECTION.andThen(BY_ORDER), Outcome.REPLAYED),
                arguments(BY_NOBODY, DEFAULTS, Outcome.CREDENTIALS_CHANGED),
                arguments(blind, DEFAULTS, Outcome.CREDENTIALS_CHANGED),
                arguments(BY_JWT, BY_USER, Outcome.CREDENTIALS_CHANGED),
                arguments(otherIssuer, BY_JWT, Outcome.CREDENTIALS_CHANGED),
                arguments(BY_INTROSPECTION, BY_JWT.andThen(BY_ORDER), Outcome.CREDENTIALS_CHANGED));
    }

    @ParameterizedTest
    @MethodSource("changes")
    void aKeyFromBeforeIsReplayedOnlyToAProvenCaller(
            Consumer<PolicyBuilder> before, Consumer<PolicyBuilder> after, Outcome retry) {
        RuledGateway old = start(routes(before));
        outcome(old, order("alice", 1));
        RuledGateway next = restart(old, routes(after));

        assertThat(outcome(next, order("alice", 1))).isEqualTo(retry);
        assertThat(Stream.of(2, 2))
                .map(number -> outcome(next, order("alice", number)))
                .containsExactly(Outcome.EXECUTED, Outcome.REPLAYED);
        assertThat(store.names())
                .map(name -> Bytes.of(store.get(name)).octets())
                .noneMatch(value -> value.contains("hunter2"));
    }

    @Test
    void anotherCallersKeyOfTheSameTextStillRuns() {
        RuledGateway gateway = start(routes(BY_USER));
        outcome(gateway, order("alice", 1));
        cluster.await(gateway.load(routes(BY_JWT)));
        assertThat(outcome(gateway, order("bob", 1))).isEqualTo(Outcome.EXECUTED);
    }

    @Test
    void aGatewayThatCannotReadTheRulesClaimsNothing() {
        RuledGateway old = start(routes(DEFAULTS));
        time.advance(1000);
        store.fates = command -> command.name().startsWith("{rules}")
                        && command.from() == old.gateway.contexts.get(0).loop()
                ? FakeStore.Fate.REFUSED
                : FakeStore.Fate.ANSWERED;
        assertThat(outcome(start(routes(BY_ORDER)), order("alice", 1))).isEqualTo(Outcome.EXECUTED);

        assertThat(outcome(old, order("alice", 1))).isEqualTo(Outcome.STORE_UNAVAILABLE);
        cluster.healStore();
        assertThat(outcome(old, order("alice", 1))).isEqualTo(Outcome.REPLAYED);
    }

    @Test
    void aKeyedPutFromBeforeStaysGuardedWhereOnlyPostsAreNow() {
        RuledGateway gateway = start(routes(DEFAULTS));
        RequestBuilder put =
                RequestBuilder.of("PUT", "/pay").header("Idempotency-Key", "k").as("alice");
        outcome(gateway, put);
        cluster.await(gateway.load(routes(DOUBLE_CLICKS)));
        assertThat(outcome(gateway, put)).isEqualTo(Outcome.REPLAYED);
    }

    @Test
    void aNewScopeWorksAtOnceForNewKeys() {
        RuledGateway gateway = start(routes(DEFAULTS));
        cluster.await(gateway.load(routes(
                route -> {
                    route.path = "/payments";
                    route.scope = "payments";
                },
                DEFAULTS)));
        assertThat(Stream.of("/orders", "/payments"))
                .map(path -> outcome(gateway, order("alice", 1).to(path)))
                .containsOnly(Outcome.EXECUTED);
    }

    @Test
    void aRequestWithOnlyItsFormerKeyIsGuardedIfItRanBefore() {
        RuledGateway gateway = start(routes(DEFAULTS));
        outcome(gateway, RequestBuilder.keyed("before"));
        cluster.await(gateway.load(routes(BY_ORDER)));
        time.advance(20_000);
        assertThat(Stream.of("before", "after"))
                .map(key -> outcome(gateway, RequestBuilder.keyed(key)))
                .containsExactly(Outcome.REPLAYED, Outcome.PASSED);
    }

    @Test
    void requestsThatRaceUnderAnotherGatewaysRulesShareNoResponse() {
        start(routes(BY_NOBODY));
        RuledGateway next = start(routes(BY_ORDER));
        List<FakeExchange> racing = Stream.of("alice", "bob")
                .map(user -> next.serving().send(RequestBuilder.keyed("k").as(user), 0))
                .toList();
        assertThat(racing)
                .map(exchange -> exchange.await().outcome())
                .containsExactlyInAnyOrder(Outcome.EXECUTED, Outcome.CREDENTIALS_CHANGED);
    }

    @Test
    void aRejectionFromBeforeStillGivesWayAndNeverRunsAgain() {
        RuledGateway gateway = start(routes(DEFAULTS));
        backend.next(BackendScript.status(402));
        outcome(gateway, order("alice", 1));
        cluster.await(gateway.load(routes(BY_ORDER)));

        assertThat(outcome(gateway, order("alice", 1))).isEqualTo(Outcome.REPLAYED);
        assertThat(outcome(gateway, order("alice", 1).body("{\"order_no\":1,\"card\":2}")))
                .isEqualTo(Outcome.EXECUTED);
        assertThat(outcome(gateway, order("alice", 1))).isNotEqualTo(Outcome.EXECUTED);
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void aRequestThatOutlastsAReloadIsSeenByTheNewRules() {
        RuledGateway gateway = start(routes(route -> route.ttl = Duration.ofSeconds(10)));
        FakeExchange slow = gateway.serving().send(order("alice", 1).uploadingFor(60_000), 1);
        cluster.await(gateway.load(routes(BY_ORDER)));

        assertThat(slow.await().outcome()).isEqualTo(Outcome.EXECUTED);
        assertThat(outcome(gateway, order("alice", 1))).isEqualTo(Outcome.REPLAYED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void formerRulesCostNothingOnceTheirLastKeyHasExpired(boolean shared) {
        store.shared = shared;
        RuledGateway old = start(routes(route -> {
            route.ttl = Duration.ofSeconds(30);
            route.holdUnknown = Duration.ofMinutes(3);
            route.settleTimeout = Duration.ofSeconds(5);
        }));
        time.advance(1000);
        int usual = callsFor(old, 1);
        backend.next(BackendScript.reset());
        outcome(old, order("alice", 2));
        RuledGateway next = restart(old, routes(BY_ORDER));

        time.advance(170_000);
        assertThat(outcome(next, order("alice", 2))).isEqualTo(Outcome.OUTCOME_UNKNOWN);
        assertThat(callsFor(next, 3)).isGreaterThan(usual);
        time.advance(60_000);
        assertThat(callsFor(next, 4)).isEqualTo(usual);
        assertThat(store.names()).filteredOn(name -> name.startsWith("{rules}")).hasSize(2);
    }

    private int callsFor(RuledGateway gateway, int number) {
        List<FakeStore.Command> calls = new ArrayList<>();
        store.observer = (command, fate, before, after) -> calls.add(command);
        assertThat(gateway.serving().send(order("alice", number), 1).await().outcome())
                .isEqualTo(Outcome.EXECUTED);
        return (int) calls.stream()
                .filter(call -> call.from() == gateway.gateway.contexts.get(1).loop())
                .count();
    }

    @Test
    void rulesThatTheStoreLosesAreWrittenBack() {
        RuledGateway gateway = start(routes(DEFAULTS));
        outcome(gateway, order("alice", 1));
        cluster.await(gateway.load(routes(BY_USER)));
        store.restartEmpty();

        RuledGateway newcomer = start(routes(BY_ORDER));
        time.advance(1000);
        assertThat(outcome(newcomer, order("alice", 1))).isEqualTo(Outcome.RESPONSE_NOT_KEPT);
    }

    @Test
    void oneChangeTooManyIsRefusedButRoutesThatNameKeysAlikeAreNone() {
        RuledGateway gateway = start(routes(DEFAULTS));
        for (int i = 1; i < 32; i++) {
            String name = "s" + i;
            cluster.await(gateway.load(routes(route -> route.scope = name)));
        }
        assertThatThrownBy(() -> cluster.await(gateway.load(routes(BY_ORDER))))
                .hasCauseInstanceOf(UnsafeRulesException.class)
                .hasMessageContaining("Keep one of those");
        assertThat(outcome(gateway, order("alice", 1))).isEqualTo(Outcome.EXECUTED);

        cluster.await(gateway.load(routes(route -> route.path = "/new", route -> route.guarded = false, DEFAULTS)));
    }

    @Test
    void keysThatCouldNotBeFoundAgainHoldTheirCallerUntilTheGuardWasOff() {
        RuledGateway gateway = start(
                routes(DOUBLE_CLICKS.andThen(BY_INTROSPECTION).andThen(route -> route.ttl = Duration.ofSeconds(10))));
        assertThatThrownBy(() -> cluster.await(gateway.load(routes(DOUBLE_CLICKS))))
                .hasMessageContaining("idempotency: false");

        cluster.await(gateway.load(routes(route -> route.guarded = false)));
        time.advance(40_000);
        cluster.await(gateway.load(routes(DOUBLE_CLICKS)));
    }

    @Test
    void theStoredFormNeverChanges() {
        RuleSet rules =
                RuleSet.of(routes(BY_JWT.andThen(BY_ORDER).andThen(route -> route.path = "/pay"), DOUBLE_CLICKS));
        assertThat(rules.definition().octets().strip().replace('"', '\'')).isEqualTo("""
                {'rules':[{'path':'/pay','methods':[],'ttl':'PT24H','scope':'','holds':'ENDPOINT','key':[['json:/order_no']],\
                'format1Key':[['json:/order_no']],'issuers':['login'],'claims':['sub'],'caller':'jwt','identity':[],'ignore':[]},\
                {'path':'/**','methods':[],'ttl':'PT24H','scope':'','protocol':'HTTP','notCompared':[],'caller':'auto',\
                'identity':[],'ignore':[]},{'path':'/**','methods':[],'ttl':'PT0S'}]}""");
        assertThat(RuleSetJson.write(RuleSetJson.read(rules.definition()))).isEqualTo(rules.definition());
    }
}
