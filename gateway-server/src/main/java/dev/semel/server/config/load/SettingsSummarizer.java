package dev.semel.server.config.load;

import dev.semel.core.codec.Hasher;
import dev.semel.server.config.SettingsSummary;
import dev.semel.server.config.yaml.ConfigNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Lists the written settings. Only those that are known to hold no secret keep their value, so a new one is hidden until it is listed here. */
final class SettingsSummarizer {
    private static final String HIDDEN = "(hidden)";
    private static final int MAX_CHARS = 60_000;

    /** By the last part of their name. */
    private static final Set<String> SHOWN = Set.of("""
            accessLog address after anyOf async attemptTimeout attempts audience audienceClaim base behind ca cache caller \
            claim claims connectTimeout contentType credentials delay every failureRate failures fingerprint \
            freshConnections grpc headroom holdUnknown host hostHeader id identity idleTimeout idempotency ignore interval \
            issued issuer listen lock max maxBufferedBytes maxConnections maxHeaders maxInFlight maxMemory maxRequestBody \
            maxResponseBody methods minPerSecond mode name namespace onStoreDown onUnknown only openFor origins outbound \
            preset probes protocol ratio remember replicaAcks requestTimeout required retryReleased retryWindow role scope \
            serverName service settleTimeout status targets then timeout trustedProxies ttl upstream wait warmup window\
            """.split(" "));

    /** By their whole name, since a probe's path may have a token in its query, and a TLS key may be pasted in. */
    private static final Pattern ALSO_SHOWN = Pattern.compile(
            ".*\\.(match\\.path|idempotency\\.(key|capture\\..*))|admin\\.signIn\\.(header|read|settle).*");

    /** Users choose the names below these, so those names say nothing about their values. */
    private static final Pattern FREE_FORM = Pattern.compile(".*\\.(headers?|json|xml|idempotency\\.when)\\..*");

    private static final Pattern OWN_ADDRESS =
            Pattern.compile("listen(\\[\\d+])?(\\.address)?|admin\\.(listen|tokenFile)");

    private SettingsSummarizer() {}

    /** The tree has its included files, defaults, variables and flags applied. */
    static SettingsSummary summarize(ConfigNode tree) {
        List<List<String>> all = new ArrayList<>();
        new TreeMap<>(tree.fields()).forEach((name, field) -> {
            if (!name.equals("include") && !name.equals("defaults")) {
                flatten(name, field.value(), all);
            }
        });
        Hasher digest = new Hasher();
        List<List<String>> rows = new ArrayList<>();
        long chars = 0;
        for (List<String> row : all) {
            if (!OWN_ADDRESS.matcher(row.get(0)).matches()) {
                digest.add(row.get(0)).add(row.get(1));
            }
            chars += row.get(0).length() + row.get(1).length();
            if (chars <= MAX_CHARS) {
                rows.add(row);
            }
        }
        if (rows.size() < all.size()) {
            rows.add(List.of("(more)", (all.size() - rows.size()) + " settings are left out"));
        }
        return new SettingsSummary(List.copyOf(rows), digest.hexDigest().substring(0, 8));
    }

    private static void flatten(String name, ConfigNode node, List<List<String>> rows) {
        if (node instanceof ConfigNode.Text text) {
            rows.add(List.of(name, isShown(name) ? withoutBasePath(name, text.text()) : HIDDEN));
        } else if (node instanceof ConfigNode.Items list) {
            for (int i = 0; i < list.items().size(); i++) {
                ConfigNode item = list.items().get(i);
                // By name, a route can be compared with itself at a gateway that has one more before it.
                flatten(
                        name + "[" + (item.get("name") instanceof ConfigNode.Text own ? own.text() : i) + "]",
                        item,
                        rows);
            }
        } else if (node instanceof ConfigNode.Fields && node.fields().isEmpty()) {
            rows.add(List.of(name, "{}"));
        } else {
            new TreeMap<>(node.fields()).forEach((key, field) -> flatten(name + "." + key, field.value(), rows));
        }
    }

    /** Some vendors put the token in the path of their URL. */
    private static String withoutBasePath(String name, String value) {
        return name.contains(".targets") ? value.replaceFirst("(?<![:/])/.+", "/" + HIDDEN) : value;
    }

    private static boolean isShown(String name) {
        int end = name.length();
        while (name.startsWith("]", end - 1) && name.lastIndexOf('[', end - 1) > 0) {
            end = name.lastIndexOf('[', end - 1);
        }
        String setting = name.substring(0, end);
        return !FREE_FORM.matcher(name).matches()
                && (SHOWN.contains(setting.substring(setting.lastIndexOf('.') + 1))
                        || ALSO_SHOWN.matcher(setting).matches());
    }
}
