package dev.semel.core.recovery;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.ledger.GatewayInstance;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecentClaims;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.StoredRecord;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes over what gateways that have stopped left in the store; see {@link Handover}. */
final class Adoption {
    private static final int PAGES_AT_ONCE = 16;
    private static final Set<RememberedClaim.State> UNKNOWN = EnumSet.of(RememberedClaim.State.UNKNOWN);

    /**
     * What has been adopted.
     *
     * @param position where its entries begin in this gateway's memory
     * @param confirmedUntil the store has those of them that stand before this position
     * @param showsLoss its gateway's canaries are not as it left them, or the store has evicted keys since
     */
    record Adopted(long gateway, long term, long position, long confirmedUntil, boolean isComplete, boolean showsLoss) {
        /** Confirmed entries take the first of two positions, and the others the second. */
        boolean isInStore() {
            return confirmedUntil == position + 2;
        }
    }

    private final Ledger ledger;
    private final RecentClaims recent;
    private final Membership membership;
    private final SharedMemory shared;
    private @Nullable Adopted last;

    Adoption(Ledger ledger, Membership membership, SharedMemory shared) {
        this.ledger = ledger;
        this.membership = membership;
        this.shared = shared;
        recent = ledger.gateway().recent();
    }

    /** Adopts one gateway's pages, if any are waiting and no other member has more room for them. */
    CompletableFuture<Optional<Adopted>> adoptNext(Roster roster) {
        List<Long> left = roster.in(stage -> stage == Roster.Stage.LEFT);
        if (left.isEmpty()) {
            return completedFuture(Optional.empty());
        }
        // All go by the stored heartbeats, so that they agree.
        List<Long> members = roster.in(Roster.Stage::isActive);
        return Futures.all(members.stream()
                        .map(id -> Heartbeat.read(ledger.store(), id)
                                .thenApply(
                                        beat -> beat.map(Heartbeat.Beat::room).orElse(Long.MIN_VALUE)))
                        .toList())
                .thenCompose(rooms -> members.get(rooms.indexOf(Collections.max(rooms)))
                                == ledger.gateway().id()
                        ? adopt(left.get(0), requireNonNull(roster.members().get(left.get(0))))
                                .thenApply(Optional::of)
                        : completedFuture(Optional.empty()));
    }

    /** Takes the gateway that was adopted last off the roster. It gives true if the roster is out of date after that. */
    CompletableFuture<Boolean> acknowledge(Roster roster) {
        Adopted adopted = last;
        Roster.Member member = adopted == null ? null : roster.members().get(adopted.gateway);
        if (adopted == null || member == null || member.stage() != Roster.Stage.LEFT || member.term() != adopted.term) {
            return completedFuture(false);
        }
        // Without a receipt, a gateway that is still there writes its pages again.
        return (adopted.isComplete ? shared.writeReceipt(adopted.gateway) : completedFuture(false))
                .thenCompose(written -> membership.write(roster.without(List.of(adopted.gateway))))
                .thenCompose(removed -> removed && adopted.isComplete
                        ? cleanUp(adopted.gateway, member.memory().pages())
                        : completedFuture(null))
                .thenApply(done -> true);
    }

    private CompletableFuture<Adopted> adopt(long gateway, Roster.Member member) {
        Roster.LeftMemory memory = member.memory();
        long position = recent.reservePositions(2);
        String name = GatewayInstance.nameOf(gateway);
        List<Integer> sizes = new ArrayList<>();
        return forEachPage(
                        memory.pages(),
                        number -> shared.readPage(gateway, number)
                                .thenAccept(page -> page.ifPresent(entries -> {
                                    int size = entries.length() / RememberedClaim.BYTES;
                                    sizes.add(size);
                                    recent.adopt(
                                            name + "-" + number,
                                            number < memory.unconfirmedPages() ? position + 1 : position,
                                            ByteBufUtil.getBytes(entries.slice(0, size * RememberedClaim.BYTES)
                                                    .buffer()));
                                })))
                .thenCompose(read -> readDetails(position))
                .thenCompose(read -> canariesOf(gateway).read())
                .thenApply(canaries -> {
                    boolean showsLoss = canaries.count() < memory.canaryCount()
                            || ledger.store().totalEvictions() != memory.totalEvictions();
                    long confirmedUntil = showsLoss ? position : position + (memory.unconfirmedPages() > 0 ? 1 : 2);
                    Adopted adopted = new Adopted(
                            gateway,
                            member.term(),
                            position,
                            confirmedUntil,
                            sizes.size() == memory.pages(),
                            showsLoss);
                    last = adopted;
                    ledger.events()
                            .memoryAdopted(
                                    name, sizes.stream().mapToLong(size -> size).sum(), adopted.isComplete);
                    return adopted;
                });
    }

    /** Pages hold no captured value, since that could undo an erasure. So the details of unknown keys come from the store. */
    private CompletableFuture<Void> readDetails(long position) {
        RecentClaims.Snapshot entries = recent.since(position);
        return CompletableFuture.allOf(IntStream.range(0, entries.size())
                .mapToObj(index -> entries.get(index, UNKNOWN))
                .filter(Objects::nonNull)
                .limit(RecentClaims.MAX_DETAILED)
                .map(unknown -> ledger.readHead(unknown.name())
                        .thenAccept(head -> head.map(StoredRecord::record)
                                .filter(record -> record.version().kind() == RecordVersion.Kind.UNKNOWN
                                        && record.claim().equals(unknown.claim()))
                                .ifPresent(recent::keepDetails))
                        .exceptionally(failure -> {
                            Failures.logIfUnexpected("Reading an unknown key's details", failure);
                            return null;
                        }))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** What a failure leaves behind expires in a day. */
    private CompletableFuture<Void> cleanUp(long gateway, int pages) {
        return forEachPage(pages, number -> shared.removePage(gateway, number))
                .thenCompose(removed -> canariesOf(gateway).remove())
                .thenAccept(removed -> {});
    }

    private CompletableFuture<Void> forEachPage(int pages, IntFunction<CompletableFuture<?>> work) {
        List<Integer> starts = IntStream.iterate(0, start -> start < pages, start -> start + PAGES_AT_ONCE)
                .boxed()
                .toList();
        return Futures.inSequence(
                starts,
                start -> CompletableFuture.allOf(IntStream.range(start, Math.min(pages, start + PAGES_AT_ONCE))
                        .mapToObj(work)
                        .toArray(CompletableFuture<?>[]::new)),
                ledger.loop());
    }

    private Canaries canariesOf(long gateway) {
        return new Canaries(ledger.store(), ledger.loop(), gateway);
    }
}
