package dev.semel.core.select;

import com.fasterxml.jackson.core.JsonToken;
import dev.semel.core.codec.Bytes;
import dev.semel.core.codec.Hasher;
import dev.semel.core.memory.ScratchMemory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The SHA-256 of JSON's canonical form, for where the hash becomes a key and so must resist forgery. Records of format 1
 * have it as their fingerprint too.
 *
 * <p>The canonical form has no white space, has each object's members sorted by name, and keeps numbers as written.
 * Long members and the front of long arrays are folded into their hash, so memory follows the widest object and not the
 * document.
 */
final class JsonDigest {
    private static final int FOLD_MEMBER_BYTES = 128;
    private static final int FOLD_ARRAY_BYTES = 2048;
    private static final Comparator<Member> BY_NAME = (a, b) -> a.name.compareTo(b.name);

    /** A member with its string and its places in the list, apart from its bytes. */
    private static final int MEMBER_BYTES = 88;

    private record Member(String name, int start, int end) {}

    private final JsonTokens tokens;
    private final Hasher canonical;
    private int openMembers;
    private long openNameChars;

    private JsonDigest(JsonTokens tokens) {
        this.tokens = tokens;
        canonical = new Hasher(Math.min(tokens.input.length() * 3 / 2, FOLD_ARRAY_BYTES) + 2 * FOLD_MEMBER_BYTES);
    }

    /** The hash of a document less its ignored parts, or null if it has no canonical form. */
    static @Nullable Bytes ofDocument(JsonTokens tokens, JsonToken first, SelectorPlan.Step root) throws IOException {
        JsonDigest digest = new JsonDigest(tokens);
        digest.container(first, root);
        return tokens.hasCanonicalForm() ? Bytes.of(digest.canonical.digest()) : null;
    }

    /** The text that stands for a selected object or array: its hash in hex, or nothing if it is empty. */
    static String ofSelected(JsonTokens tokens, JsonToken first, SelectorPlan.Step step) throws IOException {
        JsonDigest digest = new JsonDigest(tokens);
        digest.container(first, step);
        return digest.canonical.size() == "{}".length() ? "" : digest.canonical.hexDigest();
    }

    private void value(JsonToken token, SelectorPlan.Step step) throws IOException {
        int start = canonical.size();
        switch (token) {
            case START_OBJECT, START_ARRAY -> container(token, step);
            case VALUE_STRING -> canonical.tag('"').add(tokens.string());
            default -> canonical.tag('=').add(tokens.literal());
        }
        if (step.ignored) {
            canonical.truncate(start);
            canonical.tag('_');
        }
    }

    private void container(JsonToken token, SelectorPlan.Step step) throws IOException {
        Bytes skipped = tokens.skipIfTooDeep();
        if (skipped != null) {
            canonical.tag('?').add(skipped);
        } else if (token == JsonToken.START_OBJECT) {
            object(step);
        } else {
            array(step);
        }
    }

    private void object(SelectorPlan.Step step) throws IOException {
        List<Member> members = new ArrayList<>();
        long outerNameChars = openNameChars;
        int start = canonical.tag('{').size();
        for (JsonTokens.Name next = tokens.nextName(); next != null; next = tokens.nextName()) {
            String name = next.text;
            int memberStart = canonical.size();
            SelectorPlan.Step child = tokens.step(step, next);
            canonical.tag(':').add(name);
            value(tokens.next(), child);
            if (child.ignored) {
                canonical.truncate(memberStart);
            } else if (canonical.size() - memberStart > FOLD_MEMBER_BYTES) {
                canonical.fold(memberStart, 'M');
            }
            if (tokens.admitsMember(openMembers)) {
                members.add(new Member(name, memberStart, canonical.size()));
                openMembers++;
                openNameChars += name.length();
                // Sorting writes the members a second time, in a buffer that doubles.
                ScratchMemory.need((long) MEMBER_BYTES * openMembers + 2 * openNameChars + 4L * canonical.size());
            } else {
                canonical.truncate(memberStart);
            }
        }
        sort(members, start);
        openMembers -= members.size();
        openNameChars = outerNameChars;
        canonical.tag('}');
    }

    private void sort(List<Member> members, int start) {
        members.sort(BY_NAME);
        int end = canonical.size();
        String previous = null;
        for (Member member : members) {
            if (member.name.equals(previous)) {
                tokens.noteDuplicateName();
            }
            previous = member.name;
            canonical.repeat(member.start, member.end);
        }
        canonical.remove(start, end);
    }

    private void array(SelectorPlan.Step step) throws IOException {
        int start = canonical.tag('[').size();
        int index = 0;
        for (JsonToken token = tokens.next(); token != JsonToken.END_ARRAY; token = tokens.next()) {
            value(token, step.element(index++));
            if (canonical.size() - start > FOLD_ARRAY_BYTES) {
                canonical.fold(start, 'A');
            }
        }
        canonical.tag(']');
    }
}
