package dev.semel.core.fleet;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * All gateways on a store, as one of them sees them. Times are by the store's clock.
 *
 * @param gateways this one first
 * @param traffic the last hour of them all
 * @param isCurrent false if the others could not be read lately, and are shown as they were
 * @param isWriteRefused the store did not take this gateway's last report
 */
public record Fleet(
        long asOf, List<GatewayReport> gateways, Traffic traffic, boolean isCurrent, boolean isWriteRefused) {

    /** Each target, as the running gateway that fares worst with it sees it. */
    public List<TargetHealth> targets() {
        Map<List<String>, TargetHealth> merged = new LinkedHashMap<>();
        gateways.stream()
                .filter(gateway -> gateway.state().isRunning())
                .flatMap(gateway -> gateway.targets().stream())
                .forEach(target ->
                        merged.merge(List.of(target.upstream(), target.address()), target, TargetHealth::and));
        return List.copyOf(merged.values());
    }
}
