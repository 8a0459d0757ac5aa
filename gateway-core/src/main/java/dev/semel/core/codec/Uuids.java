package dev.semel.core.codec;

import java.util.HexFormat;

/** Recognises UUIDs in text. Every request needs this, and a regular expression cost over 1% of a new key's time. */
public final class Uuids {
    public static final int LENGTH = 36;

    private static final int VERSION_AT = 14;
    private static final int VARIANT_AT = 19;

    private Uuids() {}

    /** Whether the text holds a UUID of version 4 or 7, in either case. */
    public static boolean containsRandom(String text) {
        for (int start = 0; start + LENGTH <= text.length(); start++) {
            char version = text.charAt(start + VERSION_AT);
            if ((version == '4' || version == '7')
                    && "89abAB".indexOf(text.charAt(start + VARIANT_AT)) >= 0
                    && isAt(text, start)) {
                return true;
            }
        }
        return false;
    }

    public static boolean isHyphenPosition(int at) {
        return at == 8 || at == 13 || at == 18 || at == 23;
    }

    private static boolean isAt(String text, int start) {
        for (int i = 0; i < LENGTH; i++) {
            char c = text.charAt(start + i);
            if (isHyphenPosition(i) ? c != '-' : !HexFormat.isHexDigit(c)) {
                return false;
            }
        }
        return true;
    }
}
