package dev.semel.core.details;

import dev.semel.core.codec.Bytes;
import dev.semel.core.http.RequestSpans;
import dev.semel.core.key.ProbeInputs;
import dev.semel.core.key.RequestIdentity;
import dev.semel.core.policy.IdempotencyPolicy;
import dev.semel.core.policy.TemplateValue;
import dev.semel.core.record.RecordAttributes;
import dev.semel.core.record.RecordHashes;
import dev.semel.core.record.RecordReader;
import dev.semel.core.record.RecordWriter;
import dev.semel.core.record.RequestSummary;
import dev.semel.core.record.Secrets;
import dev.semel.core.record.UnreadableRecordException;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a record keeps of a request for operators: its ids, and the parts that its route captures. */
public final class RequestDetails {
    public static final int MAX_CAPTURES = 8;
    public static final int MAX_CAPTURE_NAME_BYTES = 32;
    public static final int MAX_CAPTURED_BYTES = 128;

    /** Values that are captured under these two names are added up for the duplicates that were stopped. */
    public static final String AMOUNT = "amount";

    public static final String CURRENCY = "currency";

    private static final int CALLER_ID_BYTES = 6;
    private static final AsciiString REQUEST_ID = AsciiString.cached("X-Request-Id");
    private static final AsciiString TRACEPARENT = AsciiString.cached("traceparent");
    private static final Pattern TRACE = Pattern.compile("[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-.*");

    private RequestDetails() {}

    public static RecordAttributes of(
            RequestIdentity identity, Secrets secrets, RecordHashes hashes, boolean isOverflow) {
        HttpHeaders headers = identity.request().headers();
        RecordAttributes.Builder attributes =
                new RecordAttributes.Builder().addText(RecordAttributes.Tag.REQUEST_ID, headers.get(REQUEST_ID));
        String traceparent = headers.get(TRACEPARENT);
        Matcher trace = traceparent == null ? null : TRACE.matcher(traceparent);
        if (trace != null && trace.matches()) {
            attributes.addText(RecordAttributes.Tag.TRACE_ID, trace.group(1));
            attributes.add(RecordAttributes.Tag.SPAN_ID, Bytes.of(HexFormat.of().parseHex(trace.group(2))));
        }
        if (identity.caller().id().length() > 0) {
            attributes.add(
                    RecordAttributes.Tag.CALLER_ID,
                    secrets.hashKey().apply(identity.caller().id(), CALLER_ID_BYTES));
        }
        HeaderHashes.addTo(attributes, identity, secrets.hashKey());
        CallerAttributes.addTo(attributes, identity, secrets.hashKey(), isOverflow);
        attributes.add(RecordAttributes.Tag.SESSION_HASHES, SessionHashes.of(identity, secrets.hashKey()));
        if (identity.policy().observe()) {
            // Nobody settles or erases these records, so they capture nothing.
            return attributes
                    .add(RecordAttributes.Tag.FIELD_HASHES, FieldHashes.of(identity, secrets.hashKey()))
                    .build();
        }
        if (identity.policy().onUnknown() instanceof IdempotencyPolicy.OnUnknown.Probe probe) {
            ProbeInputs inputs = ProbeInputs.of(identity, probe.policy());
            if (inputs.firstMissing(probe.policy()) == null) {
                attributes.add(
                        RecordAttributes.Tag.PROBE_INPUT,
                        secrets.cipher().seal(inputs.encode(), sealingContext(hashes)));
            }
        }
        if (!identity.policy().capture().isEmpty()) {
            attributes.add(
                    RecordAttributes.Tag.CAPTURED, secrets.cipher().seal(capture(identity), sealingContext(hashes)));
        }
        return attributes.build();
    }

    /** Links a duplicate's trace to that of the request which made the record. */
    public static void link(RequestSpans duplicate, RequestSummary first) {
        if (duplicate.isRecording()) {
            String traceId = first.attributes().text(RecordAttributes.Tag.TRACE_ID);
            Bytes spanId = first.attributes().get(RecordAttributes.Tag.SPAN_ID);
            if (traceId != null && spanId != null) {
                duplicate.linkTo(
                        traceId,
                        HexFormat.of().formatHex(spanId.array(), spanId.offset(), spanId.offset() + spanId.length()));
            }
        }
    }

    /** The captured octet strings, by name. It throws if they were encrypted with a secret that is not listed. */
    public static Map<String, String> captured(RequestSummary summary, Secrets secrets) {
        Map<String, String> values = new LinkedHashMap<>();
        Bytes sealed = summary.attributes().get(RecordAttributes.Tag.CAPTURED);
        if (sealed != null) {
            RecordReader in = new RecordReader(secrets.cipher().unseal(sealed, sealingContext(summary.hashes())));
            while (in.hasMore()) {
                values.put(in.text(), in.text());
            }
        }
        return values;
    }

    /** Like {@link #captured}, but empty if this gateway cannot decrypt them. */
    public static Map<String, String> capturedIfReadable(RequestSummary summary, Secrets secrets) {
        try {
            return captured(summary, secrets);
        } catch (UnreadableRecordException otherSecret) {
            return Map.of();
        }
    }

    /** Empty if none were kept. It throws if they were encrypted with a secret that is not listed. */
    public static Bytes probeInputs(RequestSummary summary, Secrets secrets) {
        Bytes sealed = summary.attributes().get(RecordAttributes.Tag.PROBE_INPUT);
        return sealed == null ? Bytes.EMPTY : secrets.cipher().unseal(sealed, sealingContext(summary.hashes()));
    }

    /** The same summary under other hashes. */
    public static RequestSummary withHashes(RequestSummary summary, RecordHashes hashes, Secrets secrets) {
        RecordAttributes attributes = summary.attributes();
        Bytes sealed = attributes.get(RecordAttributes.Tag.CAPTURED);
        if (sealed != null) {
            Bytes captured = secrets.cipher().unseal(sealed, sealingContext(summary.hashes()));
            attributes = attributes.with(
                    RecordAttributes.Tag.CAPTURED, secrets.cipher().seal(captured, sealingContext(hashes)));
        }
        return new RequestSummary(
                summary.flags() & ~RequestSummary.HAS_CROSS_CALLER_CLAIM,
                hashes,
                summary.claimedAt(),
                summary.ttlMillis(),
                summary.key(),
                summary.route(),
                summary.method(),
                summary.path(),
                attributes);
    }

    private static Bytes capture(RequestIdentity identity) {
        RecordWriter out = new RecordWriter(64);
        identity.policy().capture().forEach((name, selector) -> {
            TemplateValue written = TemplateValue.of(identity.parts(), selector);
            // The selector alone still gives the start of a very long text, and each value of a part that came twice.
            String value = written != null
                    ? written.octets()
                    : selector.source().isBody() && identity.parts().document().isLiteral(selector)
                            ? null
                            : identity.parts().valueIfReadable(selector);
            if (value != null) {
                out.text(name).id(RequestSummary.cut(value, MAX_CAPTURED_BYTES));
            }
        });
        return out.bytes();
    }

    /** The owner and not the record's name, because a restored record may have another name. */
    private static String sealingContext(RecordHashes hashes) {
        return hashes.owner().octets();
    }
}
