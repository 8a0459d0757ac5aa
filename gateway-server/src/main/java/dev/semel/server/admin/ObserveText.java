package dev.semel.server.admin;

import dev.semel.core.observe.ObserveReport.Section;

/** The words of the observe report, which the console and {@code semel observe} both show. */
final class ObserveText {
    private ObserveText() {}

    static String summary(boolean observing, long requests, long withoutKey, long hurt) {
        if (!observing) {
            return "This route is no longer observed. These counts are from when it was.";
        }
        String next;
        if (requests == 0) {
            next = "No request has been observed yet.";
        } else if (withoutKey == requests) {
            next = "No request had a key, so enforcing would guard nothing either. Set key to where clients send one.";
        } else if (hurt > 0) {
            next = "Enforcing would have hurt requests that succeeded, so first make the changes below.";
        } else {
            next = "Enforcing would have hurt no request so far. To guard it, remove mode: observe and reload.";
        }
        return "This route guards nothing: every request reaches the backend, and so does every duplicate. " + next;
    }

    static String title(Section section) {
        return switch (section) {
            case WOULD -> "Requests";
            case STOPPED -> "Duplicates that would have been stopped";
            case HURT -> "Requests that succeeded, and would have been hurt";
            case DIFFERED -> "What differed from the first request";
            case UNREAD_HEADER -> "Key-like headers that the route does not read";
        };
    }

    /** What a line of the report means, or what to change because of it. */
    static String explanation(Section section, String name) {
        if (name.equals("other")) {
            return "names for which the report had no room";
        }
        return switch (section) {
            case WOULD -> meaning(name);
            case STOPPED -> "these reached the backend again, and enforcing would have kept them from it";
            case HURT -> remedy(name.split(" ", 2)[0]);
            case DIFFERED ->
                name.startsWith("header:")
                        ? "if it is harmless, put it in fingerprint.ignore, or in caller.ignore if it led to credentials_changed"
                        : "if it is harmless, put it in fingerprint.ignore";
            case UNREAD_HEADER -> "if it names the action, add header:" + name + " to key";
        };
    }

    private static String meaning(String outcome) {
        return switch (outcome) {
            case "executed" -> "had a new key, and would have run once";
            case "replayed" -> "would have got the first request's response";
            case "passed" ->
                "had no key, so even enforcing would not guard them; have the clients send one, or set key to where they do";
            case "in_progress" -> "would have been told to retry, since the first request was still running";
            case "client_gone" -> "the client left before there was a response";
            case "key_reused" -> "would have been refused, since the key came with another request";
            case "credentials_changed" -> "would have been refused, since the key came with other credentials";
            case "outcome_unknown" -> "would have been refused, since the first request's response was lost";
            case "key_missing", "key_invalid" -> "would have been refused, for want of a valid key";
            default -> "would have been refused with this code";
        };
    }

    private static String remedy(String outcome) {
        return switch (outcome) {
            case "replayed" -> "if that status proves that nothing ran, give it a release rule under responses";
            case "key_reused" -> "if what differed is harmless, put it in fingerprint.ignore";
            case "credentials_changed" -> "name a stable identity in caller, or put a harmless header in caller.ignore";
            case "outcome_unknown" -> "these may have run twice; a probe under onUnknown can tell";
            case "key_missing" -> "these clients send no key; change them, or remove required: true";
            case "key_invalid" -> "have these clients send one key of 1 to 255 bytes, or correct key";
            case "caller_invalid" -> "caller could not tell who sent these; correct it, or their credentials";
            case "request_too_large" -> "raise maxRequestBody";
            case "store_unavailable", "quota_exceeded" -> "the store was down or full; semel doctor checks it";
            default -> "the manual's page on errors says what to do about this code";
        };
    }
}
