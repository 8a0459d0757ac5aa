package dev.semel.core.record;

import dev.semel.core.codec.Bytes;
import java.util.zip.CRC32C;

/**
 * A key's record, as docs/internals/record-format.md lays it out.
 *
 * @param updatedAt when it was last written, by the store's clock
 */
public record KeyRecord(RecordVersion version, RequestSummary summary, long updatedAt, State state) {
    private static final int CHECKSUM_BYTES = 4;
    private static final int USUAL_HEAD_BYTES = 192;

    /** What only one state has. */
    public sealed interface State {}

    /**
     * Processing or unknown.
     *
     * @param settleMillis how long after {@code updatedAt} a claim that has not been renewed reads as unknown
     * @param holdMillis how long it is kept once it is unknown
     * @param lock the lock that the claim holds; empty if none
     */
    public record Open(long settleMillis, long holdMillis, Bytes lock) implements State {}

    /** Completed; {@code response} is what {@link ResponseCodec} made. */
    public record Completed(int status, Bytes response) implements State {}

    public static KeyRecord decode(byte[] value) {
        Bytes all = Bytes.of(value);
        RecordVersion.read(new RecordReader(all)); // A later format may check itself in another way.
        Bytes content = all.slice(0, value.length - CHECKSUM_BYTES);
        if (new RecordReader(all.slice(content.length(), value.length)).fixed(CHECKSUM_BYTES) != checksum(content)) {
            throw UnreadableRecordException.corrupt("its checksum is wrong");
        }
        return decodeHead(content);
    }

    /** Reads the front of a record, as a scan gives it. The response is then incomplete. */
    public static KeyRecord decodeHead(Bytes head) {
        RecordReader in = new RecordReader(head);
        RecordVersion version = RecordVersion.read(in);
        RequestSummary summary = RequestSummary.read(in, version.format());
        long updatedAt = summary.claimedAt() + in.varint();
        State state = switch (version.kind()) {
            case PROCESSING, UNKNOWN ->
                new Open(in.varint(), version.format() == 1 ? summary.ttlMillis() : in.varint(), in.sized());
            case COMPLETED -> new Completed((int) in.fixed(2), in.rest());
            default -> throw UnreadableRecordException.corrupt("it is not a key's record");
        };
        return new KeyRecord(version, summary, updatedAt, state);
    }

    /** The first version of the claim that this record is a state of. */
    public RecordVersion claim() {
        Bytes named = summary.attributes().get(RecordAttributes.Tag.CLAIM);
        if (named == null) {
            return version.as(RecordVersion.Kind.PROCESSING);
        }
        RecordReader in = new RecordReader(named);
        in.u8();
        return new RecordVersion(version.format(), RecordVersion.Kind.PROCESSING, in.fixed(8), in.fixed(6));
    }

    /** Whether a gateway wrote it from memory, in place of an outcome that the store had lost. */
    public boolean isWrittenBack() {
        Bytes named = summary.attributes().get(RecordAttributes.Tag.CLAIM);
        return named != null && new RecordReader(named).u8() != 0;
    }

    /** Whether its gateway will not withdraw it. Only a granted claim is ever renewed or restored, and either gives it a later time. */
    public boolean isConfirmed() {
        return version.kind() != RecordVersion.Kind.PROCESSING || updatedAt > summary.claimedAt();
    }

    /** Whether others have stored it as unknown for a gateway that seemed dead. That gateway may still end it. */
    public boolean isMarkedAbandoned() {
        return isUnknownBecause(UnknownReason.GATEWAY_DIED);
    }

    /** The kind counts too, since a claim that takes a key over may keep the earlier one's reason. */
    public boolean isUnknownBecause(UnknownReason reason) {
        return version.kind() == RecordVersion.Kind.UNKNOWN
                && reason.code().equals(summary.attributes().text(RecordAttributes.Tag.UNKNOWN_REASON));
    }

    /** When the store will drop it, by the store's clock. */
    public long expiresAt() {
        if (!(state instanceof Open open)) {
            return updatedAt + summary.ttlMillis();
        }
        // The backend may work on an unknown request for as long as it could have on any other.
        long workEnds = version.kind() == RecordVersion.Kind.PROCESSING
                ? updatedAt + open.settleMillis
                : Math.max(updatedAt, summary.claimedAt() + open.settleMillis);
        return workEnds + open.holdMillis;
    }

    /** The time to live that makes it expire then. */
    public long ttlMillisAt(long now) {
        return Math.max(1, expiresAt() - now);
    }

    /** The same claim, with its outcome unknown from now on. */
    public KeyRecord asUnknown(String reason, long lastActivity, long now) {
        RecordAttributes attributes = summary.attributes()
                .withText(RecordAttributes.Tag.UNKNOWN_REASON, reason)
                .with(
                        RecordAttributes.Tag.LAST_ACTIVITY,
                        new RecordWriter(6).fixed(lastActivity, 6).bytes());
        return new KeyRecord(version.as(RecordVersion.Kind.UNKNOWN), summary.with(attributes), now, state);
    }

    public byte[] encode() {
        RecordWriter head = version.writeTo(new RecordWriter(USUAL_HEAD_BYTES));
        summary.writeTo(head, version.format());
        head.varint(Math.max(0, updatedAt - summary.claimedAt()));
        Bytes response = Bytes.EMPTY;
        if (state instanceof Open open) {
            head.varint(open.settleMillis);
            if (version.format() != 1) {
                head.varint(open.holdMillis);
            }
            head.sized(open.lock);
        } else if (state instanceof Completed completed) {
            head.fixed(completed.status, 2);
            response = completed.response;
        }
        RecordWriter whole = new RecordWriter(head.bytes().length() + response.length() + CHECKSUM_BYTES);
        whole.raw(head.bytes()).raw(response);
        return whole.fixed(checksum(whole.bytes()), CHECKSUM_BYTES).toArray();
    }

    private static long checksum(Bytes content) {
        CRC32C crc = new CRC32C();
        crc.update(content.array(), content.offset(), content.length());
        return crc.getValue();
    }
}
