package dev.semel.core.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.codec.Bytes;
import dev.semel.core.record.RecordHashes;
import dev.semel.core.record.RecordReader;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RecordWriter;
import dev.semel.core.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says that a key text has overflow records, and lists them.
 *
 * <p>An overflow claim enters itself here before it writes its record, and then reads the first record. A first
 * claim writes its record, and then reads this. So of two claims that must not both run, at least one sees the other.
 * The index outlives every record that it stands for. Each claim changes only its own entry.
 */
public final class SharedKeyIndex {
    private static final int MAX_LISTED = 32;

    /** An unlisted record reserves this much extra time, so that a very popular key is seldom rewritten. */
    private static final long UNLISTED_SLACK_MILLIS = TimeUnit.HOURS.toMillis(1);

    /** An entry with an empty {@code owner} stands for all of one secret's records that found the list full. */
    public record Entry(int secretId, Bytes owner, long gateway, long sequence, long until) {
        public static Entry unlisted(int secretId, long until) {
            return new Entry(secretId, Bytes.EMPTY, 0, 0, until);
        }

        boolean isOf(RecordVersion claim) {
            return gateway == claim.gateway() && sequence == claim.sequence();
        }

        public boolean isListed() {
            return owner.length() > 0;
        }
    }

    private final Ledger ledger;
    private final String name;

    public SharedKeyIndex(Ledger ledger, String group) {
        this.ledger = ledger;
        name = ledger.names().sharedKey(group);
    }

    public CompletableFuture<List<Entry>> read() {
        return ledger.store().get(name).thenApply(this::decode);
    }

    /** Whether it lists the claim for at least this long. */
    CompletableFuture<Boolean> covers(RecordVersion claim, long ttlMillis) {
        long until = ledger.nowMillis() + ttlMillis;
        return read().thenApply(
                        entries -> entries.stream().anyMatch(entry -> entry.isOf(claim) && entry.until >= until));
    }

    /** Keeps the index for this long on behalf of a claim; 0 takes the claim's entry out. */
    public CompletableFuture<Void> keep(RecordHashes hashes, RecordVersion claim, long ttlMillis) {
        return ledger.store()
                .update(name, value -> {
                    long now = ledger.nowMillis();
                    List<Entry> before = decode(value);
                    List<Entry> entries = new ArrayList<>(before);
                    entries.removeIf(entry -> entry.until < now || entry.isOf(claim));
                    if (ttlMillis > 0) {
                        add(
                                entries,
                                new Entry(
                                        hashes.secretId(),
                                        hashes.owner(),
                                        claim.gateway(),
                                        claim.sequence(),
                                        now + ttlMillis));
                    }
                    if (entries.equals(before)) {
                        return completedFuture(null);
                    }
                    long lifetime = entries.stream()
                            .mapToLong(entry -> entry.until - now)
                            .max()
                            .orElse(0);
                    return completedFuture(new Store.Write(encode(entries), Math.max(1, lifetime)));
                })
                .thenAccept(written -> {});
    }

    private static void add(List<Entry> entries, Entry entry) {
        Predicate<Entry> isUnlisted = other -> !other.isListed() && other.secretId == entry.secretId;
        if (entries.size() < MAX_LISTED && entries.stream().noneMatch(isUnlisted)) {
            entries.add(entry);
        } else if (entries.stream().filter(isUnlisted).noneMatch(other -> other.until >= entry.until)) {
            entries.removeIf(isUnlisted);
            entries.add(Entry.unlisted(entry.secretId, entry.until + UNLISTED_SLACK_MILLIS));
        }
    }

    private byte[] encode(List<Entry> entries) {
        RecordWriter out = new RecordWriter(40 * entries.size()).u8(entries.size());
        for (Entry entry : entries) {
            out.fixed(entry.secretId, 4)
                    .sized(entry.owner)
                    .fixed(entry.gateway, 8)
                    .fixed(entry.sequence, 6)
                    .fixed(entry.until, 6);
        }
        return ledger.newVersion(RecordVersion.Kind.SHARED_KEY).with(out.bytes());
    }

    private List<Entry> decode(byte @Nullable [] value) {
        return value == null
                ? List.of()
                : ledger.reporting(name, () -> {
                    RecordReader in = RecordVersion.payload(value, RecordVersion.Kind.SHARED_KEY);
                    List<Entry> entries = new ArrayList<>();
                    for (int left = in.u8(); left > 0; left--) {
                        entries.add(new Entry((int) in.fixed(4), in.sized(), in.fixed(8), in.fixed(6), in.fixed(6)));
                    }
                    return entries;
                });
    }
}
