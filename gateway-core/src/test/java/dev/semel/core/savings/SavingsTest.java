package dev.semel.core.savings;

import static org.assertj.core.api.Assertions.assertThat;

import dev.semel.core.codec.Bytes;
import dev.semel.core.fake.FakeCluster;
import dev.semel.core.fake.FakeGateway;
import dev.semel.core.fake.FakeStore.Fate;
import dev.semel.core.fake.Timeline;
import dev.semel.core.http.DownstreamClient;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.http.WholeBody;
import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.savings.Savings.Kind;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SavingsTest {
    private final FakeCluster cluster = new FakeCluster(1);

    @BeforeEach
    void addRoute() {
        cluster.route(policy -> {});
    }

    private final class Member {
        final FakeGateway gateway = cluster.start();
        final SavingsCounter counter = new SavingsCounter();
        final SavingsBook book = new SavingsBook(
                gateway.contexts.get(0).store(),
                gateway.contexts.get(0).loop(),
                GatewayInstance.nameOf(gateway.instance.id()),
                counter);

        Member() {
            book.start();
        }

        void replay(String amount, String currency) {
            Request request = new Request(
                    HttpMethod.POST,
                    "/",
                    new DefaultHttpHeaders(),
                    WholeBody.of(Bytes.EMPTY),
                    DownstreamClient.NONE,
                    gateway.contexts.get(0).loop(),
                    gateway.memory.open());
            request.setRoute("pay");
            request.stats().replayedCaptures = Map.of("amount", amount, "currency", currency);
            counter.add(request, Outcome.REPLAYED);
        }

        Savings today() {
            return cluster.await(book.read(1)).lastEntry().getValue();
        }
    }

    @Test
    void noFaultOfTheStoreLosesACountOrDoublesOne() {
        List<Member> members = List.of(new Member(), new Member(), new Member());
        List<Fate> fates = List.of(Fate.values());
        cluster.store.lateByMillis = () -> 2000 + cluster.random.nextLong(6000);
        cluster.store.fates = command ->
                command.name().startsWith(SavingsDay.NAME_PREFIX) && cluster.random.nextBoolean()
                        ? fates.get(cluster.random.nextInt(fates.size()))
                        : Fate.ANSWERED;
        for (int i = 0; i < 3000; i++) {
            members.get(cluster.random.nextInt(3)).replay("0.10", "eur");
            cluster.time.advance(cluster.random.nextLong(400));
        }
        cluster.store.fates = command -> Fate.ANSWERED;
        members.forEach(member -> cluster.await(member.book.stop()));
        cluster.time.advance(20_000);

        Savings saved = new Member().today();
        assertThat(saved.count("pay", Kind.REPLAYED)).isEqualTo(3000);
        assertThat(saved.amounts("pay")).isEqualTo(Map.of("EUR", new BigDecimal("300.00")));
    }

    @Test
    void sumsAreExactAndKeepCurrenciesApart() {
        Member member = new Member();
        member.replay("9007199254740993.01", "USD");
        member.replay(" 1e2 ", "usd");
        member.replay("500", "JPY");
        member.replay("7", "");
        List.of("", "1,50", "NaN", "1e999999999", "9".repeat(100)).forEach(amount -> member.replay(amount, "EUR"));
        member.replay("1", "<b>EUR</b>");

        Savings saved = member.today();
        assertThat(saved.amounts("pay")).hasToString("{=7, JPY=500, USD=9007199254741093.01}");
        assertThat(saved.count("pay", Kind.NO_AMOUNT)).isEqualTo(6);
        assertThat(saved.count("pay", Kind.REPLAYED)).isEqualTo(10);
    }

    @Test
    void madeUpCurrenciesCannotGrowTheTable() {
        Member member = new Member();
        for (int i = 0; i < 5000; i++) {
            member.replay("1", "C" + i);
            cluster.time.advance(1);
        }
        cluster.time.advance(2000);
        Savings saved = member.today();
        assertThat(saved.amounts("pay")).hasSize(2000);
        assertThat(saved.count("pay", Kind.NO_AMOUNT)).isEqualTo(3000);
    }

    @Test
    void aCountKeepsItsDayThroughAnOutageOverMidnight() {
        long day = TimeUnit.DAYS.toMillis(1);
        cluster.time.advance(day - Timeline.START_MILLIS % day - 20_000);
        Member member = new Member();
        cluster.store.down = true;
        member.replay("1", "EUR");
        cluster.time.advance(40_000);
        member.replay("2", "EUR");
        cluster.store.down = false;
        cluster.time.advance(5000);

        Map<LocalDate, Savings> days = cluster.await(member.book.read(3));
        assertThat(days.values())
                .map(saved -> saved.amounts("pay").toString())
                .containsExactly("{}", "{EUR=1}", "{EUR=2}");
    }

    @Test
    void aCopyAddsWhatIsSeparateAndNothingTwice() {
        List<List<String>> one = with(List.of(), "a", 1, 5);
        List<List<String>> later = with(one, "b", 1, 2);
        List<List<String>> both = SavingsDay.merge(later, with(List.of(), "c", 1, 10));

        assertThat(replayed(SavingsDay.merge(one, later))).isEqualTo(7);
        assertThat(SavingsDay.merge(later, one)).isEqualTo(later);
        assertThat(replayed(both)).isEqualTo(17);
        assertThat(SavingsDay.merge(both, later)).isEqualTo(both);
    }

    private static List<List<String>> with(List<List<String>> rows, String gateway, long batch, long replays) {
        Savings added = new Savings();
        added.add(new Savings.Item("pay", Kind.REPLAYED), Savings.Total.of(replays));
        return new SavingsDay(rows).with(gateway, batch, added).toRows();
    }

    private static long replayed(List<List<String>> rows) {
        return new SavingsDay(rows).savings.count("pay", Kind.REPLAYED);
    }
}
