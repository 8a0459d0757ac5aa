package dev.semel.core.savings;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Counts of stopped duplicates, and sums of their amounts, by route. It is not thread-safe. */
public final class Savings {
    /** Clients choose the currencies, so their number is bounded. Further ones count as {@link Kind#NO_AMOUNT}. */
    private static final int MAX_AMOUNTS = 2000;

    /** What a line counts. The names are part of the stored format. */
    public enum Kind {
        REPLAYED,
        /** Duplicates that were refused because the first request was still running. */
        IN_PROGRESS,
        /** Replays of a success that had an amount in one currency. */
        AMOUNT,
        /** Replays of a success whose amount or currency was missing or unreadable. */
        NO_AMOUNT
    }

    /** What one line is about. The currency is empty, except for an amount that had one. */
    record Item(String route, Kind kind, String currency) {
        Item(String route, Kind kind) {
            this(route, kind, "");
        }
    }

    /** A number of requests, and the exact sum of their amounts. */
    record Total(long count, BigDecimal sum) {
        static Total of(long count) {
            return new Total(count, BigDecimal.ZERO);
        }

        Total plus(Total other) {
            return new Total(count + other.count, sum.add(other.sum));
        }

        Total orLarger(Total other) {
            return other.count > count ? other : this;
        }
    }

    private final SortedMap<Item, Total> lines = new TreeMap<>(
            Comparator.comparing(Item::route).thenComparing(Item::kind).thenComparing(Item::currency));
    private int amounts;

    public List<String> routes() {
        return lines.keySet().stream().map(Item::route).distinct().toList();
    }

    public long count(String route, Kind kind) {
        return lines.getOrDefault(new Item(route, kind), Total.of(0)).count;
    }

    /** The sums by currency, which is empty for amounts that had none. */
    public SortedMap<String, BigDecimal> amounts(String route) {
        SortedMap<String, BigDecimal> sums = new TreeMap<>();
        lines.subMap(new Item(route, Kind.AMOUNT), new Item(route, Kind.NO_AMOUNT))
                .forEach((item, total) -> sums.put(item.currency, total.sum));
        return sums;
    }

    SortedMap<Item, Total> lines() {
        return Collections.unmodifiableSortedMap(lines);
    }

    public void add(Savings other) {
        other.lines.forEach(this::add);
    }

    void add(Item item, Total total) {
        merge(item, total, Total::plus);
    }

    void merge(Item item, Total total, BinaryOperator<Total> combine) {
        if (item.kind == Kind.AMOUNT && !lines.containsKey(item) && ++amounts > MAX_AMOUNTS) {
            lines.merge(new Item(item.route, Kind.NO_AMOUNT), Total.of(total.count), combine);
        } else if (total.count > 0) {
            lines.merge(item, total, combine);
        }
    }
}
