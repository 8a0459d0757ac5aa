package dev.semel.server.config;

import java.util.Locale;
import java.util.Set;

/** A person or program that may call the admin API, known by its bearer token. That is empty for one who signed in by a JWT. */
public record Operator(String name, String token, Role role) {
    /** The name under which the shared {@code admin.token} appears in the history. */
    public static final String SHARED_TOKEN_NAME = "admin";

    /** The history uses these names for the shared token, and for what Semel does by itself. */
    public static boolean isReserved(String name) {
        return Set.of(SHARED_TOKEN_NAME, "probe", "gateway").contains(name.toLowerCase(Locale.ROOT));
    }

    /** What an operator may do. */
    public enum Role {
        /** Look at keys, the history and the gateway's status. */
        READ,
        /** Also release, complete and erase keys. */
        SETTLE
    }

    @Override
    public String toString() {
        return name + " (" + role + ")";
    }
}
