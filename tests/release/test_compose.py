"""The pipeline of docker-compose.yml, the monitoring files and the examples that read from it."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from support import flink
from support.kafka import wait_until
from support.program import ROOT, parse_lines

pytestmark = pytest.mark.release


@pytest.fixture(scope="module")
def environment(stack):
    """Starts the feed and the workers, and gives their environment."""
    worker = stack.services["worker"]
    variables = worker["environment"] | {"HEADTAIL_MODEL_NAME": worker["build"]["args"]["MODEL"]}
    stack.start("feed", stack.command_of("feed"), stack.services["feed"]["environment"])
    for replica in range(worker["deploy"]["replicas"]):
        # Containers have an address each; here they have a port each.
        stack.start(
            f"worker-{replica}", "headtail run", variables | {"HEADTAIL_HTTP_LISTEN": f"0.0.0.0:{9464 + replica}"}
        )
    stack.wait_healthy("worker")
    samples = (ROOT / "examples/pubmed/sample.jsonl").read_text().splitlines()

    def tagged():
        return len({result["id"] for result in parse_lines(stack.run("headtail consume", variables))}) == len(samples)

    wait_until(tagged, "a result for each sample", interval=1)
    return variables


def metrics_of(stack, port=9464):
    return stack.run(f"curl -sf http://localhost:{port}/metrics")


def test_the_feed_is_tagged_by_two_workers(stack, environment):
    results = parse_lines(stack.run("headtail consume", environment))
    assert any(entity["depth"] > 0 and entity["ids"] for result in results for entity in result["entities"])
    assert any(concept["watched"] for result in results for concept in result["concepts"])
    for port in (9464, 9465):
        wait_until(lambda port=port: "headtail_assigned_partitions 6\n" in metrics_of(stack, port), "a rebalance")


def test_the_dashboard_and_the_alerts_name_only_what_a_worker_exports(stack, environment, tmp_path):
    panels = json.loads((ROOT / "conf/grafana/dashboard.json").read_text())["panels"]
    queries = [re.sub(r"\$__\w+", "5m", target["expr"]) for panel in panels for target in panel["targets"]]
    rules = {
        "groups": [{"name": "dashboard", "rules": [{"record": f"q{n}", "expr": q} for n, q in enumerate(queries)]}]
    }
    (tmp_path / "queries.yml").write_text(yaml.safe_dump(rules))
    subprocess.run(["promtool", "check", "rules", tmp_path / "queries.yml"], check=True)
    subprocess.run(["promtool", "check", "config", ROOT / "conf/prometheus/prometheus.yml"], check=True)

    alerts = yaml.safe_load((ROOT / "conf/prometheus/alerts.yml").read_text())["groups"][0]["rules"]
    exported = metrics_of(stack)
    for query in [*queries, *(alert["expr"] for alert in alerts if "up{" not in alert["expr"])]:
        [name, *others] = re.findall(r"\b(?:headtail|process)_\w+", query)
        # A family such as headtail_path_misses_total has no samples while all is well.
        assert all(re.search(rf"^(# TYPE )?{each}\b", exported, re.M) for each in (name, *others)), query
        for label in re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query))):
            assert re.search(rf"^{name}{{.*\b{label}=", exported, re.M), query


def test_the_python_example_draws_the_results(stack, environment):
    example = ROOT / "examples/python/read_entities.py"
    printed = stack.run(
        [sys.executable, example, "localhost:9092", "http://localhost:8081/apis/ccompat/v6", "entities"]
    )
    assert "sample-1\n" in printed and re.search(r"^    \S.* \(gene\)$", printed, re.M)


def test_the_flink_example_finds_what_lies_inside_what(stack, environment):
    rows = flink.run_sql(stack, "examples/flink/entities.sql")
    assert ["sample-5", "adenosine deaminase", "gene", "adenosine deaminase deficiency"] in rows
    assert all(name in inside and name != inside for _, name, _, inside in rows)


@pytest.mark.parametrize("feed", ["news", "pubmed"])
def test_a_feed_example_gives_on_topics_what_it_gives_on_a_file(feed, stack):
    folder = ROOT / "examples" / feed
    topic = re.search(r'topics = \[ "(\w+)"', (folder / "headtail.conf").read_text())[1]
    for name in (topic, f"{topic}.entities", f"{topic}.entities.dlq"):
        stack.run(f"/opt/kafka/bin/kafka-topics.sh --bootstrap-server localhost:9092 --create --topic {name}")
    on_file = parse_lines(stack.run("headtail tag -c headtail.conf articles.jsonl", cwd=folder))
    stack.run("headtail produce -c headtail.conf articles.jsonl", cwd=folder)
    stack.run("headtail run -c headtail.conf --drain --set http.listen=", cwd=folder)
    on_topic = parse_lines(stack.run("headtail consume -c headtail.conf", cwd=folder))
    assert len(on_file) == 2 and all(result["entities"] for result in on_file)
    assert [result | {"source": None} for result in on_topic] == on_file
