"""What is measured. Each suite prints one table, and its docstring is the heading."""
from __future__ import annotations

import asyncio
import base64
import json
import statistics
import subprocess
import sys
import threading
import time
import uuid
from dataclasses import replace

from lab import SEMEL, Gateway, Lab, Postgres, wait_until
from load import KEY, Cost, Workload, backend_runs, compare, measure, median, send, take_turns
from report import heading, row

BESIDE = ("Gateway µs", "CPU, over the peer's", "Redis µs", "p99 ms", "Resident MiB")
KINDS = ("new", "repeat", "plain")
BROWSER_HEADERS = {
    "Accept": "application/json, text/plain, */*", "Accept-Encoding": "gzip, deflate, br, zstd", "Accept-Language": "en-GB,en;q=0.9",
    "Cache-Control": "no-cache", "Origin": "https://shop.test", "Referer": "https://shop.test/checkout/payment?step=3", "Priority": "u=1, i",
    "Cookie": f"_ga=GA1.1.1846203391.1767225600; consent=analytics%3Dno; theme=dark; session={'c4' * 32}; csrftoken={'9b' * 16}",
    "Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors", "Sec-Fetch-Site": "same-origin", "Sec-CH-UA-Platform": '"Linux"',
    "X-Client-Version": "4.12.0", "traceparent": f"00-{'4b' * 16}-{'f0' * 8}-00",
}


def beside(lab: Lab, case: str, workload: Workload, semel: Gateway, peer: Gateway, connections: int | None = None) -> None:
    if lab.wants(case):
        pair(case, *take_turns(lab, [(workload, semel), (workload, peer)], connections))


def pair(case: str, rounds: tuple[Cost, ...], peers_rounds: tuple[Cost, ...]) -> None:
    """A row of BESIDE, whose cells have Semel's figure and then the peer's."""
    both = median(rounds), median(peers_rounds)

    def cell(figure: str, decimals: int = 0) -> str:
        return " / ".join(f"{getattr(cost, figure):,.{decimals}f}" for cost in both)

    row(case, cell("gateway_us"), f"{ratio('gateway_us', rounds, peers_rounds):.2f}", cell("redis_us") if both[0].redis_us >= 0.5 else "",
        cell("p99_ms", 1), cell("resident_mib"))


def ratio(figure: str, rounds: tuple[Cost, ...], others: tuple[Cost, ...]) -> float:
    """The median over rounds that ran side by side."""
    return statistics.median(getattr(cost, figure) / getattr(other, figure) for cost, other in zip(rounds, others))


def peers(lab: Lab) -> None:
    """Beside nginx with Lua, and for plain requests HAProxy"""
    heading("Case", *BESIDE)
    semel, nginx, haproxy = lab.semel(), lab.nginx_lua(), lab.haproxy()
    for size in ("small", "large"):
        for kind in KINDS:
            beside(lab, f"{kind}, {size}", Workload.usual(lab, kind, size), semel, haproxy if kind == "plain" else nginx)


def traffic(lab: Lab) -> None:
    """New small keys, as they really come"""
    heading("New and small, with", *BESIDE)
    gateways, usual = (lab.semel(), lab.nginx_lua()), Workload.usual(lab, "new", "small")
    browser = BROWSER_HEADERS | _signed_token(lab)[1]
    for name, workload, connections in (
        ("16 connections", usual, 16),
        ("20 headers, cookies and a JWT", replace(usual, headers=usual.headers | browser), None),
        ("a connection for each request", replace(usual, headers=usual.headers | {"Connection": "close"}), None),
        ("a backend that takes 20 ms, at 256 connections", replace(usual, target="/paced"), 256),
        ("1,000 connections", usual, 1000),
        ("2,000 connections", usual, 2000),
    ):
        beside(lab, name, workload, *gateways, connections=connections)


def edge(lab: Lab) -> None:
    """TLS and HTTP/2"""
    heading("Case", *BESIDE)
    for http2 in (False, True):
        routes = [{"idempotency": {"key": "query:key"}} if http2 else {}]
        gateways = lab.semel(routes, tls=True), lab.nginx_lua(tls=True, http2=http2)
        for kind, size in (("new", "small"), ("plain", "small"), ("plain", "large")):
            workload = Workload.usual(lab, kind, size)
            beside(lab, f"{'HTTP/2' if http2 else 'HTTP/1.1'} and TLS, {kind}, {size}", workload.over_http2() if http2 else workload, *gateways)
        lab.clear()


def grpc(lab: Lab) -> None:
    """Unary gRPC, beside nginx's grpc_pass and Semel's own HTTP/1.1"""
    heading("Case", *BESIDE)
    routes, usual = [{"idempotency": {"key": "query:key"}}], Workload.usual(lab, "new", "small")
    semel = lab.semel(routes, grpc=True)
    beside(lab, "gRPC, plain, small", replace(usual, kind="plain").over_grpc(), semel, lab.nginx_grpc())
    if lab.wants("gRPC, new, small"):
        over_http1 = replace(usual.over_http2(), http2=False)
        pair("gRPC, new, small", *take_turns(lab, [(usual.over_grpc(), semel), (over_http1, lab.semel(routes))]))


def features(lab: Lab) -> None:
    """What each feature costs, for new small keys"""
    heading("Feature", "Gateway CPU, over defaults", "Redis CPU, over defaults", "Bytes of Redis a key", "Resident MiB")
    usual = Workload.usual(lab, "new", "small")
    keyed_body = replace(usual, body=f'{{"id":"{KEY}",{usual.body[1:]}')
    mutation = f'{{"query":"mutation Bill($invoice: InvoiceInput!) {{ bill(invoice: $invoice) {{ id status total {{ cents }} }} }}","variables":{{"invoice":{usual.body}}}}}'
    call = f'{{"jsonrpc":"2.0","id":1,"method":"bill","params":{usual.body}}}'
    jwt, token = _signed_token(lab)
    tracing = (f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{lab.backend}", "OTEL_TRACES_SAMPLER=parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.01")
    many = [{"match": {"path": f"/service-{n}/{{id}}"}} for n in range(999)] + [{"match": {"path": "/small"}}]
    for name, workload, start in (
        ("access log", usual, lambda: lab.semel(access_log=True)),
        ("no remembered keys", usual, lambda: lab.semel(store={"remember": 0})),
        ("tracing, 1% sampled", usual, lambda: lab.semel(env=tracing)),
        ("embedded store", usual, lambda: lab.semel(folder=lab.folder / "data")),
        ("encryption", usual, lambda: lab.semel(store={"secrets": [uuid.uuid4().hex]})),
        ("business key", replace(keyed_body, headers={}), lambda: lab.semel([{"idempotency": {"key": "json:/id"}}])),
        ("preset", replace(keyed_body, headers={}), lambda: lab.semel([{"idempotency": {"preset": "stripe"}}])),
        ("lock", keyed_body, lambda: lab.semel([{"idempotency": {"lock": "invoice:{json:/id}"}}])),
        ("captured field", keyed_body, lambda: lab.semel([{"idempotency": {"capture": {"invoice": "json:/id"}}}])),
        ("probe", keyed_body, lambda: lab.semel([{"idempotency": {"onUnknown": {"probe": {"path": "/invoices/{json:/id}"}}}}])),
        ("`async`, answered in time", replace(usual, headers=usual.headers | {"Prefer": "respond-async, wait=10"}), lambda: lab.semel([{"async": True}])),
        ("GraphQL", replace(usual, body=mutation), lambda: lab.semel([{"idempotency": {"protocol": "graphql"}}])),
        ("JSON-RPC", replace(usual, body=call), lambda: lab.semel([{"idempotency": {"protocol": "jsonrpc"}}])),
        ("JWT caller", replace(usual, headers=usual.headers | token), lambda: lab.semel([{"idempotency": {"caller": {"jwt": jwt}}}])),
        ("cached lookup", replace(usual, headers=usual.headers | {"Authorization": f"Bearer {uuid.uuid4().hex}"}), lambda: lab.semel([{"idempotency": {"caller": {"lookup": {"path": "/me", "id": "json:/id"}}}}])),
        ("claim with its completion", replace(usual, kind="claim", headers=usual.headers | {"Semel-Attempt": KEY}), lambda: lab.semel([{"claims": True}])),
        ("1,000 routes", usual, lambda: lab.semel(many)),
        ("after a record over 256 KiB", usual, lambda: _with_large_record(lab.semel())),
        ("one replica", usual, lambda: lab.semel(primaries=lab.replicated_redis())),
        ("cluster of three", usual, lambda: lab.semel(primaries=lab.redis_cluster())),
    ):
        if lab.wants(name):
            base, costs = take_turns(lab, [(usual, lab.semel()), (workload, start())])  # both new, as an older JVM is faster
            cost = median(costs)
            row(name, f"{ratio('gateway_us', costs, base):.2f}", f"{ratio('redis_us', costs, base):.2f}" if cost.redis_us else "",
                f"{cost.record_bytes:,.0f}" if cost.record_bytes else "", f"{cost.resident_mib:.0f}")
            lab.clear()


def distant(lab: Lab) -> None:
    """New small keys, with a round trip of 70 ms"""
    heading("70 ms away", "p50 ms", "p99 ms")
    for name, start in (
        ("Redis", lambda: lab.semel(store={"url": f"redis://127.0.0.1:{lab.delayed(lab.redis().port, 0.07)}"})),
        ("Redis's replica", lambda: lab.semel(primaries=lab.replicated_redis(0.07))),
        ("PostgreSQL", lambda: lab.semel(store={"url": f"postgresql://semel@127.0.0.1:{lab.delayed(Postgres(lab).port, 0.07)}/postgres"})),
    ):
        if lab.wants(name):
            cost = compare(lab, Workload.usual(lab, "new", "small"), start())[0]
            row(name, f"{cost.p50_ms:.0f}", f"{cost.p99_ms:.0f}")
            lab.clear()


def embedded(lab: Lab) -> None:
    """The embedded store"""
    heading("Store", "Requests/s", "Gateway µs", "p99 ms", "Resident MiB")
    workload = Workload.usual(lab, "new", "small")
    full = _full_store(lab, workload)
    stores = {"Redis, appendfsync always": lab.semel(primaries=[lab.redis("--appendonly", "yes", "--appendfsync", "always")]),
              "embedded, empty": lab.semel(folder=lab.folder / "empty"), "embedded, 5 million keys, sweeping": full}
    for name, cost in zip(stores, compare(lab, workload, *stores.values())):
        row(name, f"{cost.per_second:,.0f}", f"{cost.gateway_us:.1f}", f"{cost.p99_ms:.1f}", f"{cost.resident_mib:.0f}")
    print()
    _time_commands(lab, {"embedded, 5 million keys": full})


def admin(lab: Lab) -> None:
    """Admin commands, in seconds"""
    gateways = {"Redis, 200,000 keys": lab.semel(), "embedded, 200,000 keys": lab.semel(folder=lab.folder / "data")}
    for gateway in gateways.values():
        count = 0
        while count < 200_000:
            count += measure(lab, Workload.usual(lab, "new", "small"), gateway, 1, flush=False).per_second
    _time_commands(lab, gateways)


def bodies(lab: Lab) -> None:
    """Large guarded bodies, and small requests beside them"""
    heading("Body", "Gateway ms/MiB", "Small requests' p99 ms", "Resident MiB")
    semel, small = lab.semel(), Workload.usual(lab, "new", "small")
    alone = compare(lab, small, semel, connections=4)[0]
    row("none", "", f"{alone.p99_ms:.1f}", f"{alone.resident_mib:.0f}")
    for mib in (1, 6, 60):
        body = lab.bodies.invoice(mib << 20).encode()
        _upload(semel, body, 60 // mib)
        cpu = semel.daemon.cpu_seconds()
        _upload(semel, body, 240 // mib)
        per_mib = 1000 * (semel.daemon.cpu_seconds() - cpu) / 240
        done = threading.Event()
        uploader = threading.Thread(target=_upload_steadily, args=(semel, body, mib / 20, done))
        uploader.start()
        try:
            cost = measure(lab, small, semel, lab.options.rounds * lab.options.seconds, 4)
        finally:
            done.set()
            uploader.join()
        row(f"{mib} MiB", f"{per_mib:.1f}", f"{cost.p99_ms:.1f}", f"{cost.resident_mib:.0f}")


def waiters(lab: Lab) -> None:
    """1,000 duplicates that wait on one key, for a backend that takes 2 s"""
    heading("Backend runs", "Redis commands", "Gateway CPU ms", "First to last response ms")
    semel = lab.semel()
    measure(lab, Workload.usual(lab, "repeat", "small"), semel, max(1, lab.options.warmup))

    def counters() -> tuple[int, int, float]:
        return backend_runs(lab), int(semel.primaries[0].info()["total_commands_processed"]), semel.daemon.cpu_seconds()

    for _ in range(lab.options.rounds):
        before = counters()
        times = asyncio.run(_repeat_at_once(semel.daemon.port, 1000))
        runs, commands, cpu = (after - earlier for after, earlier in zip(counters(), before))
    row(runs, f"{commands:,}", f"{1000 * cpu:.0f}", f"{1000 * (max(times) - min(times)):.0f}")


def latency(lab: Lab) -> None:
    """Latency that is added at one connection"""
    heading("Case", "Added p50 µs", "Added p99 µs")
    direct, semel, nginx = Gateway("direct", lab.daemons[0]), lab.semel(), lab.nginx_lua()
    for kind in ("new", "plain"):
        base, *costs = compare(lab, Workload.usual(lab, kind, "small"), direct, semel, nginx, connections=1)
        row(kind, *(" / ".join(f"{1000 * (getattr(cost, figure) - getattr(base, figure)):.0f}" for cost in costs) for figure in ("p50_ms", "p99_ms")))


def start(lab: Lab) -> None:
    """From launch to the first guarded response, on one processor"""
    heading("Store", "Seconds", "Resident MiB")
    redis = lab.redis()
    for name, settings in (("embedded", {"folder": lab.folder / "data"}), ("Redis", {"primaries": [redis]})):
        runs = []
        for _ in range(lab.options.rounds):
            began = time.monotonic()
            semel = lab.semel(**settings)
            _upload(semel, b"{}", 1)
            runs.append((time.monotonic() - began, semel.daemon.resident_mib()))
            semel.daemon.stop()
        seconds, resident = map(statistics.median, zip(*runs))
        row(name, f"{seconds:.2f}", f"{resident:.0f}")


def warmup(lab: Lab) -> None:
    """The first 10 s after a gateway reports ready, with new small keys"""
    heading("`warmup`", "First 10 s: requests/s", "p99 ms", "Later: requests/s", "p99 ms")
    usual = Workload.usual(lab, "new", "small")
    for duration in filter(lab.wants, ("0s", "4s", "30s")):
        semel = lab.semel(warmup=duration)
        wait_until(lambda: send(semel.admin_port, "GET", "/readyz")[0] == 200, "the gateway is ready", pause=0.1)
        cold = measure(lab, usual, semel, 10)
        warm = compare(lab, usual, semel)[0]
        row(f"`{duration}`", *(cell for cost in (cold, warm) for cell in (f"{cost.per_second:,.0f}", f"{cost.p99_ms:.1f}")))
        lab.clear()


def _with_large_record(gateway: Gateway) -> Gateway:
    send(gateway.daemon.port, "POST", "/huge", b"{}", {"Idempotency-Key": uuid.uuid4().hex})
    return gateway


def _upload(gateway: Gateway, body: bytes, times: int) -> None:
    for _ in range(times):
        status, answer = send(gateway.daemon.port, "POST", "/upload", body, {"Idempotency-Key": uuid.uuid4().hex, "Content-Type": "application/json"})
        if status != 201:
            sys.exit(f"An upload got {status}: {answer.decode()}")


def _upload_steadily(gateway: Gateway, body: bytes, pause: float, done: threading.Event) -> None:
    while not done.is_set():
        _upload(gateway, body, 1)
        done.wait(pause)


async def _repeat_at_once(port: int, count: int) -> list[float]:
    request = f"POST /slow HTTP/1.1\r\nHost: shop.test\r\nIdempotency-Key: {uuid.uuid4()}\r\nContent-Length: 2\r\n\r\n{{}}".encode()

    async def one() -> float:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request)
        status = await reader.readline()
        writer.close()
        if b" 201 " not in status:
            sys.exit(f"A waiting duplicate got {status.decode()}")
        return time.monotonic()

    return await asyncio.gather(*(one() for _ in range(count)))


def _full_store(lab: Lab, workload: Workload) -> Gateway:
    """Fills a store through the gateway. The keys that are then measured last 2 s, which keeps the sweep at work."""
    folder = (lab.options.full_store or lab.folder / "full").resolve()
    tally = folder.with_suffix(".count")
    filler, count = lab.semel([{"idempotency": {"ttl": "30d", "caller": "none"}}], folder=folder), int(tally.read_text()) if tally.exists() else 0
    while count < 5_000_000:
        count += int(10 * measure(lab, workload, filler, 10, 512).per_second)
        tally.write_text(str(count))
    lab.clear()
    semel = lab.semel([{"settleTimeout": "2s", "idempotency": {"ttl": "2s"}}], folder=folder)
    wait_until(lambda: b"semel_unknown_keys NaN" not in send(semel.admin_port, "GET", "/metrics")[1], "the first count has ended", 900, 2)
    return semel


def _time_commands(lab: Lab, gateways: dict[str, Gateway]) -> None:
    commands = ("keys show absent", "keys list --state unknown", "keys list --limit 100", "doctor", "report --days 400")
    heading("Store", *(f"`{command}`" for command in commands))

    def seconds(command: str, gateway: Gateway) -> float:
        began = time.monotonic()
        done = subprocess.run([SEMEL, *command.split(), "--config", gateway.config], capture_output=True, text=True)
        if done.returncode and "No record matches" not in done.stderr:
            sys.exit(f"semel {command} failed:\n{done.stdout}{done.stderr}")
        return time.monotonic() - began

    for name, gateway in gateways.items():
        row(name, *(f"{statistics.median(seconds(command, gateway) for _ in range(lab.options.rounds)):.1f}" for command in commands))


def _signed_token(lab: Lab) -> tuple[dict, dict]:
    """The settings of a JWT caller, and a header that passes them."""
    def encode(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    lab.openssl("genrsa -out jwt.key 2048")
    modulus = bytes.fromhex(lab.openssl("rsa -in jwt.key -noout -modulus").decode().split("=")[1])
    (lab.folder / "jwks.json").write_text(json.dumps({"keys": [{"kty": "RSA", "n": encode(modulus), "e": "AQAB"}]}))
    claims = {"iss": "https://issuer.test", "aud": "shop", "sub": "buyer-1", "exp": int(time.time()) + 86_400}
    signed = ".".join(encode(json.dumps(part).encode()) for part in ({"alg": "RS256"}, claims))
    token = f"{signed}.{encode(lab.openssl('dgst -sha256 -sign jwt.key', signed.encode()))}"
    return {"jwks": (lab.folder / "jwks.json").as_uri(), "issuer": claims["iss"], "audience": "shop", "claim": "sub"}, {"Authorization": f"Bearer {token}"}


ALL = {suite.__name__: suite for suite in (peers, traffic, edge, grpc, features, distant, embedded, admin, bodies, waiters, latency, start, warmup)}
