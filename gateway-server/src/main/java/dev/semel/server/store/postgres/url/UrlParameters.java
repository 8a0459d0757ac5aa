package dev.semel.server.store.postgres.url;

import static java.util.Objects.requireNonNullElse;

import dev.semel.server.config.endpoint.StoreUrl;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the parameters of a URL that was written for libpq, JDBC, Prisma or another driver, and gives them libpq's names.
 * An unknown one is refused, since it may be a misspelt demand for TLS.
 */
public final class UrlParameters {
    private static final List<String> USED = List.of(
            "sslmode",
            "sslrootcert",
            "sslcert",
            "sslkey",
            "channel_binding",
            "user",
            "password",
            "application_name",
            "options",
            "connect_timeout",
            "target_session_attrs",
            "schema");

    /** These are checked or translated, and are left out of the error's list. */
    private static final List<String> FOREIGN =
            List.of("search_path", "gssencmode", "ssl", "sslaccept", "sslfactory", "targetservertype");

    private static final Map<String, String> ALIASES = Map.of("currentschema", "search_path", "username", "user");

    /** Settings of the application's own pool, statement cache, timeouts and types. They are matched without underscores. */
    private static final Pattern IGNORED = Pattern.compile(String.join(
            "|",
            "pgbouncer|supa|workaround|connectionlimit|pool.*|(max|min)(idle|open|pool|conn|life).*|idle(timeout|lifetime)",
            "checkouttimeout|reapingfrequency|(tcp)?keepalives?(idle|interval|count)?|tcp(usertimeout|nodelay)",
            "(socket|login|statement|lock|query|command|cancelsignal|idleintransactionsession)timeout",
            "prepare.*|(statement|description)cache.*|defaultqueryexecmode|preferquerymode|rewritebatchedinserts",
            "autosave|defaultrowfetchsize|binary(transfer|parameters)|stringtype|assumeminserverversion|serverversion",
            "(client|character)?encoding|charset|useunicode|(server)?timezone|datestyle|extrafloatdigits",
            "fallbackapplicationname|loadbalancehosts|hostrecheckseconds|loggerlevel|logservererrordetail",
            "ssl(sni|compression|negotiation)|uselibpqcompat"));

    private UrlParameters() {}

    public static Map<String, String> read(@Nullable String query) {
        var parameters = new HashMap<String, String>();
        String[] pairs = requireNonNullElse(query, "").split("&", -1);
        for (int i = 0; i < pairs.length; i++) {
            String[] parts = pairs[i].split("=", 2);
            String bare = parts[0].toLowerCase(Locale.ROOT).replace("_", "");
            String name = libpqName(bare);
            if (parts.length == 2 && name != null) {
                parameters.put(name, StoreUrl.decode(parts[1]));
            } else if (parts.length == 1 && bare.equals("ssl")) {
                parameters.put("ssl", "true");
            } else if (!pairs[i].isEmpty()
                    && !(parts.length == 2 && IGNORED.matcher(bare).matches())) {
                throw new IllegalArgumentException("the URL's parameter " + (i + 1)
                        + " is not NAME=VALUE with a name that Semel knows. Remove it, or use one of these: "
                        + String.join(", ", USED));
            }
        }
        translateTls(parameters);
        String serverType = parameters.get("targetservertype");
        if (serverType != null && !serverType.matches("(?i)any|primary|master|preferPrimary")) {
            throw new IllegalArgumentException("targetServerType must be any or primary, because Semel writes");
        }
        return parameters;
    }

    private static @Nullable String libpqName(String bare) {
        return Stream.concat(USED.stream(), FOREIGN.stream())
                .filter(name -> name.replace("_", "").equals(bare))
                .findFirst()
                .orElse(ALIASES.get(bare));
    }

    /** Where drivers differ on what a setting checks, the strictest of them counts. */
    private static void translateTls(Map<String, String> parameters) {
        String factory = parameters.get("sslfactory");
        boolean unchecked = "org.postgresql.ssl.NonValidatingFactory".equals(factory);
        if (factory != null && !unchecked && !factory.equals("org.postgresql.ssl.DefaultJavaSSLFactory")) {
            throw new IllegalArgumentException("Semel cannot load an sslfactory; use sslmode and sslrootcert");
        }
        String ssl = parameters.get("ssl");
        if (ssl != null) {
            parameters.putIfAbsent(
                    "sslmode",
                    switch (ssl.toLowerCase(Locale.ROOT)) {
                        case "true", "1", "" -> unchecked ? "require" : "verify-full";
                        case "false", "0" -> "disable";
                        default -> ssl;
                    });
        }
        parameters.replace("sslmode", "no-verify", "require");
        if ("strict".equalsIgnoreCase(parameters.get("sslaccept")) && !"disable".equals(parameters.get("sslmode"))) {
            parameters.put("sslmode", "verify-full");
        }
    }
}
