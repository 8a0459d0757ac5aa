package dev.semel.core.savings;

import dev.semel.core.savings.Savings.Item;
import dev.semel.core.savings.Savings.Kind;
import dev.semel.core.savings.Savings.Total;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;

/** One day's table in the store. It has the number of each gateway's last batch, so that no batch is added twice. */
public final class SavingsDay {
    public static final String NAME_PREFIX = "{savings}";

    private static final String BATCH = "BATCH";
    private static final int MAX_GATEWAYS = 500;

    final Savings savings = new Savings();

    /** The gateway that wrote last comes last. */
    private final Map<String, Long> batches = new LinkedHashMap<>();

    /** Rows that this release cannot read. They are kept. */
    private final List<List<String>> others = new ArrayList<>();

    SavingsDay(List<List<String>> rows) {
        for (List<String> row : rows) {
            try {
                if (row.get(0).equals(BATCH)) {
                    batches.put(row.get(1), Long.valueOf(row.get(2)));
                } else {
                    savings.add(
                            new Item(row.get(1), Kind.valueOf(row.get(0)), row.get(2)),
                            new Total(Long.parseLong(row.get(3)), new BigDecimal(row.get(4))));
                }
            } catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
                others.add(row);
            }
        }
    }

    /**
     * One day of two stores. They are added if no gateway wrote to both. Otherwise they have batches in common, so the
     * larger of each line counts: that is exact if one follows from the other, and never too much.
     */
    public static List<List<String>> merge(List<List<String>> destination, List<List<String>> source) {
        SavingsDay merged = new SavingsDay(destination);
        SavingsDay other = new SavingsDay(source);
        BinaryOperator<Total> combine =
                Collections.disjoint(merged.batches.keySet(), other.batches.keySet()) ? Total::plus : Total::orLarger;
        other.savings.lines().forEach((item, total) -> merged.savings.merge(item, total, combine));
        other.batches.forEach((gateway, number) -> merged.batches.merge(gateway, number, Math::max));
        return merged.toRows();
    }

    /** Adds a gateway's batch, unless an earlier attempt did. Its numbers must rise. */
    SavingsDay with(String gateway, long number, Savings batch) {
        if (batches.getOrDefault(gateway, 0L) < number) {
            savings.add(batch);
            batches.remove(gateway);
            batches.put(gateway, number);
        }
        if (batches.size() > MAX_GATEWAYS) {
            batches.remove(batches.keySet().iterator().next());
        }
        return this;
    }

    List<List<String>> toRows() {
        List<List<String>> rows = new ArrayList<>(others);
        batches.forEach((gateway, number) -> rows.add(List.of(BATCH, gateway, number.toString())));
        savings.lines()
                .forEach((item, total) -> rows.add(List.of(
                        item.kind().name(),
                        item.route(),
                        item.currency(),
                        Long.toString(total.count()),
                        total.sum().toPlainString())));
        return rows;
    }
}
