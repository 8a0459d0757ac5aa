package dev.semel.core.savings;

import dev.semel.core.details.RequestDetails;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Request;
import dev.semel.core.savings.Savings.Item;
import dev.semel.core.savings.Savings.Kind;
import dev.semel.core.savings.Savings.Total;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;

/** Counts the duplicates that this gateway stops, until {@link SavingsBook} takes them. Any thread may call. */
public final class SavingsCounter {
    /** Bounded, so that no client can make a sum long. */
    private static final Pattern DECIMAL = Pattern.compile("[+-]?\\d{1,30}(\\.\\d{1,18})?([eE][+-]?[12]?\\d)?");

    private static final Pattern CURRENCY = Pattern.compile("[A-Za-z0-9]{0,8}");

    private final Map<String, LongAdder> replayed = new ConcurrentHashMap<>();
    private final Map<String, LongAdder> inProgress = new ConcurrentHashMap<>();

    /** Guarded by this. */
    private Savings amounts = new Savings();

    /** Counts a request that has ended, if it was a duplicate. */
    public void add(Request request, Outcome outcome) {
        if (outcome == Outcome.IN_PROGRESS) {
            count(inProgress, request.route());
        } else if (outcome == Outcome.REPLAYED) {
            count(replayed, request.route());
            Map<String, String> captured = request.stats().replayedCaptures;
            if (captured != null) {
                addAmount(
                        request.route(),
                        captured.getOrDefault(RequestDetails.AMOUNT, "").strip(),
                        captured.getOrDefault(RequestDetails.CURRENCY, "").strip());
            }
        }
    }

    /** What has been counted since the last call. */
    synchronized Savings take() {
        Savings taken = amounts;
        amounts = new Savings();
        replayed.forEach((route, count) -> taken.add(new Item(route, Kind.REPLAYED), Total.of(count.sumThenReset())));
        inProgress.forEach(
                (route, count) -> taken.add(new Item(route, Kind.IN_PROGRESS), Total.of(count.sumThenReset())));
        return taken;
    }

    private static void count(Map<String, LongAdder> byRoute, String route) {
        LongAdder count = byRoute.get(route);
        (count != null ? count : byRoute.computeIfAbsent(route, absent -> new LongAdder())).increment();
    }

    private void addAmount(String route, String amount, String currency) {
        if (DECIMAL.matcher(amount).matches() && CURRENCY.matcher(currency).matches()) {
            addLine(
                    new Item(route, Kind.AMOUNT, currency.toUpperCase(Locale.ROOT)),
                    new Total(1, new BigDecimal(amount)));
        } else {
            addLine(new Item(route, Kind.NO_AMOUNT), Total.of(1));
        }
    }

    private synchronized void addLine(Item item, Total total) {
        amounts.add(item, total);
    }
}
