package dev.semel.server.store.postgres.url;

import dev.semel.server.config.Config;
import dev.semel.server.tls.JdkClientContexts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Properties;
import org.postgresql.PGProperty;
import org.postgresql.ssl.WrappedFactory;

/**
 * Lets the JDBC driver use the same PEM files as the rest of Semel. Its own factory takes fewer key formats, and does not
 * fall back on the JVM's roots. The driver makes one for each connection, so renewed files are picked up.
 */
public final class PemSocketFactory extends WrappedFactory {
    public PemSocketFactory(Properties properties) throws IOException {
        String ca = PGProperty.SSL_ROOT_CERT.getOrDefault(properties);
        String certificate = PGProperty.SSL_CERT.getOrDefault(properties);
        String key = PGProperty.SSL_KEY.getOrDefault(properties);
        var tls = new Config.ClientTls(
                ca == null ? null : Path.of(ca),
                certificate == null || key == null ? null : new Config.Identity(Path.of(certificate), Path.of(key)),
                null);
        boolean verifies =
                properties.getProperty(PGProperty.SSL_MODE.getName(), "").startsWith("verify");
        factory = (verifies ? JdkClientContexts.verifying(tls) : JdkClientContexts.unverified(tls)).getSocketFactory();
    }

    /** Sets the connection's properties that the constructor reads. */
    public static void configure(Properties properties, String sslMode, Config.ClientTls tls) {
        PGProperty.SSL_MODE.set(properties, sslMode);
        PGProperty.SSL_FACTORY.set(properties, PemSocketFactory.class.getName());
        if (tls.ca() != null) {
            PGProperty.SSL_ROOT_CERT.set(properties, tls.ca().toString());
        }
        if (tls.identity() != null) {
            PGProperty.SSL_CERT.set(properties, tls.identity().certificate().toString());
            PGProperty.SSL_KEY.set(properties, tls.identity().key().toString());
        }
    }
}
