package dev.semel.core.fleet;

import dev.semel.core.upstream.Target;
import dev.semel.core.upstream.Upstream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one gateway knows of one backend.
 *
 * @param retriesAvailable in the budget of its upstream
 * @param address without its path, in which some vendors put a token
 * @param unreachable the last attempt to connect failed
 * @param failuresInARow calls that failed since the last success, up to the breaker's window
 */
public record TargetHealth(
        String upstream,
        long retriesAvailable,
        String address,
        String breaker,
        boolean healthy,
        int inFlight,
        boolean unreachable,
        int failuresInARow) {

    public static List<TargetHealth> of(List<Upstream> upstreams, long nowNanos) {
        List<TargetHealth> all = new ArrayList<>();
        for (Upstream upstream : upstreams) {
            long retries = upstream.retriesAvailable(nowNanos);
            for (Target target : upstream.targets()) {
                all.add(new TargetHealth(
                        upstream.policy().name(),
                        retries,
                        target.address().origin(),
                        target.breakerState(),
                        target.isHealthy(),
                        target.inFlight(),
                        target.isUnreachable(),
                        target.failuresInARow()));
            }
        }
        return all;
    }

    static TargetHealth ofRow(List<String> row) {
        return new TargetHealth(
                row.get(0),
                Long.parseLong(row.get(1)),
                row.get(2),
                row.get(3),
                Boolean.parseBoolean(row.get(4)),
                Integer.parseInt(row.get(5)),
                Boolean.parseBoolean(row.get(6)),
                Integer.parseInt(row.get(7)));
    }

    List<String> toRow() {
        return Stream.of(upstream, retriesAvailable, address, breaker, healthy, inFlight, unreachable, failuresInARow)
                .map(String::valueOf)
                .toList();
    }

    boolean isWell() {
        return isClosed() && healthy && !unreachable && failuresInARow == 0;
    }

    /** The worse of two gateways' views of this target, with the calls of both. */
    TargetHealth and(TargetHealth other) {
        return new TargetHealth(
                upstream,
                Math.min(retriesAvailable, other.retriesAvailable),
                address,
                isClosed() ? other.breaker : breaker,
                healthy && other.healthy,
                inFlight + other.inFlight,
                unreachable || other.unreachable,
                Math.max(failuresInARow, other.failuresInARow));
    }

    private boolean isClosed() {
        return breaker.equals("closed");
    }
}
