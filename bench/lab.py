"""The processes of a benchmark: the backend, Redis and the gateways."""
from __future__ import annotations

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from bodies import Bodies

BENCH = Path(__file__).resolve().parent
SEMEL = BENCH.parent / "bin" / "semel"
PACKAGES = "redis-server nginx libnginx-mod-http-lua lua-nginx-redis haproxy wrk nghttp2-client openssl"
POSTGRES_PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
GATEWAY_CPU, OTHER_CPU = sorted(os.sched_getaffinity(0))[:2]


def install_tools() -> None:
    tools = ("redis-server", "nginx", "haproxy", "wrk", "h2load", "openssl")
    if not all(map(shutil.which, tools)) or not Path("/usr/share/lua/5.1/nginx/redis.lua").exists():
        if os.geteuid() != 0 or not shutil.which("apt-get"):
            sys.exit(f"The benchmark needs these Debian packages: {PACKAGES}")
        subprocess.run(f"apt-get update -qq && apt-get install -qq -y {PACKAGES}", shell=True, check=True, stdout=sys.stderr)
    subprocess.run([SEMEL, "--version"], check=True, stdout=sys.stderr)  # builds the jar before anything is timed


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def wait_until(condition, what: str, seconds: int = 60, pause: float = 0.005) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting until {what}")
        time.sleep(pause)


def hand_over(folder: Path) -> list[str]:
    """Makes the folder of a server that refuses to run as root, and gives what goes before its command."""
    folder.mkdir()
    if os.geteuid() != 0:
        return []
    shutil.chown(folder, 65534)
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


class Daemon:
    """A server in a session of its own, pinned to one processor."""

    def __init__(self, command: list, cpu: int, port: int, folder: Path) -> None:
        self.port, log = port, folder / f"{port}.err"
        with log.open("w") as errors, (folder / f"{port}.out").open("w") as output:
            self.process = subprocess.Popen(["taskset", "-c", str(cpu), *map(str, command)], cwd=folder, start_new_session=True,
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        wait_until(lambda: self.process.poll() is not None or self._accepts(), f"{command[0]} listens")
        if self.process.poll() is not None:
            sys.exit(f"{command[0]} did not start:\n{log.read_text()}")

    def _accepts(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def _stats(self) -> list[list[str]]:
        pid = self.process.pid
        family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        return [Path(f"/proc/{each}/stat").read_text().rsplit(")", 1)[1].split() for each in family]

    def cpu_seconds(self) -> float:
        return sum(int(stat[11]) + int(stat[12]) for stat in self._stats()) / os.sysconf("SC_CLK_TCK")

    def resident_mib(self) -> float:
        return sum(int(stat[21]) for stat in self._stats()) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)

    def stop(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Redis(Daemon):
    def call(self, *words) -> str:
        return subprocess.check_output(["redis-cli", "-p", str(self.port), *map(str, words)], text=True)

    def info(self) -> dict[str, str]:
        return dict(line.split(":", 1) for line in self.call("info").splitlines() if ":" in line)


class Postgres(Daemon):
    """With its default durability. It refuses to run as root."""

    def __init__(self, lab: Lab, *settings: str) -> None:
        self.programs, port = lab.options.programs, free_port()
        data = lab.folder / f"postgres-{port}"
        user = hand_over(data)
        subprocess.run([*user, self.programs / "initdb", "-N", "-A", "trust", "-U", "semel", data], cwd="/", check=True, capture_output=True)
        super().__init__([*user, self.programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "",
                          *(f"--{each}" for each in settings)], OTHER_CPU, port, lab.folder)
        lab.daemons.append(self)
        wait_until(lambda: subprocess.run([self.programs / "pg_isready", "-qd", self.url()]).returncode == 0, "PostgreSQL is ready")

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://semel@127.0.0.1:{self.port}/{database}"

    def sql(self, *statements: str, database: str = "postgres") -> str:
        return subprocess.check_output([self.programs / "psql", "-qAtX", "-vON_ERROR_STOP=1", self.url(database),
                                        *(f"--command={each}" for each in statements)], text=True).strip()

    def cpu_seconds(self) -> float:
        """With the processes that have ended, such as autovacuum's."""
        while True:
            try:
                return sum(int(ticks) for stat in self._stats() for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")
            except OSError:
                pass  # A process ended while it was being read.

    def stop(self) -> None:
        self.process.send_signal(signal.SIGQUIT)  # Its children have sessions of their own, and this ends them too.
        self.process.wait()


@dataclass
class Gateway:
    """What is measured: a proxy, and the Redis primaries that it writes to."""
    name: str
    daemon: Daemon
    primaries: list[Redis] = field(default_factory=list)
    scheme: str = "http"
    needs_warmup: bool = False
    config: Path | None = None
    admin_port: int = 0

    @property
    def url(self) -> str:
        return f"{self.scheme}://127.0.0.1:{self.daemon.port}"


class Lab:
    def __init__(self, folder: Path, options: Namespace) -> None:
        self.folder, self.options, self.bodies = folder, options, Bodies(options.seed)
        self.daemons: list[Daemon] = []
        self.backend, self.grpc_backend = free_port(), free_port()

    def __enter__(self) -> Lab:
        self.folder.chmod(0o755)  # nginx's worker is another user
        for size, text in self.bodies.answers.items():
            (self.folder / f"{size}.json").write_text(text)
        self.openssl("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench -keyout tls.key -out tls.crt")
        self._nginx("backend.conf", OTHER_CPU, self.backend)
        self.lasting = len(self.daemons)
        return self

    def __exit__(self, *_) -> None:
        self.lasting = 0
        self.clear()

    def clear(self) -> None:
        """Stops all but the backend."""
        while len(self.daemons) > self.lasting:
            self.daemons.pop().stop()

    def wants(self, row: str) -> bool:
        return bool(re.search(self.options.only, row))

    def openssl(self, arguments: str, data: bytes = b"") -> bytes:
        return subprocess.run(["openssl", *arguments.split()], cwd=self.folder, input=data, capture_output=True, check=True).stdout

    def redis(self, *settings) -> Redis:
        port = free_port()
        home = self.folder / f"redis-{port}"
        home.mkdir()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", home, "--save", "", *settings]
        self.daemons.append(Redis(command, OTHER_CPU, port, self.folder))
        return self.daemons[-1]

    def delayed(self, port: int, round_trip: float) -> int:
        """Another port for the same server, which is this many seconds away."""
        relay = free_port()
        return self._start([sys.executable, BENCH / "relay.py", relay, port, round_trip / 2], OTHER_CPU, relay).port

    def replicated_redis(self, round_trip: float = 0) -> list[Redis]:
        primary = self.redis("--repl-diskless-sync-delay", 0)
        port = self.delayed(primary.port, round_trip) if round_trip else primary.port
        self.redis("--replicaof", "127.0.0.1", port)
        wait_until(lambda: "state=online" in primary.info().get("slave0", ""), "the replica is online")
        return [primary]

    def redis_cluster(self) -> list[Redis]:
        nodes = [self.redis("--cluster-enabled", "yes", "--cluster-port", free_port()) for _ in range(3)]
        nodes[0].call("--cluster", "create", *(f"127.0.0.1:{node.port}" for node in nodes), "--cluster-yes")
        wait_until(lambda: all("cluster_state:ok" in node.call("cluster", "info") for node in nodes), "the cluster is up")
        return nodes

    def semel(self, routes=({},), primaries=None, folder=None, store=None, tls=False, access_log=False, grpc=False, env=(), **settings) -> Gateway:
        """Semel with its defaults but for these. It keeps keys in `folder`, or in `primaries`, or in a new Redis."""
        port, admin_port, primaries = free_port(), free_port(), [] if folder else primaries or [self.redis()]
        scheme = "redis-cluster" if len(primaries) > 1 else "redis"
        url = str(folder) if folder else f"{scheme}://" + ",".join(f"127.0.0.1:{node.port}" for node in primaries)
        listener = {"address": f"127.0.0.1:{port}"} | ({"tls": {"certificate": "tls.crt", "key": "tls.key"}} if tls else {})
        config = self.folder / f"{port}.yaml"
        config.write_text(json.dumps({
            "listen": [listener], "admin": {"listen": f"127.0.0.1:{admin_port}", "token": os.urandom(16).hex()},
            "accessLog": access_log, "store": {"url": url, **(store or {})},
            "upstreams": {"shop": {"targets": [f"http://127.0.0.1:{self.grpc_backend if grpc else self.backend}"]}},
            "routes": [route if route.get("claims") else {"upstream": "shop", **route} for route in routes], **settings}))
        daemon = self._start(["env", *env, SEMEL, "run", "--config", config], GATEWAY_CPU, port)
        return Gateway("Semel", daemon, primaries, "https" if tls else "http", needs_warmup=True, config=config, admin_port=admin_port)

    def nginx_lua(self, tls=False, http2=False) -> Gateway:
        redis, port = self.redis(), free_port()
        daemon = self._nginx("nginx-lua.conf", GATEWAY_CPU, port, redis=redis.port, flags="ssl " * tls + "http2" * http2)
        return Gateway("nginx with Lua", daemon, [redis], "https" if tls else "http")

    def nginx_grpc(self) -> Gateway:
        return Gateway("nginx grpc_pass", self._nginx("nginx-grpc.conf", GATEWAY_CPU, free_port()))

    def haproxy(self) -> Gateway:
        port = free_port()
        return Gateway("HAProxy", self._start(["haproxy", "-db", "-f", self._config("haproxy.cfg", port)], GATEWAY_CPU, port))

    def _nginx(self, name: str, cpu: int, port: int, **values) -> Daemon:
        return self._start(["nginx", "-p", self.folder, "-e", "stderr", "-c", self._config(name, port, **values)], cpu, port)

    def _config(self, name: str, port: int, **values) -> Path:
        values |= {"port": port, "backend": self.backend, "grpc_backend": self.grpc_backend, "folder": self.folder, "peers": BENCH / "peers"}
        path = self.folder / f"{port}-{name}"
        path.write_text(Template((BENCH / "peers" / name).read_text()).safe_substitute({key.upper(): value for key, value in values.items()}))
        return path

    def _start(self, command: list, cpu: int, port: int) -> Daemon:
        self.daemons.append(Daemon(command, cpu, port, self.folder))
        return self.daemons[-1]
