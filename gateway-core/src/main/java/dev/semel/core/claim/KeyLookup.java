package dev.semel.core.claim;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Futures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.details.CallerAttributes;
import dev.semel.core.fingerprint.Fingerprint;
import dev.semel.core.http.Outcome;
import dev.semel.core.http.Refusal;
import dev.semel.core.key.FormerIdentity;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.ledger.CrossCallerClaim;
import dev.semel.core.ledger.Ledger;
import dev.semel.core.ledger.SharedKeyIndex;
import dev.semel.core.record.HashKey;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the record that decides what happens to one request.
 *
 * <p>The first caller to use a key text gets the <em>first</em> record, which is named by that text alone. So a new key
 * is one write and a duplicate is one read. Any further caller gets an <em>overflow</em> record, named by a hash of the
 * caller too, and announced in the {@link SharedKeyIndex}. Records of format 1 have names of their own, and so
 * may those of other rules, which {@link FormerLookup} finds.
 */
public final class KeyLookup {
    /** What the store holds for the request. */
    public sealed interface Result {}

    /** A record of this key and caller. */
    public record Own(StoredRecord record) implements Result {}

    /** A record that may be of the same action, but whose response this caller has no proven right to. */
    public record OtherCaller(StoredRecord record) implements Result {}

    /** Nothing that stops the request. The constant says which record it may claim. */
    public enum Free implements Result {
        FIRST,
        OVERFLOW
    }

    final RequestIdentity identity;
    final RecordMatcher matcher;
    final Format1Records format1;
    final String keyText;
    final String group;
    private final Ledger ledger;
    private boolean hasMetRival;

    /** If set, records that other rules than these named are left out. */
    private final @Nullable Set<Bytes> rulesIds;

    public KeyLookup(Ledger ledger, RequestIdentity identity) {
        this(ledger, identity, null);
        identity.request().stats().key = keyText;
    }

    KeyLookup(Ledger ledger, FormerIdentity former) {
        this(ledger, former.identity(), former.rulesIds());
    }

    private KeyLookup(Ledger ledger, RequestIdentity identity, @Nullable Set<Bytes> rulesIds) {
        this.ledger = ledger;
        this.rulesIds = rulesIds;
        this.identity = identity;
        format1 = new Format1Records(ledger, identity);
        matcher = new RecordMatcher(ledger, identity, format1);
        keyText = keyText(ledger.secrets().hashKey());
        group = StoreNames.group(keyText);
    }

    /** Whether the store has room for a new key of this caller. */
    public boolean isWithinQuota() {
        return ledger.quota().allowsKey(identity, ledger.store().fillRatio(group));
    }

    /** Whether a claim is likely to be taken. If not, a duplicate gets its replay only by reading first. */
    public boolean invitesClaim() {
        return ledger.acceptsClaims() && !format1.mayExist() && ledger.store().hasRoomFor(group, 0) && isWithinQuota();
    }

    public RecordMatcher matcher() {
        return matcher;
    }

    public CompletableFuture<Result> find() {
        return ledger.read(ledger.names().first(group)).thenCompose(this::findGiven);
    }

    /** Finds the record anew, given what has just been read under the name of the request's own record. */
    public CompletableFuture<Result> findAgain(StoredRecord before, Optional<StoredRecord> now) {
        boolean sameClaim = now.isPresent()
                && now.get().record().version().isSameClaim(before.record().version());
        return sameClaim ? completedFuture(new Own(now.get())) : find();
    }

    /** Like {@link #find}, when the first record has been read already. */
    CompletableFuture<Result> findGiven(Optional<StoredRecord> firstRecord) {
        return Futures.then(findNamed(firstRecord), named -> {
            matcher.noteFound(named);
            if (!FormerLookup.mayFind(ledger, identity)
                    || (Ownership.isFinal(named)
                            && isNamedBy(identity.identifier().rulesId(), ((Own) named).record))) {
                return completedFuture(named);
            }
            return FormerLookup.find(ledger, identity).thenApply(former -> choose(named, former));
        });
    }

    /** The record under the identity's own names. */
    CompletableFuture<Result> findNamed() {
        return ledger.read(ledger.names().first(group)).thenCompose(this::findNamed);
    }

    /** Any record of the key, for a request whose caller cannot be worked out. */
    CompletableFuture<Result> findAnyCallers() {
        return new SharedKeyIndex(ledger, group).read().thenCompose(entries -> {
            if (!entries.stream().allMatch(SharedKeyIndex.Entry::isListed)) {
                throw new Refusal(Outcome.CREDENTIALS_CHANGED);
            }
            Stream<String> names = Stream.concat(
                    Stream.of(ledger.names().first(group)),
                    entries.stream().map(entry -> ledger.names().overflow(group, entry.owner())));
            return Ownership.decideWhenRead(names.distinct()
                    .map(name -> ledger.read(name).thenCompose(this::classifyAnyCallers))
                    .toList());
        });
    }

    private CompletableFuture<Result> classifyAnyCallers(Optional<StoredRecord> read) {
        StoredRecord found =
                read.filter(this::counts).filter(matcher::mayBeOfSameKey).orElse(null);
        if (found == null) {
            return completedFuture(Free.FIRST);
        }
        // A rejection that was set aside stops only its own request.
        return (found.summary().isSetAside() ? matcher.hasSameFingerprint(found) : completedFuture(true))
                .thenApply(stops -> stops ? new OtherCaller(found) : Free.FIRST);
    }

    /** A record under the request's own names may be a claim that is about to be withdrawn because of the former one. */
    private Result choose(Result named, FormerLookup.Found former) {
        StoredRecord record = recordOf(former.result());
        if (record == null
                || former.lookup() == null
                || (Ownership.isFinal(named) && !((Own) named).record.name().equals(record.name()))) {
            return named;
        }
        matcher.standIn(former.lookup().matcher, record);
        return former.result();
    }

    private static @Nullable StoredRecord recordOf(Result found) {
        if (found instanceof Own own) {
            return own.record;
        }
        return found instanceof OtherCaller other ? other.record : null;
    }

    private static boolean isNamedBy(Bytes rulesId, StoredRecord found) {
        return rulesId.equals(found.summary().attributes().get(RecordAttributes.Tag.RULES_ID));
    }

    private boolean counts(StoredRecord found) {
        return rulesIds == null
                || !CallerAttributes.areIn(found.summary())
                || rulesIds.stream().anyMatch(id -> isNamedBy(id, found));
    }

    private Result ifItCounts(Result found) {
        StoredRecord record = recordOf(found);
        return record == null || counts(record) ? found : Free.FIRST;
    }

    private CompletableFuture<Result> findNamed(Optional<StoredRecord> firstRecord) {
        return Futures.then(classify(firstRecord), first -> {
            if (Ownership.isFinal(first)) {
                return completedFuture(first);
            }
            // The first record may be a claim that met the index, and that its gateway has not withdrawn.
            CompletableFuture<Result> decided =
                    findElsewhere("").thenApply(other -> Ownership.decide(List.of(other, first)));
            return hasMetRival
                    ? decided.thenCompose(found -> found == Free.OVERFLOW ? findWithoutIndex() : completedFuture(found))
                    : decided;
        });
    }

    /** Notes that a rival has stopped this request's overflow claim. Later look-ups then find it even if the index was lost. */
    void noteRival() {
        hasMetRival = true;
    }

    /** Whether a claim that has been sent under this name is the only one of its request. */
    CompletableFuture<Boolean> hasNoRival(String claimed) {
        if (!ledger.names().isOverflow(claimed)) {
            return findElsewhere(claimed).thenCompose(other -> hasNoFormerRival(other == Free.FIRST));
        }
        return ledger.read(ledger.names().first(group))
                .thenCompose(this::classify)
                .thenCombine(findElsewhere(claimed), (first, other) -> first instanceof Free && other instanceof Free)
                .thenCompose(this::hasNoFormerRival);
    }

    /** Other names may lie in other groups, so they are read only now that the claim's own group has responded. */
    private CompletableFuture<Boolean> hasNoFormerRival(boolean hasNoOther) {
        return hasNoOther ? FormerLookup.hasNoRival(ledger, identity) : completedFuture(false);
    }

    /** Reads every name that the request's record may have, but for its first record's and {@code skipped}. */
    private CompletableFuture<Result> findElsewhere(String skipped) {
        CompletableFuture<Result> indexed = new SharedKeyIndex(ledger, group)
                .read()
                .thenCompose(
                        entries -> entries.isEmpty() ? completedFuture(Free.FIRST) : findIndexed(entries, skipped));
        if (!identity.isDoubleClick() && !format1.mayExist()) {
            return indexed;
        }
        List<CompletableFuture<Result>> reads = new ArrayList<>(List.of(indexed));
        if (identity.isDoubleClick()) {
            // Such a key's text depends on the secret, and gateways differ in their first secret during a rotation.
            ledger.secrets().otherHashKeys().forEach(key -> reads.add(findUnder(key)));
        }
        if (format1.mayExist()) {
            reads.add(format1.find());
        }
        return Ownership.decideWhenRead(reads);
    }

    private CompletableFuture<Result> findUnder(HashKey key) {
        return ledger.read(ledger.names().first(StoreNames.group(keyText(key))))
                .thenApply(found -> found.filter(this::counts)
                        .filter(matcher::owns)
                        .<Result>map(Own::new)
                        .orElse(Free.FIRST));
    }

    private CompletableFuture<Result> findIndexed(List<SharedKeyIndex.Entry> entries, String skipped) {
        List<CompletableFuture<Result>> reads = new ArrayList<>();
        reads.add(new Rejections(ledger, this).findSetAside(entries).thenApply(this::ifItCounts));
        List<SharedKeyIndex.Entry> claims = Rejections.withoutSetAside(entries);
        if (!claims.isEmpty()) {
            reads.add(completedFuture(Free.OVERFLOW));
        }
        for (int secretId : claims.stream()
                .mapToInt(SharedKeyIndex.Entry::secretId)
                .distinct()
                .toArray()) {
            HashKey key = ledger.hashKey(ledger.names().sharedKey(group), secretId);
            String name = ledger.names().overflow(group, matcher.owner(key));
            if (!name.equals(skipped)) {
                reads.add(findOverflow(name, key));
            }
            if (matcher.hasTenant()) {
                // Release 0.2 and a restore name an overflow record as a first one is named.
                reads.add(ledger.read(ledger.names().overflow(group, matcher.firstOwner(key)))
                        .thenCompose(this::classify));
            }
        }
        return Ownership.decideWhenRead(reads);
    }

    private CompletableFuture<Result> findWithoutIndex() {
        return findIndexed(
                List.of(SharedKeyIndex.Entry.unlisted(ledger.secrets().hashKey().id(), 0)), "");
    }

    private CompletableFuture<Result> findOverflow(String name, HashKey key) {
        return ledger.read(name).thenCompose(own -> {
            if (own.isPresent() || !identity.caller().mayChange()) {
                return classify(own);
            }
            CompletableFuture<Result> sameRequest = matcher.canonical(key).thenCompose(hash -> findRival(name, hash));
            Bytes sender = matcher.sender(key);
            return sender == null
                    ? sameRequest
                    : Ownership.decideWhenRead(List.of(sameRequest, findRival(name, sender)));
        });
    }

    private CompletableFuture<Result> findRival(String name, Bytes hash) {
        return new CrossCallerClaim(ledger, name, hash)
                .findRival()
                .thenApply(rival ->
                        rival.filter(this::counts).<Result>map(OtherCaller::new).orElse(Free.OVERFLOW));
    }

    private CompletableFuture<Result> classify(Optional<StoredRecord> read) {
        if (read.isEmpty()) {
            return completedFuture(Free.FIRST);
        }
        StoredRecord found = read.get();
        if (!counts(found)) {
            return completedFuture(Free.OVERFLOW);
        }
        if (matcher.owns(found)) {
            return completedFuture(new Own(found));
        }
        return matcher.mayBeSameAction(found).thenApply(same -> same ? new OtherCaller(found) : Free.OVERFLOW);
    }

    /** A derived key is a hash of the request, so it is keyed like the other hashes. */
    private String keyText(HashKey key) {
        String text = identity.key().text();
        return identity.isDoubleClick() && key.id() != 0
                ? key.apply(Bytes.ofOctets(text), Fingerprint.CANONICAL_BYTES).hex()
                : text;
    }
}
