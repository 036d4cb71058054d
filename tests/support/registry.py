"""A real schema registry for tests: Apicurio, through its Confluent-compatible interface.

    def test_something(kafka, workers, registry):
        schema_id = registry.register("articles-value", {"type": "record", ...})
        workers.drain(articles, entities, {"registry.url": registry.url})

Apicurio keeps schemas in memory and has no passwords, so clients reach it through a Gate: a small proxy that can ask
for credentials, speak TLS, and go down and come back on the same port while the schemas stay.
"""

import base64
import contextlib
import fcntl
import http.client
import json
import os
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import pytest

from support.kafka import JAVA, PATIENCE, free_port, wait_until
from support.program import CACHE

VERSION = "2.3.1.Final"
API = "/apis/ccompat/v6"
MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"


def install():
    """Fetches and unpacks the server, once for all test runs."""
    home = CACHE / f"apicurio-{VERSION}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "ready").exists():
            artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
            fetch = ["mvn", "-B", "-q", "dependency:copy", artifact, "-DoutputDirectory=."]
            subprocess.run(fetch, cwd=home, check=True, env={**os.environ, "MAVEN_OPTS": " ".join(JAVA[1:])})
            [archive] = home.glob("*.tar.gz")
            subprocess.run(["tar", "xzf", archive], cwd=home, check=True)
            archive.unlink()
            (home / "ready").touch()
    return home


def _call(port, method, path, body=None, headers=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        own = {
            name: value for name, value in (headers or {}).items() if name.startswith(("Content-Type", "X-Registry"))
        }
        connection.request(method, path, body, {"Content-Type": MEDIA_TYPE} | own)
        response = connection.getresponse()
        return response.status, response.read()


def basic(user, password):
    """The Authorization header of basic authentication."""
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        gate = self.server.gate
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        gate.requests.append((self.command, self.path.removeprefix(API)))
        gate.headers.append(self.headers)
        sent = self.headers.get("Authorization")
        if gate.authorization and sent != gate.authorization:
            # Repeating the header is what a careless server does, and no message of ours may pass it on.
            answer = 401, json.dumps({"error_code": 401, "message": f"Unauthorized: {sent}"}).encode()
        else:
            answer = gate.override and gate.override(*gate.requests[-1])
        status, content = answer or _call(gate.upstream, self.command, self.path, body or None, self.headers)
        self.send_response(status)
        self.send_header("Content-Type", MEDIA_TYPE)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Clients hang up and fail handshakes on purpose."""


class Gate:
    """A way in to the registry. `authorization` is the header that it asks for, `tls` an ssl.SSLContext, and
    `override(method, path)` may return a (status, bytes) in the registry's place. All can be changed while it runs."""

    def __init__(self, upstream, authorization=None, tls=None, override=None):
        self.upstream, self.authorization, self.tls, self.override = upstream, authorization, tls, override
        self.port, self.requests, self.headers, self._server = free_port(), [], [], None
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}{API}"

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Forwarder)
        self._server.gate = self
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        """Connections are refused until `start`."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Registry:
    """`stop` and `start` keep the URL, the schemas and their ids, as a registry with storage would."""

    def __init__(self, folder):
        self.home, self.folder, self.process = install(), Path(folder), None
        self._port = free_port()
        self._front = Gate(self._port)
        self.url = self._front.url

    def launch(self):
        """Starts the server without waiting for it, so that a broker can start meanwhile."""
        if not self.process:
            [runner] = self.home.glob("*-runner.jar")
            settings = {"http.host": "127.0.0.1", "http.port": self._port, "log.level": "WARN"}
            flags = [f"-Dquarkus.{key}={value}" for key, value in settings.items()]
            with (self.folder / "registry.log").open("ab") as log:
                self.process = subprocess.Popen(
                    [*JAVA, *flags, "-jar", runner], stdout=log, stderr=log, cwd=self.folder
                )

    def start(self):
        self.launch()
        wait_until(self._answers, "the registry")
        self._front.start()
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "registry.log").read_text()
        try:
            return _call(self._port, "GET", f"{API}/subjects")[0] == 200
        except OSError:
            return False

    def stop(self):
        """An outage, until `start`."""
        self._front.stop()

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.stop()
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def gate(self, **options):
        """Another way in: `with registry.gate(authorization=basic("me", "secret")) as gate: ... gate.url`."""
        return Gate(self._port, **options)

    def call(self, method, path, body=None):
        status, content = _call(self._port, method, API + path, body and json.dumps(body))
        assert status < 300, f"{status}: {content}"
        return json.loads(content)

    def register(self, subject, schema, **more):
        """Returns the id. `schema` is text, or what json.dumps takes; `more` may be schemaType and references."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return self.call("POST", f"/subjects/{quote(subject, safe='')}/versions", {"schema": text, **more})["id"]

    def subjects(self):
        return self.call("GET", "/subjects")


def make_certificate(folder, name):
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request, *names, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


def server_tls(certificate, key, client_certificate=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if client_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(client_certificate)
    return context


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """A registry that all tests share. For an outage of your own, stop and start a `registry.gate()`."""
    with Registry(tmp_path_factory.mktemp("registry")) as started:
        yield started
