"""Puts load on a gateway, checks that it did the work, and reports what that cost."""
from __future__ import annotations

import http.client
import re
import statistics
import subprocess
import sys
import time
import uuid
from dataclasses import astuple, dataclass, field, replace

from lab import BENCH, OTHER_CPU, Gateway, Lab

REPEATED_KEYS = 1000

# Semel's heartbeats and roster stay. Without them it would see lost data, and spend the next round restoring keys.
EXPIRE_RECORDS = """
local entries = {}
for _, pattern in ipairs { "*{beat*", "*{gateways}*", "*{rules}*" } do
  for _, name in ipairs(redis.call("KEYS", pattern)) do
    table.insert(entries, { name = name, ttl = redis.call("PTTL", name), value = redis.call("GET", name) })
  end
end
redis.call("FLUSHALL", "SYNC")
for _, entry in ipairs(entries) do
  redis.call("SET", entry.name, entry.value)
  if entry.ttl >= 0 then redis.call("PEXPIRE", entry.name, entry.ttl) end
end
return "OK"
"""
KEY = "{KEY}"
"""In a workload's target, headers or body, this stands for the request's key."""


@dataclass(frozen=True)
class Workload:
    """`kind` is new (each key once), repeat (stored keys again), plain (no key) or claim (a claim and its completion count as one)."""
    kind: str
    target: str
    body: str = ""
    headers: dict = field(default_factory=lambda: {"Idempotency-Key": KEY})
    http2: bool = False

    @staticmethod
    def usual(lab: Lab, kind: str, size: str) -> Workload:
        return Workload(kind, f"/{size}", headers={}) if kind == "plain" else Workload(kind, f"/{size}", lab.bodies.requests[size])

    def over_http2(self) -> Workload:
        """h2load can vary only the target, so the key moves to the query."""
        return replace(self, http2=True, headers={}, target=self.target + ("" if self.kind == "plain" else f"?key={KEY}"))

    def over_grpc(self) -> Workload:
        """The body becomes one message. No gateway looks inside it, so it need not be Protocol Buffers."""
        prefix = (b"\0" + len(self.body).to_bytes(4, "big")).decode("latin-1")
        return replace(self.over_http2(), body=prefix + self.body, headers={"Content-Type": "application/grpc", "TE": "trailers"})

    def all_headers(self) -> dict:
        return {"Authorization": "Bearer sk_bench_" + "5e" * 16, "Content-Type": "application/json", "User-Agent": "bench", **self.headers}


@dataclass
class Cost:
    per_second: float
    gateway_us: float
    redis_us: float
    p50_ms: float
    p99_ms: float
    record_bytes: float
    resident_mib: float


def compare(lab: Lab, workload: Workload, *gateways: Gateway, connections: int | None = None) -> list[Cost]:
    return [median(costs) for costs in take_turns(lab, [(workload, gateway) for gateway in gateways], connections)]


def take_turns(lab: Lab, loads: list[tuple[Workload, Gateway]], connections: int | None = None) -> list[tuple[Cost, ...]]:
    """Each gateway's rounds. They alternate, so that a slow spell of the machine falls on all of them."""
    for workload, gateway in loads:
        if gateway.needs_warmup and lab.options.warmup:
            measure(lab, workload, gateway, lab.options.warmup, max(connections or 0, lab.options.connections))
    return list(zip(*([measure(lab, *load, lab.options.seconds, connections) for load in loads] for _ in range(lab.options.rounds))))


def median(costs: tuple[Cost, ...]) -> Cost:
    return Cost(*map(statistics.median, zip(*map(astuple, costs))))


def measure(lab: Lab, workload: Workload, gateway: Gateway, seconds: int, connections: int | None = None, flush: bool = True) -> Cost:
    connections = connections or lab.options.connections
    drive, prefix = _h2load if workload.http2 else _wrk, uuid.uuid4().hex[:24]
    if flush:
        forget_keys(gateway)
    while workload.kind == "repeat" and drive(lab, workload, gateway, prefix, 1, lab.options.connections)[0] < 2 * REPEATED_KEYS:
        pass
    completions = _completions(gateway) if workload.kind == "claim" else 0
    before = _counters(lab, gateway)
    count, elapsed, p50, p99 = drive(lab, workload, gateway, prefix, seconds, connections)
    gateway_cpu, redis_cpu, memory, runs = (after - earlier for after, earlier in zip(_counters(lab, gateway), before))
    if workload.kind == "claim":
        if _completions(gateway) - completions < count - connections:
            sys.exit(f"{gateway.name}: not all of {count} claims were completed")
    elif (runs > connections) if workload.kind == "repeat" else (runs < count):
        sys.exit(f"{gateway.name}: {runs} of {count} {workload.kind} requests reached the backend")
    return Cost(count / elapsed, 1e6 * gateway_cpu / count, 1e6 * redis_cpu / count, p50, p99,
                memory / count if workload.kind in ("new", "claim") else 0, gateway.daemon.resident_mib())


def forget_keys(gateway: Gateway) -> None:
    for redis in gateway.primaries:
        reply = redis.call("eval", EXPIRE_RECORDS, 0).strip()
        if reply != "OK":
            sys.exit(f"Redis could not be emptied: {reply}")


def backend_runs(lab: Lab) -> int:
    return int(send(lab.backend, "GET", "/runs")[1])


def send(port: int, method: str, target: str, body: bytes | None = None, headers: dict | None = None) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, target, body, headers or {})
        answer = connection.getresponse()
        return answer.status, answer.read()
    finally:
        connection.close()


def _completions(gateway: Gateway) -> float:
    metrics = send(gateway.admin_port, "GET", "/metrics")[1].decode()
    return sum(map(float, re.findall(r'^semel_requests_total\{.*outcome="served".*} (\S+)$', metrics, re.MULTILINE)))


def _counters(lab: Lab, gateway: Gateway) -> tuple[float, float, int, int]:
    time.sleep(0.1)  # lets the requests that were in flight finish
    return (gateway.daemon.cpu_seconds(), sum(redis.cpu_seconds() for redis in gateway.primaries),
            sum(int(redis.info()["used_memory"]) for redis in gateway.primaries), backend_runs(lab))


def _run(*command) -> str:
    return subprocess.check_output(["taskset", "-c", str(OTHER_CPU), *map(str, command)], text=True)


def _wrk(lab: Lab, workload: Workload, gateway: Gateway, prefix: str, seconds: int, connections: int) -> tuple[int, float, float, float]:
    key = prefix + "\0"  # the script puts 12 digits for the NUL
    headers = {"Host": "shop.test", **workload.all_headers()}
    if workload.body:
        headers["Content-Length"] = len(workload.body.replace(KEY, prefix + 12 * "0"))
    lines = [f"{'POST' if workload.body else 'GET'} {workload.target} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    (lab.folder / "request").write_bytes("\r\n".join([*lines, "", workload.body]).replace(KEY, key).encode())
    report = _run("wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}", "--timeout=20", f"--script={BENCH / 'wrk.lua'}",
                  gateway.url, "--", lab.folder / "request", REPEATED_KEYS if workload.kind == "repeat" else 10**12,
                  *([lab.folder / "small.json"] if workload.kind == "claim" else []))
    count, micros, failures, p50, p99 = map(float, report.splitlines()[-1].split())
    if failures or not count:
        sys.exit(f"{gateway.name} failed requests:\n{report}")
    return int(count) // (2 if workload.kind == "claim" else 1), micros / 1e6, p50 / 1000, p99 / 1000


def _h2load(lab: Lab, workload: Workload, gateway: Gateway, prefix: str, seconds: int, streams: int) -> tuple[int, float, float, float]:
    """One connection, because each of h2load's clients would send the same keys."""
    count = 20_000 * seconds
    keys = {"new": count, "repeat": REPEATED_KEYS, "plain": 1}[workload.kind]
    targets, body, log = (lab.folder / name for name in ("targets", "body", "latencies"))
    targets.write_text("".join(gateway.url + workload.target.replace(KEY, f"{prefix}{n:012}") + "\n" for n in range(keys)))
    body.write_bytes(workload.body.encode("latin-1"))
    log.unlink(missing_ok=True)
    report = _run("h2load", f"--requests={count}", f"--max-concurrent-streams={streams}", f"--input-file={targets}", f"--log-file={log}",
                  *(f"--header={name}: {value}" for name, value in workload.all_headers().items()), *([f"--data={body}"] if workload.body else []))
    if f"status codes: {count} 2xx" not in report:
        sys.exit(f"{gateway.name} failed requests:\n{report}")
    percentiles = statistics.quantiles((int(line.split()[2]) / 1000 for line in log.read_text().splitlines()), n=100)
    return count, count / float(re.search(r"([\d.]+) req/s", report)[1]), percentiles[49], percentiles[98]
