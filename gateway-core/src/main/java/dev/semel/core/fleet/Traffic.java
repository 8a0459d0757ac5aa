package dev.semel.core.fleet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;
import java.util.stream.Collectors;

/** How many requests ended in each way, in each step of a span of time. Steps are numbered by the store's clock, so that those of different gateways line up. */
public final class Traffic {
    public static final int STEP_SECONDS = 5;
    static final int HOUR_STEPS = 3600 / STEP_SECONDS;

    /** A minute, and the step that is still going on. */
    public static final int MINUTE_STEPS = 60 / STEP_SECONDS + 1;

    private final int steps;
    private final SortedMap<String, long[]> counts = new TreeMap<>();
    private long lastStep;

    Traffic(int steps, long untilMillis) {
        this.steps = steps;
        lastStep = stepOf(untilMillis);
    }

    /** Each row has an outcome, the number of its last step, and its counts up to that step. */
    static Traffic of(List<List<String>> rows, int steps, long untilMillis) {
        Traffic traffic = new Traffic(steps, untilMillis);
        for (List<String> row : rows) {
            long[] series = Arrays.stream(row.get(2).split(" "))
                    .mapToLong(Long::parseLong)
                    .toArray();
            traffic.merge(row.get(0), series, Long.parseLong(row.get(1)), Long::sum);
        }
        return traffic;
    }

    List<List<String>> toRows() {
        List<List<String>> rows = new ArrayList<>();
        counts.forEach((outcome, series) -> {
            int first = 0;
            int last = steps - 1;
            while (first <= last && series[first] == 0) {
                first++;
            }
            while (first <= last && series[last] == 0) {
                last--;
            }
            if (first <= last) {
                String text = Arrays.stream(series, first, last + 1)
                        .mapToObj(Long::toString)
                        .collect(Collectors.joining(" "));
                rows.add(List.of(outcome, Long.toString(lastStep - (steps - 1 - last)), text));
            }
        });
        return rows;
    }

    /** For each outcome that occurred, its count in each step, oldest first. */
    public SortedMap<String, long[]> series() {
        SortedMap<String, long[]> occurred = new TreeMap<>(counts);
        occurred.values().removeIf(series -> Arrays.stream(series).allMatch(count -> count == 0));
        return occurred;
    }

    /** A copy that covers another span. */
    public Traffic window(int length, long untilMillis) {
        return new Traffic(length, untilMillis).merge(this, Long::sum);
    }

    /** Moves the span on to this time. A clock that goes back a little is waited for. */
    void advanceTo(long millis) {
        long passed = stepOf(millis) - lastStep;
        if (passed > 0) {
            int dropped = (int) Math.min(passed, steps);
            for (long[] series : counts.values()) {
                System.arraycopy(series, dropped, series, 0, steps - dropped);
                Arrays.fill(series, steps - dropped, steps, 0);
            }
        }
        if (passed > 0 || passed < -MINUTE_STEPS) {
            lastStep += passed;
        }
    }

    void addNow(String outcome, long count) {
        merge(outcome, new long[] {count}, lastStep, Long::sum);
    }

    /** Takes in those steps of the other that lie in this span, and returns this. */
    Traffic merge(Traffic other, LongBinaryOperator combine) {
        other.counts.forEach((outcome, series) -> merge(outcome, series, other.lastStep, combine));
        return this;
    }

    private void merge(String outcome, long[] series, long itsLastStep, LongBinaryOperator combine) {
        long[] own = counts.computeIfAbsent(outcome, absent -> new long[steps]);
        long offset = (steps - lastStep) - (series.length - itsLastStep);
        for (int i = 0; i < series.length; i++) {
            if (i + offset >= 0 && i + offset < steps) {
                int index = (int) (i + offset);
                own[index] = combine.applyAsLong(own[index], series[i]);
            }
        }
    }

    private static long stepOf(long millis) {
        return millis / (STEP_SECONDS * 1000L);
    }
}
