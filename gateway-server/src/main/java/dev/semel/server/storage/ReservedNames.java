package dev.semel.server.storage;

/** Names whose values describe one store and the gateways on it. They mean nothing in another store. */
public final class ReservedNames {
    /** The gateways' note of which record formats their store may hold. */
    public static final String FORMAT_NOTE = "{gateways}format";

    /** The group in which {@code semel store copy} lists what it has written. */
    public static final String COPY_JOURNAL = "{copy}";

    private ReservedNames() {}

    /** A key's group may start with "beat" by chance. It has eight characters, and a heartbeat's group has fewer. */
    public static boolean isReserved(String name) {
        return name.startsWith("{gateways}")
                || name.startsWith(COPY_JOURNAL)
                || (name.startsWith("{beat") && name.matches("\\{beat[^}]{0,3}}.*"));
    }
}
