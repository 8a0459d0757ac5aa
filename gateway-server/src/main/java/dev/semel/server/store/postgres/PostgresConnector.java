package dev.semel.server.store.postgres;

import static java.util.Objects.requireNonNull;

import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.postgres.PrimaryChoice.Candidate;
import dev.semel.server.store.postgres.url.PemSocketFactory;
import dev.semel.server.store.postgres.url.PostgresLocation;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/** Finds the primary among the URL's hosts, opens connections to it, and counts how often it has changed. */
public final class PostgresConnector {
    /** The driver would log plain text among Semel's JSON lines. Its exceptions say the same. */
    private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql");

    static {
        DRIVER_LOG.setLevel(Level.OFF);
    }

    private final PostgresLocation location;
    private final Duration timeout;
    private final AtomicLong serverChanges = new AtomicLong();
    private final PrimaryChoice choice = new PrimaryChoice();
    private volatile @Nullable Primary primary;

    public PostgresConnector(PostgresLocation location, Duration timeout) {
        this.location = location;
        this.timeout = timeout;
    }

    /** The primary that was found last, or null before the first. */
    @Nullable
    Primary primary() {
        return primary;
    }

    long serverChanges() {
        return serverChanges.get();
    }

    /** Looks for the primary again, and makes sure that it has the table. It may be read-only. */
    synchronized Session connectToPrimary() throws SQLException {
        var candidates = candidates();
        try {
            Candidate chosen = choice.choose(candidates);
            var session = new Session(setUp(chosen), chosen.connection(), timeout);
            candidates.remove(chosen);
            return session;
        } finally {
            candidates.forEach(unused -> Queries.closeQuietly(unused.connection()));
        }
    }

    Session connect(Primary known) throws SQLException {
        return new Session(known, connect(known.host()), timeout);
    }

    private Primary setUp(Candidate chosen) throws SQLException {
        var previous = primary;
        try {
            var table =
                    new TableSetup(chosen.connection(), location, previous == null ? null : previous.schema()).run();
            if (previous != null && !previous.serverId().equals(table.serverId())) {
                serverChanges.incrementAndGet();
            }
            var found = new Primary(chosen.host(), table.serverId(), chosen.primarySince(), table.schema());
            primary = found;
            return found;
        } catch (SQLException e) {
            throw new SQLException(chosen.host() + ": " + PostgresErrors.explain(e), e);
        }
    }

    /** A plain connection to this host, whatever its role. */
    public Connection connect(StoreConfig.Node host) throws SQLException {
        var connection = requireNonNull(new Driver().connect("jdbc:postgresql://" + host + "/", properties()));
        connection.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
        return connection;
    }

    /** Never empty. */
    private List<Candidate> candidates() throws SQLException {
        var candidates = new ArrayList<Candidate>();
        var problems = new ArrayList<String>();
        for (var host : location.hosts()) {
            try {
                candidates.add(examine(host));
            } catch (SQLException e) {
                problems.add(host + ": " + PostgresErrors.explain(e));
            }
        }
        if (candidates.isEmpty()) {
            throw new SQLException(String.join("; ", problems));
        }
        return candidates;
    }

    private Candidate examine(StoreConfig.Node host) throws SQLException {
        var connection = connect(host);
        try {
            return choice.examine(host, connection);
        } catch (SQLException e) {
            Queries.closeQuietly(connection);
            throw e;
        }
    }

    private Properties properties() throws SQLException {
        var properties = new Properties();
        int seconds = (int) timeout.plusMillis(999).toSeconds();
        PGProperty.CONNECT_TIMEOUT.set(properties, seconds);
        PGProperty.PG_DBNAME.set(properties, location.database());
        PGProperty.USER.set(properties, location.login().user());
        // A pooler in transaction mode may lose named statements. The routines keep their plans on the server anyway.
        PGProperty.PREPARE_THRESHOLD.set(properties, 0);
        // This sends the session's settings with the login, and not as SET commands, which would stay behind in a pool.
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "15");
        PGProperty.GSS_ENC_MODE.set(properties, "disable");
        PGProperty.TCP_KEEP_ALIVE.set(properties, true);
        PemSocketFactory.configure(properties, location.sslMode(), location.tls());
        properties.putAll(location.driverProperties());
        // This bounds each step of the login.
        PGProperty.SOCKET_TIMEOUT.set(properties, PGProperty.CONNECT_TIMEOUT.getInt(properties));
        if (location.login().hasPassword()) {
            try {
                PGProperty.PASSWORD.set(properties, location.login().currentPassword());
            } catch (IOException e) {
                throw new SQLException("store.passwordFile cannot be read: " + e);
            }
        }
        return properties;
    }
}
