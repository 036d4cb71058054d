"""A stand-in for the Hugging Face hub on a port of its own. Like the real one, it redirects large files to a store."""

import hashlib
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        if self.server.hub.terse and self.command == "GET":
            headers = {name: value for name, value in headers.items() if name == "Location"}
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def do_GET(self):
        hub = self.server.hub
        hub.requests.append((self.path, self.headers.get("Authorization")))
        path = urlsplit(self.path).path
        if path.startswith("/store/"):
            return self.send_large(hub, hub.large[path.removeprefix("/store/")])
        repository, _, rest = path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        files = hub.repositories.get(repository, {})
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        if revision in hub.older:
            files, commit = hub.older[revision], revision
        if hub.token and self.headers.get("Authorization") != f"Bearer {hub.token}":
            return self.answer(401)
        if hub.limits:
            return self.answer(429, **(hub.limits.pop(0) if self.command == "GET" else {}))
        if name not in files or revision not in ("main", commit):
            return self.answer(404)
        data = files[name]
        if name.endswith(".safetensors"):
            digest = hashlib.sha256(data).hexdigest()
            hub.large[digest] = data
            location = f"{hub.store}/store/{digest}"
            return self.answer(302, Location=location, X_Repo_Commit=commit, X_Linked_Etag=f'"{digest}"')
        self.answer(200, data, X_Repo_Commit=commit, ETag=f'"{hashlib.sha1(data).hexdigest()}"')
        self.wfile.write(data if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def send_large(self, hub, data):
        fault = hub.faults.pop(0) if hub.faults else None
        if fault == "busy":
            return self.answer(503)
        if fault == "corrupt":
            data = data[:-1] + bytes([data[-1] ^ 1])
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if fault != "no ranges" else 0
        ranged = {"Content_Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if start else {}
        hub.starts.append(start)
        # The store's own tag is not the file's SHA-256.
        self.answer(206 if start else 200, data[start:], ETag=f'"{"e" * 64}"', **ranged)
        middle = (start + len(data)) // 2
        try:
            self.wfile.write(data[start:middle])
            if fault == "hold":
                hub.holding.set()
                hub.release.wait(30)
            time.sleep(0.2 if fault == "slow" else 0)
            self.wfile.write(data[middle:] if fault != "cut" else b"")
        except ConnectionError:
            pass


class Hub:
    def __init__(self):
        self.repositories, self.large = {}, {}
        self.requests, self.starts = [], []
        self.faults = []  # One for each coming request of a large file.
        self.limits = []  # The headers of a 429, for each coming GET.
        self.older = {}  # The files of older commits, by commit.
        self.token = None
        self.terse = False  # As some mirrors: commits and hashes come only in answer to HEAD.
        self.holding, self.release = threading.Event(), threading.Event()
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
        self.url, self.store = (f"http://127.0.0.1:{server.server_port}" for server in self.servers)
        for server in self.servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.release.set()
        for server in self.servers:
            server.shutdown()
            server.server_close()


@contextmanager
def only_hub(monkeypatch, home):
    """A new hub, and an environment that names it and an empty cache in `home`, and no other hub or proxy."""
    for name in list(os.environ):
        if name.startswith("HF_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    server = Hub()
    server.cache = home / "hub"
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(home))
    try:
        yield server
    finally:
        server.stop()
