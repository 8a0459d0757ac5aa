package dev.semel.server.store.postgres;

import dev.semel.server.config.StoreConfig;
import dev.semel.server.store.StoreDriver.Finding;
import dev.semel.server.store.StoreDriver.Level;
import dev.semel.server.store.postgres.url.PostgresLocation;
import io.netty.util.NetUtil;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What {@code semel doctor} says about a PostgreSQL server that it can reach. */
final class PostgresDiagnosis {
    private final Session session;
    private final List<Finding> findings = new ArrayList<>();

    private PostgresDiagnosis(Session session) {
        this.session = session;
    }

    static List<Finding> run(Session session, PostgresLocation location) throws SQLException {
        var diagnosis = new PostgresDiagnosis(session);
        StoreConfig.Node primary = session.primary().host();
        diagnosis.add(
                Level.OK, "PostgreSQL " + diagnosis.setting("server_version") + " at " + primary + " is the primary.");
        diagnosis.durability();
        diagnosis.replication();
        diagnosis.table();
        diagnosis.connections();
        diagnosis.tls(location.sslMode(), primary);
        return diagnosis.findings;
    }

    private void durability() throws SQLException {
        if (!setting("fsync").equals("on")) {
            add(Level.FAIL, "fsync is off, so a crash of the machine loses confirmed keys. Turn it on.");
        } else if (!isTrue("SELECT relpersistence = 'p' FROM pg_class WHERE oid = 'semel_entries'::regclass")) {
            add(
                    Level.FAIL,
                    "semel_entries is unlogged, so a crash empties it. Run ALTER TABLE semel_entries SET LOGGED.");
        } else {
            add(Level.OK, "Every commit of Semel's is synced to disk, whatever synchronous_commit says.");
        }
    }

    private void replication() throws SQLException {
        String synchronous = setting("synchronous_standby_names");
        if (!synchronous.isEmpty()) {
            add(Level.OK, "Commits wait for synchronous standbys: " + synchronous + ".");
        } else if (isTrue("SELECT EXISTS (SELECT FROM pg_stat_replication)")) {
            add(
                    Level.WARN,
                    "No standby is synchronous, so a failover can lose the latest responses. Running gateways restore"
                            + " their keys. Set synchronous_standby_names to lose nothing.");
        }
    }

    private void table() throws SQLException {
        String table = session.primary().schema().name() + ".semel_entries";
        String others = session.text(
                "SELECT string_agg(schema_name, ', ') FROM (" + TableSetup.TABLES + ") t WHERE NOT visible");
        if (!others.isEmpty()) {
            add(
                    Level.WARN,
                    "This login uses " + table + ", and these schemas have such a table too: " + others
                            + ". If another login of this service uses one of them, a key can run once in each.");
        }
        String missing =
                session.text("SELECT string_agg(p, ', ') FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) p"
                        + " WHERE NOT has_table_privilege('semel_entries', p)");
        if (!missing.isEmpty()) {
            String role = session.text("SELECT quote_ident(current_user)");
            add(Level.FAIL, "A grant is missing. Run: GRANT " + missing + " ON " + table + " TO " + role);
        }
        if (!setting("autovacuum").equals("on")) {
            add(Level.WARN, "autovacuum is off, so the table will keep growing. Turn it on.");
        }
        String size = session.text("SELECT pg_size_pretty(pg_total_relation_size('semel_entries'))");
        add(Level.OK, table + " takes " + size + ". Semel cannot see how full the server's disk is; watch that there.");
    }

    private void connections() throws SQLException {
        int used = Integer.parseInt(session.text("SELECT sum(numbackends) FROM pg_stat_database"));
        int limit = Integer.parseInt(setting("max_connections"));
        if (limit - used < 2 * PostgresDriver.MAX_CONNECTIONS) {
            add(
                    Level.WARN,
                    used + " of the server's " + limit + " connections are in use, and a gateway needs up to "
                            + PostgresDriver.MAX_CONNECTIONS + ". Raise max_connections, or use a pooler.");
        }
    }

    private void tls(String sslMode, StoreConfig.Node primary) {
        var address = NetUtil.createInetAddressFromIpAddressString(primary.host());
        boolean local = primary.host().equals("localhost") || (address != null && address.isLoopbackAddress());
        if (!local && !sslMode.equals("verify-full")) {
            add(Level.WARN, "sslmode=" + sslMode + " does not prove the server's identity. Use sslmode=verify-full.");
        }
    }

    private String setting(String name) throws SQLException {
        return session.text("SELECT current_setting(?)", name);
    }

    private boolean isTrue(String sql) throws SQLException {
        return session.isTrue(sql);
    }

    private void add(Level level, String text) {
        findings.add(new Finding(level, text));
    }
}
