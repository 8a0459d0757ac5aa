package dev.semel.server.store.redis.wire;

import dev.semel.server.config.StoreConfig;
import io.lettuce.core.protocol.CommandType;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A server's reply to INFO. Hosted services leave fields out, so none is taken for granted. */
public record ServerInfo(Map<String, String> fields) {
    /** A replica reports every second. Redis lists a silent one as online for a whole minute. */
    private static final int MAX_SILENT_SECONDS = 4;

    private static final Pattern SILENT_SECONDS = Pattern.compile("\\blag=(\\d{1,18})");

    /** Asks for the default sections, because some servers take only one section's name. */
    public static AdHocCommand query() {
        return new AdHocCommand(CommandType.INFO);
    }

    public static ServerInfo parse(Object reply) {
        var fields = new HashMap<String, String>(512);
        AdHocCommand.text(reply).lines().forEach(line -> {
            int colon = line.indexOf(':');
            if (colon > 0) {
                fields.put(line.substring(0, colon), line.substring(colon + 1));
            }
        });
        return new ServerInfo(fields);
    }

    public boolean has(String name) {
        return fields.containsKey(name);
    }

    /** Empty if the server does not report it. */
    public String text(String name) {
        return fields.getOrDefault(name, "");
    }

    /** Zero if the server does not report it as a whole number. */
    public long number(String name) {
        try {
            return Long.parseLong(fields.getOrDefault(name, "0"));
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    /** Changes when the server restarts. It is empty if the server does not identify itself. */
    public String runId() {
        return id("run_id");
    }

    /** Changes when a replica is promoted. It is empty if there was no promotion. */
    public String previousReplicationId() {
        return id("master_replid2");
    }

    /** The memory that counts towards {@code maxmemory}. */
    public long usedBytes() {
        return number("used_memory") - number("mem_not_counted_for_evict");
    }

    public long evictedKeys() {
        return number("evicted_keys");
    }

    public long evictionsSince(ServerInfo earlier) {
        return runId().equals(earlier.runId()) ? Math.max(0, evictedKeys() - earlier.evictedKeys()) : 0;
    }

    /** The replicas that are online and have reported lately. */
    public int workingReplicas() {
        return (int) LongStream.range(0, number("connected_slaves"))
                .mapToObj(i -> text("slave" + i))
                .filter(replica -> replica.contains("state=online") && !isSilent(replica))
                .count();
    }

    public String product() {
        if (has("dragonfly_version")) {
            return "Dragonfly " + text("dragonfly_version");
        }
        return has("valkey_version") ? "Valkey " + text("valkey_version") : "Redis " + text("redis_version");
    }

    /** Why keys cannot be kept on this server, or null if they can. */
    @Nullable
    public String whyUnusable(StoreConfig.Topology expected) {
        String mode = fields.getOrDefault("server_mode", text("redis_mode"));
        if (mode.equals("sentinel")) {
            return "it is a Sentinel; use a redis-sentinel:// URL";
        }
        if (mode.equals("cluster") && expected != StoreConfig.Topology.CLUSTER) {
            return "it is a member of a cluster; use a redis-cluster:// URL";
        }
        if (has("role") && !text("role").equals("master")) {
            return "it is a replica, not the primary";
        }
        return number("loading") == 0 ? null : "it is still loading its data";
    }

    private static boolean isSilent(String replica) {
        var seconds = SILENT_SECONDS.matcher(replica);
        return seconds.find() && Long.parseLong(seconds.group(1)) > MAX_SILENT_SECONDS;
    }

    /** An id of zeros means none. */
    private String id(String name) {
        return text(name).chars().allMatch(digit -> digit == '0') ? "" : text(name);
    }
}
