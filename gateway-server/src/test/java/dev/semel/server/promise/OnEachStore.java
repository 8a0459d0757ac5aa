package dev.semel.server.promise;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.semel.server.testing.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a class's tests on each kind of store, and lets them reach behind the gateway's back. */
@ParameterizedClass(name = "{0}")
@EnumSource(OnEachStore.Kind.class)
public abstract class OnEachStore extends EndToEndFixture {
    public enum Kind {
        EMBEDDED,
        REDIS,
        POSTGRES
    }

    private static final Pattern RECORD_NAME = Pattern.compile(".*\\{.{8}}k(.{16})?");

    @Parameter
    protected Kind kind;

    private String postgresDatabase;

    @Override
    protected final String store() {
        return switch (kind) {
            case EMBEDDED -> null;
            case REDIS -> redis().url();
            case POSTGRES -> PostgresServer.shared().url(postgresDatabase());
        };
    }

    /** Every name and value, with one character for each byte. */
    protected final Map<String, String> stored() throws SQLException {
        Map<String, String> entries = new HashMap<>();
        if (kind == Kind.REDIS) {
            for (Object name : (List<?>) redis().call("KEYS", "*")) {
                entries.put((String) name, (String) redis().call("GET", name));
            }
            return entries;
        }
        try (var database = database();
                var query = database.createStatement();
                var rows = query.executeQuery(
                        kind == Kind.POSTGRES
                                ? "SELECT key, value FROM semel_entries WHERE expires > now()"
                                : "SELECT name, value FROM entries")) {
            while (rows.next()) {
                entries.put(rows.getString(1), new String(rows.getBytes(2), ISO_8859_1));
            }
        }
        return entries;
    }

    /** The entries that are the records of keys. */
    final Map<String, String> records() throws SQLException {
        Map<String, String> entries = stored();
        entries.keySet().removeIf(RECORD_NAME.asMatchPredicate().negate());
        return entries;
    }

    final void overwrite(String name, String value) throws SQLException {
        if (kind == Kind.REDIS) {
            redis().call("SET", name, value, "KEEPTTL");
            return;
        }
        try (var database = database();
                var update = database.prepareStatement(
                        kind == Kind.POSTGRES
                                ? "UPDATE semel_entries SET value = ? WHERE key = ?"
                                : "UPDATE entries SET value = ? WHERE name = ?")) {
            update.setBytes(1, value.getBytes(ISO_8859_1));
            update.setString(2, name);
            update.executeUpdate();
        }
    }

    /** Makes calls hang or fail until the result is closed. Writes may still land after that. */
    protected final AutoCloseable outage() throws SQLException {
        if (kind == Kind.REDIS) {
            redis().pause();
            return redis()::resume;
        }
        var database = database();
        try (var lock = database.createStatement()) {
            lock.execute(
                    kind == Kind.POSTGRES ? "BEGIN; LOCK semel_entries IN ACCESS EXCLUSIVE MODE" : "BEGIN IMMEDIATE");
        }
        return database;
    }

    /** Removes every entry, as a store does that comes back empty. */
    protected final void loseData() throws SQLException {
        if (kind == Kind.REDIS) {
            redis().call("FLUSHALL");
            return;
        }
        try (var database = database();
                var delete = database.createStatement()) {
            delete.execute(kind == Kind.POSTGRES ? "TRUNCATE semel_entries" : "DELETE FROM entries");
        }
    }

    private Connection database() throws SQLException {
        return kind == Kind.POSTGRES
                ? PostgresServer.shared().connect(postgresDatabase())
                : DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("semel-data/semel.db"));
    }

    private String postgresDatabase() {
        if (postgresDatabase == null) {
            postgresDatabase = PostgresServer.shared().newDatabase();
        }
        return postgresDatabase;
    }
}
