package dev.semel.core.fleet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a gateway last said of itself. Times are by the store's clock.
 *
 * @param hourAt when it last published its hour of traffic
 * @param recent its traffic up to {@code at}, reaching back beyond {@code hourAt}
 */
public record GatewayReport(
        String id,
        Profile profile,
        State state,
        long startedAt,
        long at,
        long hourAt,
        List<TargetHealth> targets,
        Traffic recent) {
    static final int RECENT_STEPS = 2 * Traffic.MINUTE_STEPS;

    private static final int MAX_TARGETS = 100;

    /** Where a gateway listens, and what it runs. */
    public record Profile(String address, String version, String settingsDigest) {}

    /** The names are part of the stored format. A gateway says the first three of itself, and others conclude the rest. */
    public enum State {
        READY,
        /** It is warming up, or draining. */
        NOT_READY,
        STOPPED,
        /** Its reports have ceased, but it is too early to call it dead. */
        SILENT,
        DIED;

        public boolean isRunning() {
            return this == READY || this == NOT_READY;
        }
    }

    GatewayReport as(State other) {
        return new GatewayReport(id, profile, other, startedAt, at, hourAt, targets, recent);
    }

    /** It throws if the rows are damaged. */
    static GatewayReport ofRows(String id, List<List<String>> rows) {
        long at = Long.parseLong(rows.get(0).get(0));
        List<String> head = rows.get(1);
        return new GatewayReport(
                id,
                new Profile(head.get(0), head.get(1), head.get(2)),
                State.valueOf(head.get(3)),
                Long.parseLong(head.get(4)),
                at,
                Long.parseLong(head.get(5)),
                tagged("target", rows).stream().map(TargetHealth::ofRow).toList(),
                Traffic.of(tagged("traffic", rows), RECENT_STEPS, at));
    }

    /** The first row has only the time, so the others show whether anything has changed. */
    List<List<String>> toRows() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(Long.toString(at)));
        rows.add(List.of(
                profile.address,
                profile.version,
                profile.settingsDigest,
                state.name(),
                Long.toString(startedAt),
                Long.toString(hourAt)));
        targets.stream()
                .sorted(Comparator.comparing(TargetHealth::isWell))
                .limit(MAX_TARGETS)
                .forEach(target -> rows.add(tag("target", target.toRow())));
        recent.toRows().forEach(row -> rows.add(tag("traffic", row)));
        return rows;
    }

    private static List<String> tag(String tag, List<String> row) {
        return Stream.concat(Stream.of(tag), row.stream()).toList();
    }

    private static List<List<String>> tagged(String tag, List<List<String>> rows) {
        return rows.stream()
                .skip(2)
                .filter(row -> row.get(0).equals(tag))
                .map(row -> row.subList(1, row.size()))
                .toList();
    }
}
