"""The backend and the clients of the power cuts. They keep their logs in the folder that is the first argument."""

import http.client
import http.server
import json
import random
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLIENTS = 16
PATIENCE = 600
folder = Path(sys.argv[1])


def append(name, line):
    with open(folder / name, "a") as log:
        log.write(line + "\n")


def lines(name):
    return (folder / name).read_text().splitlines()


class Backend(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        self.respond(200, b"")

    def do_POST(self):
        append("reached", self.headers["Idempotency-Key"])
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(random.uniform(0, 0.1))
        self.respond(201, uuid.uuid4().hex.encode())

    def respond(self, status, body):
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, address)


def backend(port):
    Server(("127.0.0.1", port), Backend).serve_forever()


def connections(port):
    """Opens them one by one, because qemu's forwarded port has a backlog of one."""
    for _ in range(CLIENTS):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request("GET", "/ready")
        connection.getresponse().read()
        yield connection


def post(connection, key):
    connection.request("POST", "/orders", b"{}", {"Idempotency-Key": key})
    response = connection.getresponse()
    return response, response.read().decode()


def load(port, name):
    """Sends new keys until the power goes."""
    deadline = time.monotonic() + PATIENCE

    def client(connection):
        while time.monotonic() < deadline:
            key = f"{name}-{uuid.uuid4()}"
            try:
                response, body = post(connection, key)
            except (OSError, http.client.HTTPException):
                return
            if response.status == 201:
                append("answered", f"{key} {body}")

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, list(connections(port))))


def repeat(port, prefix, at_least):
    """Sends again each key that reached the backend. None may run, and a client that had an answer must get the same one."""
    keys = sorted({key for key in lines("reached") if key.startswith(prefix)})
    answers = dict(line.split() for line in lines("answered"))

    def outcome(connection, key):
        response, body = post(connection, key)
        if response.getheader("Idempotent-Replayed") and answers.get(key, body) == body:
            return "replayed"
        if response.status != 201 and key not in answers and json.loads(body)["code"] == "outcome_unknown":
            return "unknown"
        append("wrong", f"{key} {response.status} {body}")
        return "wrong"

    def client(number, connection):
        return Counter(outcome(connection, key) for key in keys[number::CLIENTS])

    with ThreadPoolExecutor(CLIENTS) as pool:
        seen = sum(pool.map(client, range(CLIENTS), list(connections(port))), Counter())
    runs = Counter(lines("reached"))
    again = sum(runs[key] > 1 for key in keys)
    print(f"checked {seen.total()}, replayed {seen['replayed']}, unknown {seen['unknown']}, wrong {seen['wrong']}, ran again {again}")
    sys.exit(seen.total() < int(at_least) or seen["wrong"] > 0 or again > 0)


{"backend": backend, "load": load, "repeat": repeat}[sys.argv[2]](int(sys.argv[3]), *sys.argv[4:])
