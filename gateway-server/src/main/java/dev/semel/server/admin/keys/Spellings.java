package dev.semel.server.admin.keys;

import dev.semel.core.codec.PercentEncoding;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a text may have been before a header, a log, a chat or a word processor changed it. Only look-ups use these. */
final class Spellings {
    private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");
    private static final Pattern SPACE = Pattern.compile("\\p{Zs}");
    private static final Pattern SINGLE_QUOTE = Pattern.compile("[\u2018-\u201B\u2039\u203A]");
    private static final Pattern DOUBLE_QUOTE = Pattern.compile("[\u201C-\u201F\u00AB\u00BB]");
    private static final Pattern DASH = Pattern.compile("[\u2010-\u2013]");
    private static final Pattern QUOTE_PAIR = Pattern.compile("([\"'`])\\1");

    private Spellings() {}

    /** The spellings to try, in order, starting with the text as it was typed. */
    static List<String> of(String typed) {
        String stripped = typed.strip();
        String plain = plain(typed).strip();
        String bare = unquoted(plain).strip();
        return Stream.of(
                        typed,
                        stripped,
                        unquoted(stripped),
                        unescaped(unquoted(stripped)),
                        plain,
                        bare,
                        unescaped(bare),
                        // The client may be the one that sent the typographic characters.
                        bare.replace(' ', '\u00A0'),
                        bare.replace('\'', '\u2019'))
                .distinct()
                .toList();
    }

    /** The same for an octet string, which need not be UTF-8. */
    static List<String> ofOctets(String typed) {
        return Stream.concat(
                        Stream.of(typed),
                        of(PercentEncoding.text(typed)).stream().map(PercentEncoding::octets))
                .distinct()
                .toList();
    }

    /** The text with the quotes, spaces and hyphens of a keyboard, and nothing invisible. */
    static String plain(String text) {
        String visible = INVISIBLE.matcher(text).replaceAll("");
        String spaced = SPACE.matcher(visible).replaceAll(" ");
        String hyphenated = DASH.matcher(spaced).replaceAll("-");
        return DOUBLE_QUOTE
                .matcher(SINGLE_QUOTE.matcher(hyphenated).replaceAll("'"))
                .replaceAll("\"");
    }

    static boolean hasCurlyQuote(String text) {
        return SINGLE_QUOTE.matcher(text).find() || DOUBLE_QUOTE.matcher(text).find();
    }

    /** Takes off a pair of quotes of any kind, and leaves what is between them as it is. */
    private static String unquoted(String text) {
        boolean isQuoted = text.length() > 2
                && QUOTE_PAIR
                        .matcher(plain("" + text.charAt(0) + text.charAt(text.length() - 1)))
                        .matches();
        return isQuoted ? text.substring(1, text.length() - 1) : text;
    }

    private static String unescaped(String text) {
        return text.replaceAll("\\\\([\"\\\\])", "$1");
    }
}
