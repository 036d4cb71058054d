"""The probes answer whatever other clients do."""

import contextlib
import socket
import urllib.request


def test_idle_clients_do_not_keep_a_probe_waiting(kafka, workers):
    worker = workers.start(*kafka.topics()).wait_ready()
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", worker.port))) for _ in range(600)]
        clients[-1].sendall(b"GET /heal")
        # Idle clients time out after 10 seconds.
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{worker.port}/healthz", timeout=8) as reply:
            assert reply.read() == b"ok\n"
    worker.stop()
