package dev.semel.server.store.postgres.url;

import dev.semel.server.config.Config;
import dev.semel.server.config.StoreConfig;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/**
 * A PostgreSQL database.
 *
 * @param hosts the primary and any standbys, in any order
 * @param sslMode one of libpq's
 * @param schemas where the URL says that the table is, as a {@code search_path}
 * @param driverProperties further settings from the URL, by the JDBC driver's names
 */
public record PostgresLocation(
        List<StoreConfig.Node> hosts,
        String database,
        StoreConfig.Login login,
        String sslMode,
        Config.ClientTls tls,
        @Nullable String schemas,
        Map<String, String> driverProperties)
        implements StoreConfig.Location {

    public boolean hasPathInOptions() {
        return driverProperties.getOrDefault(PGProperty.OPTIONS.getName(), "").matches("(?is).*search[_-]path=.*");
    }

    @Override
    public List<Path> files() {
        return tls.files();
    }

    @Override
    public String toString() {
        return "PostgreSQL " + hosts + " database " + database + (schemas == null ? "" : " schema " + schemas);
    }
}
