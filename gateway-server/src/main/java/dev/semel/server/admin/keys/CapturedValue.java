package dev.semel.server.admin.keys;

import dev.semel.core.codec.PercentEncoding;
import dev.semel.core.details.RequestDetails;
import dev.semel.core.record.RequestSummary;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The captured value that a filter asks for: {@code NAME=VALUE}, or a value under any name. */
final class CapturedValue {
    private final String typed;
    private final boolean anySpelling;

    // Octet strings, worked out once, since a scan compares them with every record.
    private final Set<String> underAnyName = new HashSet<>();
    private final Map<String, Set<String>> byName = new HashMap<>();

    private CapturedValue(String typed, boolean anySpelling) {
        this.typed = typed;
        this.anySpelling = anySpelling;
        Function<String, List<String>> spellings = anySpelling ? Spellings::of : List::of;
        for (String whole : spellings.apply(typed)) {
            underAnyName.add(asCaptured(whole));
            String[] parts = whole.split("=", 2);
            if (parts.length == 2) {
                Set<String> values = byName.computeIfAbsent(parts[0], name -> new HashSet<>());
                spellings.apply(parts[1]).forEach(value -> values.add(asCaptured(value)));
            }
        }
    }

    static CapturedValue exactly(String typed) {
        return new CapturedValue(typed, /* anySpelling= */ false);
    }

    CapturedValue inAnySpelling() {
        return new CapturedValue(typed, /* anySpelling= */ true);
    }

    /** The value is an octet string. */
    boolean matches(String name, String value) {
        Set<String> wanted = byName.getOrDefault(name, underAnyName);
        return wanted.contains(value)
                || (anySpelling
                        && value.chars().anyMatch(octet -> octet >= 0x80)
                        && wanted.contains(asCaptured(Spellings.plain(PercentEncoding.text(value)))));
    }

    /** A long value was cut short when it was captured. */
    private static String asCaptured(String value) {
        return RequestSummary.cut(PercentEncoding.octets(value), RequestDetails.MAX_CAPTURED_BYTES);
    }
}
