package dev.semel.server.stress;

import dev.semel.server.testing.Await;
import dev.semel.server.testing.RedisCluster;
import dev.semel.server.testing.RedisSentinels;
import dev.semel.server.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/** Redis servers that fail over, under Sentinel or as a cluster. None keeps anything on disk. */
record ReplicatedRedis(String url, List<RedisServer> servers, int shards, Runnable stop) implements AutoCloseable {
    static ReplicatedRedis sentinel() {
        var group = new RedisSentinels(2, 3, "sentinel down-after-milliseconds " + RedisSentinels.NAME + " 2000");
        String url = "redis-sentinel://" + addresses(group.sentinels()) + "/" + RedisSentinels.NAME;
        return new ReplicatedRedis(url, group.servers(), 1, group::close);
    }

    static ReplicatedRedis cluster() {
        var cluster = new RedisCluster();
        var primaries = List.copyOf(cluster.members());
        primaries.forEach(cluster::addReplica);
        return new ReplicatedRedis(
                "redis-cluster://" + addresses(cluster.members()), cluster.members(), primaries.size(), cluster::close);
    }

    List<RedisServer> primaries() {
        return primariesBut(null);
    }

    void awaitFailover(RedisServer from) {
        await("a replica is promoted", () -> primariesBut(from).size() == shards);
    }

    /** Until every server that is not a primary is an online replica of one. */
    void awaitWhole() {
        await("every replica is online", () -> {
            List<RedisServer> primaries = primaries();
            long online = primaries.stream()
                    .flatMap(primary ->
                            primary.call("INFO", "replication").toString().lines())
                    .filter(line -> line.contains("state=online"))
                    .count();
            long linked = servers.stream()
                    .filter(server -> server.info("master_link_status").equals("up"))
                    .count();
            return primaries.size() == shards && online == servers.size() - shards && linked == online;
        });
    }

    @Override
    public void close() {
        stop.run();
    }

    /** With more patience than a test has: on a starved machine Sentinel rests for 30 s at a time. */
    private static void await(String what, Callable<Boolean> condition) {
        Await.until(what, Duration.ofMinutes(5), Duration.ofMillis(200), condition);
    }

    private List<RedisServer> primariesBut(RedisServer absent) {
        return servers.stream()
                .filter(server -> !server.equals(absent) && server.info("role").equals("master"))
                .toList();
    }

    private static String addresses(List<RedisServer> servers) {
        return servers.stream().map(server -> server.node().toString()).collect(Collectors.joining(","));
    }
}
