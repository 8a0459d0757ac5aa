package dev.semel.core.claim;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Futures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.details.RequestDetails;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.RecordEditor;
import dev.semel.core.ledger.RememberedClaim;
import dev.semel.core.ledger.SharedKeyIndex;
import dev.semel.core.ledger.SharedKeyIndex.Entry;
import dev.semel.core.record.HashKey;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.RecordAttributes.Tag;
import dev.semel.core.record.RecordHashes;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.RecordWriter;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The completed records that give way to another request: a rejection to a changed request, and a call that asked for
 * input to its next round.
 *
 * <p>Such a record is first <em>set aside</em>, as an overflow record named by its request, and only then is its key
 * released. So its request finds it from then on, under any credentials and whatever becomes of the key, and the
 * request that displaced it claims the key like any other.
 */
public final class Rejections {
    private static final int MAX_PER_CALLER = 8;

    /** Why a record gives way. The codes are part of the stored format. */
    public enum Kind {
        REJECTED('R'),
        AWAITS_INPUT('I');

        private final int code;

        Kind(char code) {
            this.code = code;
        }
    }

    private static final int ID_BYTES = RecordHashes.BYTES;

    private final Ledger ledger;
    private final KeyLookup lookup;

    public Rejections(Ledger ledger, KeyLookup lookup) {
        this.ledger = ledger;
        this.lookup = lookup;
    }

    /** Completes a claim with a record that gives way. */
    public CompletableFuture<Void> complete(Claim claim, Kind kind, StoredResponse response) {
        RequestSummary summary = claim.record.summary();
        RecordHashes hashes = summary.hashes();
        Bytes id = id(ledger.hashKey(claim.name, hashes.secretId()), hashes.canonical(), round());
        Bytes mark = new RecordWriter(ID_BYTES + 1).raw(id).u8(kind.code).bytes();
        return claim.complete(response, summary.with(summary.attributes().with(Tag.REJECTION, mark)));
    }

    /**
     * Frees the key for this request if the record gives way to it, and says whether the key must be looked up again.
     */
    public CompletableFuture<Boolean> displace(StoredRecord found) {
        Bytes mark = requireNonNull(found.summary().attributes().get(Tag.REJECTION));
        RecordHashes hashes = found.summary().hashes();
        HashKey key = ledger.hashKey(found.name(), hashes.secretId());
        return lookup.matcher.hasSameFingerprint(found).thenCompose(isSameCall -> {
            boolean isNextRound =
                    isSameCall && round().length() > 0 && !mark.hasAt(0, id(key, hashes.canonical(), round()));
            if (isOf(found.summary(), Kind.AWAITS_INPUT) ? !isNextRound : isSameCall) {
                return completedFuture(false);
            }
            return index(found)
                    .read()
                    .thenCompose(entries -> isNextRound || hasRoom(entries, mark, lookup.matcher.ownerOf(found))
                            ? setAside(found, mark)
                                    .thenCompose(copied -> release(found))
                                    .thenApply(released -> true)
                            : completedFuture(false));
        });
    }

    /** A release that failed may have freed the key, and a restore must then not put the rejection over a later claim. */
    private CompletableFuture<Boolean> release(StoredRecord rejection) {
        return new RecordEditor(ledger).release(rejection).whenComplete((released, failure) -> {
            if (failure != null) {
                ledger.remember(RememberedClaim.State.SUPERSEDED, rejection);
            }
        });
    }

    /** This request's record among those that were set aside, or else {@code FIRST}. */
    public CompletableFuture<KeyLookup.Result> findSetAside() {
        return new SharedKeyIndex(ledger, lookup.group).read().thenCompose(this::findSetAside);
    }

    /**
     * Removes the earlier rounds of this request's call, so that it can begin again. The first goes even if it had other
     * credentials, since a token may well have expired along with the call.
     */
    public CompletableFuture<Void> forgetRounds() {
        HashKey key = ledger.secrets().hashKey();
        return lookup.matcher
                .canonical(key)
                .thenCompose(canonical ->
                        ledger.read(ledger.names().overflow(lookup.group, id(key, canonical, Bytes.EMPTY))))
                .thenCompose(first -> releaseRounds(first.stream().toList()))
                .thenCompose(released -> new SharedKeyIndex(ledger, lookup.group).read())
                .thenCompose(this::ownRounds)
                .thenCompose(this::releaseRounds);
    }

    private CompletableFuture<Void> releaseRounds(List<StoredRecord> records) {
        return Futures.all(records.stream()
                        .filter(record -> isOf(record.summary(), Kind.AWAITS_INPUT))
                        .map(new RecordEditor(ledger)::release)
                        .toList())
                .thenAccept(released -> {});
    }

    /** The entries that stand for other callers' claims. */
    static List<Entry> withoutSetAside(List<Entry> entries) {
        return entries.stream().filter(entry -> !isSetAside(entry)).toList();
    }

    /** Like {@link #findSetAside()}, when the index has been read already. */
    CompletableFuture<KeyLookup.Result> findSetAside(List<Entry> entries) {
        CompletableFuture<KeyLookup.Result> found = completedFuture(KeyLookup.Free.FIRST);
        // A restored or unlisted entry does not say what it stands for, so every secret in the index is tried.
        for (int secretId :
                entries.stream().mapToInt(Entry::secretId).distinct().toArray()) {
            HashKey key = ledger.hashKey(ledger.names().sharedKey(lookup.group), secretId);
            found = found.thenCompose(
                    before -> before instanceof KeyLookup.Free ? findUnder(key, entries) : completedFuture(before));
        }
        return found;
    }

    private CompletableFuture<KeyLookup.Result> findUnder(HashKey key, List<Entry> entries) {
        return lookup.matcher
                .canonical(key)
                .thenCompose(canonical -> ledger.read(
                                ledger.names().overflow(lookup.group, id(key, canonical, round())))
                        .thenCompose(same -> same.isPresent()
                                ? completedFuture(classify(same.get(), key))
                                : findOtherCall(entries, key, canonical)));
    }

    private KeyLookup.Result classify(StoredRecord aside, HashKey key) {
        return lookup.matcher.owner(key).equals(aside.summary().attributes().get(Tag.FORMER_OWNER))
                ? new KeyLookup.Own(aside)
                : new KeyLookup.OtherCaller(aside);
    }

    /** A call that has asked for input may have acted, so it keeps its key between its rounds too. */
    private CompletableFuture<KeyLookup.Result> findOtherCall(List<Entry> entries, HashKey key, Bytes canonical) {
        return ownRounds(entries)
                .thenApply(rounds -> rounds.stream()
                        .filter(round -> round.summary().hashes().secretId() == key.id()
                                && !round.summary().hashes().canonical().equals(canonical))
                        .findAny()
                        .<KeyLookup.Result>map(KeyLookup.Own::new)
                        .orElse(KeyLookup.Free.FIRST));
    }

    private CompletableFuture<List<StoredRecord>> ownRounds(List<Entry> entries) {
        String index = ledger.names().sharedKey(lookup.group);
        return Futures.all(entries.stream()
                        .filter(entry -> isOf(
                                entry,
                                Kind.AWAITS_INPUT,
                                lookup.matcher.owner(ledger.hashKey(index, entry.secretId()))))
                        .map(entry -> ledger.read(ledger.names().overflow(lookup.group, entry.owner())))
                        .toList())
                .thenApply(read -> read.stream().flatMap(Optional::stream).toList());
    }

    private static boolean hasRoom(List<Entry> entries, Bytes mark, Bytes owner) {
        return entries.stream()
                        .filter(entry -> isOf(entry, Kind.REJECTED, owner)
                                && !entry.owner().hasAt(0, mark))
                        .map(Entry::owner)
                        .distinct()
                        .count()
                < MAX_PER_CALLER;
    }

    private CompletableFuture<Void> setAside(StoredRecord found, Bytes mark) {
        RecordHashes hashes = found.summary().hashes();
        Bytes id = mark.slice(0, ID_BYTES);
        RequestSummary moved = RequestDetails.withHashes(found.summary(), withOwner(hashes, id), ledger.secrets());
        RequestSummary summary = moved.with(moved.attributes().with(Tag.FORMER_OWNER, lookup.matcher.ownerOf(found)));
        // The entry has the mark and the caller, so that it can be counted and skipped without reading its record.
        Bytes listed = new RecordWriter(2 * ID_BYTES + 1)
                .raw(mark)
                .raw(lookup.matcher.ownerOf(found))
                .bytes();
        RecordVersion version = ledger.newVersion(RecordVersion.Kind.COMPLETED);
        KeyRecord record = found.record();
        return ledger.response(found, lookup.identity.request().memory())
                .thenCompose(response -> index(found)
                        .keep(withOwner(hashes, listed), version, record.ttlMillisAt(ledger.nowMillis()))
                        .thenCompose(entered -> new RecordEditor(ledger)
                                .addCompleted(
                                        ledger.names().overflow(StoreNames.groupOf(found.name()), id),
                                        version,
                                        summary,
                                        record.updatedAt(),
                                        response)));
    }

    /** It leaves out a caller whose credentials may change, so that the request finds it under new ones. */
    private Bytes id(HashKey key, Bytes canonical, Bytes round) {
        Bytes caller = lookup.identity.caller().mayChange() ? Bytes.EMPTY : lookup.matcher.owner(key);
        return HashKey.finish(key.start().add(canonical).add(caller).add(round), ID_BYTES);
    }

    private Bytes round() {
        return lookup.identity.protocol().round(lookup.identity.parts());
    }

    private SharedKeyIndex index(StoredRecord found) {
        return new SharedKeyIndex(ledger, StoreNames.groupOf(found.name()));
    }

    private static RecordHashes withOwner(RecordHashes hashes, Bytes owner) {
        return new RecordHashes(hashes.secretId(), owner, hashes.exact(), hashes.canonical());
    }

    private static boolean isSetAside(Entry entry) {
        return entry.owner().length() > ID_BYTES;
    }

    private static boolean isOf(RequestSummary summary, Kind kind) {
        Bytes mark = summary.attributes().get(Tag.REJECTION);
        return mark != null && mark.at(ID_BYTES) == kind.code;
    }

    private static boolean isOf(Entry entry, Kind kind, Bytes owner) {
        return isSetAside(entry)
                && entry.owner().at(ID_BYTES) == kind.code
                && entry.owner().hasAt(ID_BYTES + 1, owner);
    }
}
