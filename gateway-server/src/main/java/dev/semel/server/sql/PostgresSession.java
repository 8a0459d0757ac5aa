package dev.semel.server.sql;

import static java.util.Objects.requireNonNullElse;

import dev.semel.core.policy.TemplateValue;
import dev.semel.core.reconcile.SqlClient;
import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.postgres.PostgresConnector;
import dev.semel.server.store.postgres.PostgresErrors;
import dev.semel.server.store.postgres.url.PostgresLocation;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A connection to PostgreSQL. Its settings last for one transaction, so it works through a pooler. */
record PostgresSession(Connection connection, @Nullable String searchPath) implements SqlSession {
    private static final String PREPARE = "SELECT pg_is_in_recovery(), set_config('statement_timeout', ?, true),"
            + " set_config('search_path', coalesce(?, current_setting('search_path')), true)";
    private static final String CANCELLED = "57014";

    static PostgresSession open(PostgresLocation location, StoreConfig.Node host) throws IOException {
        try {
            Connection connection = new PostgresConnector(location, CLIENT_TIMEOUT).connect(host);
            connection.setAutoCommit(false);
            connection.setReadOnly(true);
            return new PostgresSession(connection, location.schemas());
        } catch (SQLException failure) {
            throw new IOException(PostgresErrors.message(failure), failure);
        }
    }

    @Override
    public SqlClient.Result query(String sql, List<String> values) throws IOException {
        try {
            beginOnPrimary();
            SqlClient.Result result = firstRow(sql, values);
            connection.rollback();
            return result;
        } catch (SQLException broken) {
            throw new IOException(PostgresErrors.message(broken), broken);
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException expected) {
            // It was broken already.
        }
    }

    private void beginOnPrimary() throws SQLException, IOException {
        try (PreparedStatement statement = connection.prepareStatement(PREPARE)) {
            statement.setString(1, Long.toString(TIMEOUT.toMillis()));
            statement.setString(2, searchPath);
            try (ResultSet row = statement.executeQuery()) {
                if (!row.next() || row.getBoolean(1)) {
                    throw new IOException(STANDBY);
                }
            }
        }
    }

    private SqlClient.Result firstRow(String sql, List<String> values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setMaxRows(1);
            for (int i = 0; i < values.size(); i++) {
                // Without a type, the value takes that of the column which it is compared with.
                statement.setObject(i + 1, values.get(i), Types.OTHER);
            }
            try (ResultSet rows = statement.executeQuery()) {
                return rows.next() ? new SqlClient.Row(columns(rows)) : new SqlClient.NoRow();
            }
        } catch (SQLException failure) {
            if (connection.isClosed()) {
                throw failure;
            }
            String state = requireNonNullElse(failure.getSQLState(), "");
            return state.equals(CANCELLED)
                    ? SqlSession.timedOut()
                    : SqlSession.refused(state, PostgresErrors.message(failure));
        }
    }

    private static Map<String, TemplateValue> columns(ResultSet row) throws SQLException {
        ResultSetMetaData columns = row.getMetaData();
        Map<String, TemplateValue> values = new LinkedHashMap<>();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            values.putIfAbsent(
                    columns.getColumnLabel(i).toLowerCase(Locale.ROOT),
                    value(row.getString(i), columns.getColumnTypeName(i)));
        }
        return values;
    }

    private static TemplateValue value(@Nullable String text, String type) {
        if (text == null) {
            return TemplateValue.NULL;
        }
        return switch (type) {
            case "json", "jsonb" -> TemplateValue.ofText(text, TemplateValue.Type.JSON);
            case "bool" -> TemplateValue.ofText(Boolean.toString(text.equals("t")), TemplateValue.Type.JSON);
            // These can also be NaN or Infinity, which JSON has to quote.
            case "int2", "int4", "int8", "smallserial", "serial", "bigserial", "numeric", "float4", "float8" ->
                TemplateValue.ofText(text, TemplateValue.Type.UNTYPED);
            default -> TemplateValue.ofText(text, TemplateValue.Type.STRING);
        };
    }
}
