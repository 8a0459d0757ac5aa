package dev.semel.server.store.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.semel.server.store.postgres.url.PostgresLocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds Semel's table in a database, or creates it, and checks its format.
 *
 * <p>Two logins can have different search paths. A second table would know none of the first one's keys, so none is made
 * beside another unless the URL's {@code options} ask for it.
 */
final class TableSetup {
    private static final String FORMAT = "Semel format 1";
    private static final int OLDEST_SERVER = 15;
    /** "SEML". Gateways that start together create the table in turn, under this advisory lock. */
    private static final long CREATION_LOCK = 0x53454d4c;

    /** Every role may read the catalog, so this also finds the tables that it may not use. */
    static final String TABLES = """
            SELECT relnamespace::regnamespace::text AS schema_name, pg_table_is_visible(oid) AS visible,
                has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT') AS usable
            FROM pg_class WHERE relname = 'semel_entries' AND relkind IN ('r', 'p') AND relpersistence <> 't'
            ORDER BY 1""";

    private static final String IS_COMPLETE = "SELECT to_regclass('semel_entries') IS NOT NULL"
            + " AND to_regproc('semel_server_id_v1') IS NOT NULL AND to_regproc('semel_run_batch_v1') IS NOT NULL";

    /** The schema, and the result of {@code semel_server_id_v1()} there. */
    record Result(PostgresSchema schema, String serverId) {}

    private record Table(String schema, boolean isOnPath, boolean isUsable) {}

    private final Connection connection;
    private final PostgresLocation location;
    private final @Nullable PostgresSchema earlier;

    /** {@code earlier} is where this gateway has had its table so far. It stays there, also if the table is dropped. */
    TableSetup(Connection connection, PostgresLocation location, @Nullable PostgresSchema earlier) {
        this.connection = connection;
        this.location = location;
        this.earlier = earlier;
    }

    /** A failure leaves a transaction open, so the caller must then close the connection. */
    Result run() throws SQLException {
        int version = connection.getMetaData().getDatabaseMajorVersion();
        if (version < OLDEST_SERVER) {
            throw new SQLException("it is PostgreSQL " + version + ", and Semel needs " + OLDEST_SERVER + " or later");
        }
        Queries.execute(connection, "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'");
        PostgresSchema schema = enterSchema();
        if (!isComplete()) {
            // Taking an advisory lock does not refresh this session's view of the catalog, but reading a table does.
            Queries.execute(
                    connection, "SELECT pg_advisory_xact_lock(" + CREATION_LOCK + "); SELECT FROM pg_class LIMIT 0");
            schema = enterSchema();
            if (!isComplete()) {
                Queries.execute(connection, script());
            }
        }
        var result = new Result(schema, Queries.text(connection, "SELECT semel_server_id_v1()"));
        Queries.execute(connection, "COMMIT");
        return result;
    }

    private boolean isComplete() throws SQLException {
        String format = Queries.text(connection, "SELECT obj_description(to_regclass('semel_entries'), 'pg_class')");
        if (format.startsWith("Semel format") && !format.equals(FORMAT)) {
            throw new SQLException("semel_entries has " + format + ", and this version reads " + FORMAT
                    + "; run the newer Semel that wrote it");
        }
        return Queries.isTrue(connection, IS_COMPLETE);
    }

    /** Chooses the schema, and makes it the transaction's whole path. */
    private PostgresSchema enterSchema() throws SQLException {
        // Behind a pooler, the session may have a path that another client left.
        Queries.execute(connection, "SET LOCAL search_path TO DEFAULT");
        String ownPath = Queries.text(connection, "SHOW search_path");
        List<Table> tables = tables();
        String ownSchema = schemaOnPath(tables);
        String name = earlier != null ? earlier.name() : choose();
        setPath(name);
        if (name.equals(ownSchema)) {
            return new PostgresSchema(name, null);
        }
        // At the end of the path, it changes nothing for a pooler's other clients.
        boolean goesLast = tables.stream().noneMatch(Table::isOnPath);
        List<String> parts = goesLast ? List.of(ownPath, name) : List.of(name, ownPath);
        return new PostgresSchema(
                name, parts.stream().filter(part -> !part.isBlank()).collect(Collectors.joining(", ")));
    }

    private String choose() throws SQLException {
        if (location.schemas() != null) {
            setPath(location.schemas());
        }
        List<Table> tables = tables();
        if (tables.isEmpty() || location.hasPathInOptions() || tables.stream().anyMatch(Table::isOnPath)) {
            String schema = schemaOnPath(tables);
            if (schema == null) {
                throw new SQLException("no schema of the search_path exists and may be used", "3F000");
            }
            return schema;
        }
        if (location.schemas() == null && tables.size() == 1 && tables.get(0).isUsable()) {
            return tables.get(0).schema();
        }
        throw new SQLException("semel_entries is not on this login's search_path, but exists in the schema "
                + tables.stream().map(Table::schema).collect(Collectors.joining(" and in "))
                + ", and with a new table its keys would run again. To use it, grant this role USAGE on the schema and"
                + " SELECT, INSERT, UPDATE and DELETE on the table, and put schema=NAME in the URL. If it is another"
                + " service's, put options=-csearch_path%3DSCHEMA in the URL to make a separate table");
    }

    /** The schema in which the path finds the table, or else would create it. */
    private @Nullable String schemaOnPath(List<Table> tables) throws SQLException {
        for (Table table : tables) {
            if (table.isOnPath()) {
                return table.schema();
            }
        }
        String first = Queries.text(connection, "SELECT quote_ident(current_schema())");
        return first.isEmpty() ? null : first;
    }

    private List<Table> tables() throws SQLException {
        var tables = new ArrayList<Table>();
        try (var query = connection.prepareStatement(TABLES);
                var rows = query.executeQuery()) {
            while (rows.next()) {
                tables.add(new Table(rows.getString(1), rows.getBoolean(2), rows.getBoolean(3)));
            }
        }
        return tables;
    }

    private void setPath(String path) throws SQLException {
        Queries.text(connection, "SELECT set_config('search_path', ?, true)", path);
    }

    private static String script() {
        try (var script = requireNonNull(TableSetup.class.getResourceAsStream("schema.sql"))) {
            return new String(script.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
