"""TLS, SASL and ACLs on a broker that asks for them."""

import base64
import json
import re
import socket
import time

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from stream.kit import Fleet, delivered, headers, numbered
from support.kafka import PATIENCE, Broker, set_flags
from support.program import headtail
from support.registry import make_certificate

PASSWORD = "correct-horse"
MODULES = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    certificate, key = make_certificate(folder, "broker")
    client_certificate, client_key = make_certificate(folder, "client")
    (folder / "keystore.pem").write_text(key.read_text() + certificate.read_text())
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": client_certificate,
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,OAUTHBEARER",
        "listener.name.sasl.plain.sasl.jaas.config": f"{MODULES}.plain.PlainLoginModule required "
        f'user_ann="{PASSWORD}";',
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": f"{MODULES}.scram.ScramLoginModule required;",
        "listener.name.sasl.oauthbearer.sasl.jaas.config": f"{MODULES}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";',
        "listener.name.sasl.oauthbearer.connections.max.reauth.ms": 60_000,  # A session then ends with its token.
        "listener.name.open.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.open.oauthbearer.sasl.jaas.config": f"{MODULES}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";',
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
    }
    with Broker(
        folder, {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL", "OPEN": "SASL_PLAINTEXT"}, settings
    ) as broker:
        scram = UserScramCredentialUpsertion(
            "ann", ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096), PASSWORD.encode()
        )
        broker.admin.alter_user_scram_credentials([scram])["ann"].result()
        broker.trust = [f"ssl.ca.location={certificate}"]
        broker.identity = [f"ssl.certificate.location={client_certificate}", f"ssl.key.location={client_key}"]
        yield broker


@pytest.fixture
def fleet(secure, tmp_path):
    with Fleet(secure, tmp_path) as started:
        yield started


def through(secure, listener, properties):
    protocol = "sasl_ssl" if listener == "SASL" else "ssl"
    return {
        "kafka.brokers": secure.listener(listener),
        "kafka.properties": [f"security.protocol={protocol}", *properties],
    }


def as_ann(secure, mechanism="PLAIN", password=PASSWORD):
    login = [f"sasl.mechanism={mechanism}", "sasl.username=ann", f"sasl.password={password}"]
    return through(secure, "SASL", secure.trust + login)


def attempt(secure, fleet, settings, status, records=5, **options):
    """Runs a worker on fresh topics, and returns its log. It must do all or nothing."""
    source, sink = secure.topics()
    secure.produce(source, numbered(records))
    log = fleet.drain(source, sink, settings, status=status, **options).log
    done = 0 if status else records
    assert len(secure.read(sink)) == sum(secure.committed(f"headtail.{sink}", source).values()) == done
    assert PASSWORD not in log
    return log


def test_tls(secure, fleet):
    attempt(secure, fleet, through(secure, "TLS", secure.trust), 0)
    assert attempt(secure, fleet, through(secure, "TLS", []), 1).count("Check security.protocol, ssl.ca.location") == 1


def test_mutual_tls(secure, fleet):
    attempt(secure, fleet, through(secure, "MUTUAL", secure.trust + secure.identity), 0)
    assert "ssl.certificate.location" in attempt(secure, fleet, through(secure, "MUTUAL", secure.trust), 1)


def test_a_password_comes_from_a_file_or_the_environment_and_is_never_shown(secure, fleet, tmp_path):
    (tmp_path / "secret").write_text(PASSWORD + "\n")
    talkative = as_ann(secure, password=f"${{file:{tmp_path}/secret}}") | {"log.level": "debug"}
    talkative["kafka.properties"].append("debug=all")
    attempt(secure, fleet, talkative, 0)

    source, sink = secure.topics()
    secure.produce(source, numbered(10_000))
    settings = as_ann(secure, password="${SECRET}") | {"kafka.delivery": "exactly-once"}
    worker = fleet.start(source, sink, settings, env={"SECRET": PASSWORD})
    worker.wait_for(lambda: delivered(worker) == 10_000, "results")
    place = {"input.topics": source, "output.topic": sink, "model.name": fleet.model}
    checked = headtail("check", *set_flags(settings | place), env={"SECRET": PASSWORD})
    assert PASSWORD not in worker.get("/metrics")[1] + worker.log + checked.stdout + checked.stderr


def test_a_wrong_password_is_said_once(secure, fleet):
    log = attempt(secure, fleet, as_ann(secure, password=PASSWORD + "!"), 1)
    assert log.count("authentication with the brokers failed") == 1 and "sasl.password" in log


def test_scram_works_or_says_why_it_cannot(secure, fleet):
    version = re.search(r"librdkafka (\d+)\.(\d+)\.(\d+)", headtail("--version").stdout).groups()
    too_old = tuple(map(int, version)) < (2, 6, 1)
    assert too_old == ("librdkafka 2.6.1" in attempt(secure, fleet, as_ann(secure, "SCRAM-SHA-256"), int(too_old)))


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
def test_scram_on_the_newest_librdkafka(secure, fleet):
    attempt(secure, fleet, as_ann(secure, "SCRAM-SHA-256"), 0)


def write_token(path, seconds):
    parts = {"alg": "none"}, {"sub": "ann", "iat": int(time.time()) - 1, "exp": int(time.time()) + seconds}
    token = "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)
    path.with_suffix(".new").write_text(token + "\n")
    path.with_suffix(".new").replace(path)
    return parts[1]["exp"], token


def test_a_token_is_read_again_before_it_expires(secure, fleet, tmp_path):
    source, sink = secure.topics()
    path = tmp_path / "token"
    settings = {**through(secure, "SASL", secure.trust), "kafka.token_file": path}
    write_token(path, -5)
    assert "kafka.token_file: its token has expired" in fleet.drain(source, sink, settings, status=1).log

    expiry, token = write_token(path, 9)
    worker = fleet.start(source, sink, settings).wait_ready()
    write_token(path, 3600)
    time.sleep(max(0, expiry + 0.5 - time.time()))
    secure.produce(source, numbered(5))
    worker.wait_for(lambda: secure.committed(f"headtail.{sink}", source) == {0: 5}, "results after the expiry")
    assert token not in worker.log and "expired" not in worker.log


def test_a_token_that_has_expired_by_a_restart_is_waited_for(secure, fleet, tmp_path):
    source, sink = secure.topics()
    path = tmp_path / "token"
    write_token(path, 3600)
    worker = fleet.start(source, sink, {**through(secure, "SASL", secure.trust), "kafka.token_file": path}).wait_ready()
    write_token(path, -5)
    secure.configure(sink, "max.message.bytes", 100)
    secure.produce(source, numbered(5))
    worker.wait_log("Starting again").wait_log("its token has expired")
    secure.configure(sink, "max.message.bytes", 1 << 20)
    write_token(path, 3600)
    worker.wait_for(lambda: delivered(worker) == 5, "results with the new token")


def test_a_token_carries_the_sasl_extensions(secure, fleet, tmp_path):
    """The broker accepts any extension, so the test reads the login as it passes on its way there."""
    write_token(tmp_path / "token", 3600)
    properties = [
        "security.protocol=sasl_plaintext",
        "sasl.oauthbearer.extensions=logicalCluster=lkc-1,identityPoolId=p",
    ]
    with socket.create_server(("127.0.0.1", 0)) as relay:
        relay.settimeout(PATIENCE)
        settings = {"kafka.token_file": tmp_path / "token", "kafka.properties": properties}
        fleet.start(*secure.topics(), settings | {"kafka.brokers": f"127.0.0.1:{relay.getsockname()[1]}"})
        with relay.accept()[0] as client, socket.create_connection(("127.0.0.1", secure.ports["OPEN"])) as broker:
            request = b""
            while b"auth=Bearer" not in request:
                request = relay_frame(client, broker)
                relay_frame(broker, client)
    assert b"\x01logicalCluster=lkc-1\x01identityPoolId=p\x01" in request
    attempt(secure, fleet, settings | {"kafka.brokers": secure.listener("OPEN")}, 0)


def relay_frame(source, target):
    size = source.recv(4, socket.MSG_WAITALL)
    assert size, "the connection was closed"
    frame = size + source.recv(int.from_bytes(size, "big"), socket.MSG_WAITALL)
    target.sendall(frame)
    return frame


def test_a_limit_is_assumed_only_if_asking_is_denied_and_that_is_said(secure, fleet):
    assert "assumed" not in attempt(secure, fleet, as_ann(secure), 0)
    source, sink = secure.topics("in", "write-only")
    restrict(secure, ResourceType.TOPIC, sink, AclOperation.WRITE)
    secure.produce(source, [json.dumps({"text": "gene. " * 12_000})])
    assert fleet.drain(source, sink, as_ann(secure)).log.count("DescribeConfigs") == 1
    [letter] = secure.read(sink + ".dlq")
    assert "assumed" in headers(letter)["headtail.error.message"]


def restrict(secure, kind, name, operation):
    """From now on ann may do only this with what has that prefix."""
    rule = AclBinding(kind, name, ResourcePatternType.PREFIXED, "User:ann", "*", operation, AclPermissionType.ALLOW)
    secure.admin.create_acls([rule])[rule].result()
    secure.catch_up()


@pytest.mark.parametrize(
    ("denied", "mode", "key"),
    [
        ("input", "at-least-once", "input.topics"),
        ("output", "at-least-once", "output.topic"),
        ("output", "exactly-once", "output.topic"),
        ("group", "at-least-once", "kafka.group"),
        ("transactions", "exactly-once", "transactional.id"),
    ],
)
def test_a_denied_acl_is_said_once_and_nothing_is_committed(secure, fleet, denied, mode, key):
    source, sink = secure.topics(f"{denied}-in", f"{denied}-{mode}-out")
    secure.produce(source, numbered(5))
    kind, name = {
        "input": (ResourceType.TOPIC, source),
        "output": (ResourceType.TOPIC, sink),
        "group": (ResourceType.GROUP, f"headtail.{sink}"),
        "transactions": (ResourceType.TRANSACTIONAL_ID, f"headtail.{sink}"),
    }[denied]
    restrict(secure, kind, name, AclOperation.DESCRIBE)
    log = fleet.start(source, sink, as_ann(secure) | {"kafka.delivery": mode}).wait(1, timeout=30).log
    [line] = [line for line in log.splitlines() if "denied" in line]
    assert key in line
    assert not secure.committed(f"headtail.{sink}", source) and not secure.read(sink) and not secure.read(sink + ".dlq")
