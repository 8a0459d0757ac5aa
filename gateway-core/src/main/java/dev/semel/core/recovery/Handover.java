package dev.semel.core.recovery;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Failures;
import dev.semel.core.async.Futures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecentClaims;
import dev.semel.core.ledger.RememberedClaim;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Leaves what a stopping gateway remembers to one that stays, or to the next that starts. It writes its entries to the
 * store in pages, and marks itself as having left. While there are peers it then waits until one has adopted the pages,
 * and writes them again if the store loses them meanwhile.
 */
final class Handover {
    /** A page stays below the size from which Redis values count as large. */
    private static final int PAGE_ENTRIES = 400;

    private static final int PAGES_AT_ONCE = 16;
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Longer than a claim pauses between its tries to write its outcome. */
    private static final int MAX_POLLS_FOR_CLAIMS = 48;

    /** A gateway without peers may be a sidecar, whose store has stopped for good. */
    private static final long ALONE_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Pages that are in the store are fairly safe, and the peer that should adopt them may be dead. */
    private static final long ADOPTION_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** The store has every entry before this position, for as long as the canaries and its evictions show these counts. */
    record Confirmation(long position, long canaryCount, long totalEvictions) {}

    private static final Set<RememberedClaim.State> ALL_STATES = EnumSet.allOf(RememberedClaim.State.class);

    private final Ledger ledger;
    private final Membership membership;
    private final SharedMemory shared;
    private final Supplier<CompletableFuture<Confirmation>> confirmation;

    private final long startedNanos;
    private final long patienceNanos;
    private RecentClaims.Snapshot entries;
    private int pages;
    private int pollsForClaims;
    private boolean isStored;

    /**
     * Prepares a handover.
     *
     * @param confirmation checks the store, and says which entries it has
     * @param patience for how long to wait for a store that is down
     */
    Handover(
            Ledger ledger,
            Membership membership,
            SharedMemory shared,
            Supplier<CompletableFuture<Confirmation>> confirmation,
            Duration patience) {
        this.ledger = ledger;
        this.membership = membership;
        this.shared = shared;
        this.confirmation = confirmation;
        entries = ledger.gateway().recent().since(0);
        startedNanos = ledger.loop().nanoTime();
        patienceNanos = membership.knowsOfPeers() && pageCount() > 0
                ? patience.toNanos()
                : Math.min(patience.toNanos(), ALONE_PATIENCE_NANOS);
    }

    /** Never fails, and says whether pages may have been left. */
    CompletableFuture<Boolean> run() {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        attempt(done);
        return done;
    }

    private void attempt(CompletableFuture<Boolean> done) {
        step().whenComplete((finished, failure) -> {
            long waited = ledger.loop().nanoTime() - startedNanos;
            boolean isOver = failure == null ? finished : Failures.logIfUnexpected("The handover", failure);
            if (!isOver && waited < patienceNanos) {
                ledger.loop().schedule(failure == null ? POLL_NANOS : RETRY_NANOS, () -> attempt(done));
                return;
            }
            if (pageCount() > (isStored ? pages : 0)) {
                ledger.events()
                        .memoryNotHandedOver(
                                entries.size() - (isStored ? (long) pages * PAGE_ENTRIES : 0),
                                failure == null ? "the store did not keep them" : Failures.rootMessage(failure));
            }
            done.complete(pageCount() > 0);
        });
    }

    /** Says whether the gateway may exit. */
    private CompletableFuture<Boolean> step() {
        // The adopter writes its receipt before it changes the roster, so they are read in the other order.
        return membership
                .read()
                .thenCompose(roster -> shared.hasReceipt().thenCompose(isAdopted -> {
                    if (isAdopted) {
                        return completedFuture(true);
                    }
                    if (roster.stageOf(ledger.gateway().id()) != Roster.Stage.LEFT || !isStored) {
                        // After an outage, the claims that are still trying get their outcomes into the store first.
                        return ledger.gateway().unsettled() > 0
                                        && pollsForClaims++ < MAX_POLLS_FOR_CLAIMS
                                        && hasTimeToSpare()
                                ? completedFuture(false)
                                : store();
                    }
                    membership.remember(roster);
                    return completedFuture(!membership.knowsOfPeers()
                            || ledger.loop().nanoTime() - startedNanos > ADOPTION_PATIENCE_NANOS);
                }));
    }

    private boolean hasTimeToSpare() {
        return patienceNanos - (ledger.loop().nanoTime() - startedNanos) > ALONE_PATIENCE_NANOS;
    }

    private CompletableFuture<Boolean> store() {
        entries = ledger.gateway().recent().since(0);
        isStored = false;
        pages = 0;
        return writePages().thenCompose(written -> leave()).thenApply(stored -> {
            isStored = stored;
            return stored && pages == 0;
        });
    }

    /** The newest entries come first, since a store that is nearly full must not be made to evict. */
    private CompletableFuture<Void> writePages() {
        int until = Math.min(pageCount(), pages + PAGES_AT_ONCE);
        if (until == pages || !shared.hasRoomForPages((until - pages) * PAGE_ENTRIES * RememberedClaim.BYTES)) {
            return completedFuture(null);
        }
        var writes = IntStream.range(pages, until)
                .mapToObj(page -> shared.writePage(page, encode(page)))
                .toList();
        return ledger.loop().resumeAfter(Futures.all(writes)).thenCompose(written -> {
            pages = until;
            return writePages();
        });
    }

    /** Says whether the store has the pages, and the roster entry that points to them. */
    private CompletableFuture<Boolean> leave() {
        return confirmation
                .get()
                .thenCompose(confirmed ->
                        membership.read().thenCompose(roster -> membership.leave(roster, describe(confirmed))))
                .thenCompose(written -> {
                    if (!written) {
                        return leave();
                    }
                    // A loss while the pages were being written took the first of them.
                    return pages == 0
                            ? completedFuture(true)
                            : shared.readPage(ledger.gateway().id(), 0)
                                    .thenCompose(
                                            first -> first.isPresent() ? completedFuture(true) : shared.hasReceipt());
                });
    }

    private Roster.LeftMemory describe(Confirmation confirmed) {
        RecentClaims.Snapshot unconfirmed = ledger.gateway().recent().since(confirmed.position);
        // Adopted entries are ordered by age and not by position, so those could be on any page.
        int unconfirmedPages = unconfirmed.hasAdoptedEntries() ? pages : Math.min(pages, pagesFor(unconfirmed));
        return new Roster.LeftMemory(pages, unconfirmedPages, confirmed.canaryCount, confirmed.totalEvictions);
    }

    private Bytes encode(int page) {
        int end = Math.min(entries.size(), (page + 1) * PAGE_ENTRIES);
        ByteBuffer out = ByteBuffer.allocate((end - page * PAGE_ENTRIES) * RememberedClaim.BYTES);
        for (int index = page * PAGE_ENTRIES; index < end; index++) {
            RememberedClaim fact = entries.get(index, ALL_STATES);
            if (fact != null) {
                fact.handedOver().writeTo(out);
            }
        }
        return new Bytes(out.array(), 0, out.position());
    }

    /** A store of one process would lose the pages along with the keys. */
    private int pageCount() {
        return ledger.store().isShared() ? pagesFor(entries) : 0;
    }

    private static int pagesFor(RecentClaims.Snapshot entries) {
        return (entries.size() + PAGE_ENTRIES - 1) / PAGE_ENTRIES;
    }
}
