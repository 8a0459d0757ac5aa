package dev.semel.core.ledger;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.semel.core.async.Futures;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.details.RequestDetails;
import dev.semel.core.key.ProbeInputs;
import dev.semel.core.record.KeyRecord;
import dev.semel.core.record.KeyState;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordVersion;
import dev.semel.core.record.Secrets;
import dev.semel.core.record.StoreNames;
import dev.semel.core.record.StoredRecord;
import dev.semel.core.record.StoredResponse;
import dev.semel.core.record.UnreadableRecordException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ledger as operators see it: records by key or by state, without their responses, one bounded page at a time. */
public final class KeyAdmin {
    /** A record, or a value in a record's place. Its name is its id. */
    public sealed interface Entry {
        String name();

        /** When the key was claimed, by the store's clock. It is zero if the record cannot be read. */
        default long claimedAt() {
            return 0;
        }

        default boolean isIn(KeyState wanted) {
            return false;
        }
    }

    /** A readable record, and its state now. If it came from a scan, its response is incomplete. */
    public record Known(StoredRecord found, KeyState state, Secrets secrets) implements Entry {
        @Override
        public String name() {
            return found.name();
        }

        @Override
        public long claimedAt() {
            return found.record().summary().claimedAt();
        }

        @Override
        public boolean isIn(KeyState wanted) {
            return state == wanted;
        }

        /** The key's text, decoded for display. */
        public String key() {
            return PercentEncoding.text(found.record().summary().key());
        }

        public String route() {
            return PercentEncoding.text(found.record().summary().route());
        }

        /** The id of the gateway that wrote the record. A consumer's id is not shown, since it could end the claim. */
        public String gateway() {
            RecordVersion claim = found.record().claim();
            return claim.isConsumers() ? "consumer" : GatewayInstance.nameOf(claim.gateway());
        }

        /** The same in every state of one claim, and different for the next claim of this key. */
        public String claimId() {
            return gateway() + "-" + found.record().claim().sequence();
        }

        /** Whether it reads as unknown only because its gateway is dead or silent, and is still stored as processing. */
        public boolean isAbandoned() {
            return state == KeyState.UNKNOWN && found.record().version().kind() == RecordVersion.Kind.PROCESSING;
        }

        /** A text attribute, decoded for display. It is empty if the record does not have it. */
        public String attribute(RecordAttributes.Tag tag) {
            return PercentEncoding.text(
                    requireNonNullElse(found.summary().attributes().text(tag), ""));
        }

        /** A short hash that is the same in all records of one caller. It is empty under {@code caller: none}. */
        public String caller() {
            return requireNonNullElse(found.summary().attributes().get(RecordAttributes.Tag.CALLER_ID), Bytes.EMPTY)
                    .hex();
        }

        /** Octet strings by name. It throws if they are encrypted with a secret that this gateway lacks. */
        public Map<String, String> captured() {
            return RequestDetails.captured(found.summary(), secrets);
        }

        /** They have no values if none were kept, or if this gateway cannot decrypt them. */
        public ProbeInputs probeInputs() {
            try {
                return ProbeInputs.decode(RequestDetails.probeInputs(found.summary(), secrets));
            } catch (UnreadableRecordException otherSecret) {
                return ProbeInputs.decode(Bytes.EMPTY);
            }
        }
    }

    /** A value that blocks its key until an operator releases it. */
    public record Unreadable(String name, Bytes head, String reason) implements Entry {}

    /** A step of a listing, which may be empty or repeat an entry; {@code next} is null at the end. */
    public record Page(List<Entry> entries, @Nullable String next) {}

    private final Ledger ledger;
    private final RecordEditor editor;

    public KeyAdmin(Ledger ledger) {
        this.ledger = ledger;
        editor = new RecordEditor(ledger);
    }

    /**
     * Lists records.
     *
     * @param keyText an octet string: only the records of this key, for all callers and scopes; null for all
     * @param state null for all, and then unreadable values too
     */
    public CompletableFuture<Page> list(@Nullable String keyText, @Nullable KeyState state, @Nullable String cursor) {
        if (keyText == null || cursor != null || scansForKeys()) {
            return scan(keyText, state, cursor);
        }
        String group = StoreNames.group(keyText);
        return new SharedKeyIndex(ledger, group).read().thenCompose(overflow -> {
            if (!overflow.stream().allMatch(SharedKeyIndex.Entry::isListed)) {
                return scan(keyText, state, null);
            }
            Stream<String> names = Stream.concat(
                    Stream.of(ledger.names().first(group)),
                    overflow.stream().map(entry -> ledger.names().overflow(group, entry.owner())));
            return Futures.all(names.distinct().map(this::get).toList())
                    .thenApply(found -> new Page(
                            found.stream()
                                    .flatMap(Optional::stream)
                                    .filter(entry -> matches(entry, keyText, state))
                                    .toList(),
                            null));
        });
    }

    /** Whether looking up a key takes a scan. It does while records of format 1 exist, whose names depend on the caller. */
    public boolean scansForKeys() {
        return ledger.formerRules().mayHaveFormat1();
    }

    /** One step of a scan for the records that are processing or unknown. */
    public CompletableFuture<Page> listOpen(@Nullable String cursor) {
        return scan("{", storedForms(KeyState.UNKNOWN), entry -> entry instanceof Known, cursor);
    }

    private CompletableFuture<Page> scan(@Nullable String keyText, @Nullable KeyState state, @Nullable String cursor) {
        String prefix = keyText == null ? "{" : StoreNames.group(keyText);
        return scan(prefix, storedForms(state), entry -> matches(entry, keyText, state), cursor);
    }

    private CompletableFuture<Page> scan(
            String prefix, List<byte[]> forms, Predicate<Entry> filter, @Nullable String cursor) {
        return ledger.store().scan(prefix, forms, cursor).thenCompose(page -> {
            List<CompletableFuture<Entry>> entries = page.entries().stream()
                    .filter(entry ->
                            ledger.names().isRecord(entry.name()) && !RecordVersion.isFormat1Block(entry.head()))
                    .map(entry -> entry(entry.name(), entry.head(), () -> KeyRecord.decodeHead(Bytes.of(entry.head()))))
                    .toList();
            return Futures.all(entries)
                    .thenApply(all -> new Page(all.stream().filter(filter).toList(), page.next()));
        });
    }

    public CompletableFuture<Optional<Entry>> get(String name) {
        if (!ledger.names().isRecord(name)) {
            return completedFuture(Optional.empty());
        }
        return ledger.store()
                .get(name)
                .thenCompose(value -> value == null || RecordVersion.isFormat1Block(value)
                        ? completedFuture(Optional.empty())
                        : entry(name, value, () -> KeyRecord.decode(value)).thenApply(Optional::of));
    }

    /** What observe mode keeps of the first request with this key, which is an octet string. */
    public CompletableFuture<Optional<Known>> observed(String keyText) {
        return new KeyAdmin(ledger.forObserving())
                .get(StoreNames.OBSERVED.first(StoreNames.group(keyText)))
                .thenApply(found -> found.filter(Known.class::isInstance).map(Known.class::cast));
    }

    public GatewayInstance gateway() {
        return ledger.gateway();
    }

    /** Frees the key. Returns false if it is still processing, or has changed since it was read. */
    public CompletableFuture<Boolean> release(Entry entry) {
        if (entry instanceof Known known) {
            return known.state == KeyState.PROCESSING ? completedFuture(false) : editor.release(known.found);
        }
        return ledger.store().delete(entry.name(), ((Unreadable) entry).head.array());
    }

    /** Stores the response that an unknown key's duplicates will get. Returns false if the key has changed since it was read. */
    public CompletableFuture<Boolean> complete(Entry entry, StoredResponse response) {
        return entry instanceof Known known && known.state == KeyState.UNKNOWN
                ? editor.resolve(known.found, response)
                : completedFuture(false);
    }

    /** Removes the response and the captured values. Returns false if the key is processing, or has changed since it was read. */
    public CompletableFuture<Boolean> erase(Entry entry) {
        return entry instanceof Known known && known.state != KeyState.PROCESSING
                ? editor.erase(known.found)
                : completedFuture(false);
    }

    /** Stores an abandoned claim as unknown. Returns false if it has changed since it was read. */
    public CompletableFuture<Boolean> markUnknown(Known abandoned) {
        return editor.markUnknown(abandoned.found);
    }

    /** The backend's last possible sign of life for an unknown key, by the store's clock. */
    public long lastActivity(Known unknown) {
        return ledger.lastActivity(unknown.found);
    }

    /** Wraps a record that the caller knows to be unknown. */
    public Known asUnknown(StoredRecord record) {
        return new Known(record, KeyState.UNKNOWN, ledger.secrets());
    }

    private CompletableFuture<Entry> entry(String name, byte[] value, Supplier<KeyRecord> decoding) {
        try {
            StoredRecord found = new StoredRecord(name, decoding.get());
            return ledger.stateOf(found).thenApply(state -> new Known(found, state, ledger.secrets()));
        } catch (UnreadableRecordException unreadable) {
            return completedFuture(new Unreadable(name, Bytes.of(value), unreadable.reason()));
        }
    }

    private static List<byte[]> storedForms(@Nullable KeyState state) {
        if (state == null) {
            return List.of(new byte[0]);
        }
        return switch (state) {
            case COMPLETED -> RecordVersion.Kind.COMPLETED.prefixes();
            case PROCESSING -> RecordVersion.Kind.PROCESSING.prefixes();
            case UNKNOWN ->
                Stream.of(RecordVersion.Kind.PROCESSING, RecordVersion.Kind.UNKNOWN)
                        .flatMap(kind -> kind.prefixes().stream())
                        .toList();
        };
    }

    private static boolean matches(Entry entry, @Nullable String keyText, @Nullable KeyState state) {
        if (!(entry instanceof Known known)) {
            return state == null;
        }
        // Two keys can share a group, and a very long key is stored cut short.
        return (state == null || known.state == state)
                && (keyText == null
                        || keyText.startsWith(known.found.record().summary().key()));
    }
}
