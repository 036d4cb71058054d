"""Flink from Maven Central, as a cluster within one process."""

import subprocess

from support.kafka import JAVA
from support.program import CACHE, ROOT

VERSION = "2.3.0"
JARS = {
    **dict.fromkeys(
        [
            "clients",
            "table-api-java-bridge",
            "table-planner-loader",
            "table-runtime",
            "connector-base",
            "connector-files",
            "sql-avro-confluent-registry",
        ],
        VERSION,
    ),
    "sql-connector-kafka": "5.0.0-2.2",
}


def install():
    home = CACHE / f"flink-{VERSION}"
    if not (home / "ready").exists():
        home.mkdir(parents=True, exist_ok=True)
        dependencies = "".join(
            f"<dependency><groupId>org.apache.flink</groupId><artifactId>flink-{name}</artifactId>"
            f"<version>{version}</version></dependency>"
            for name, version in JARS.items()
        )
        (home / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>headtail</groupId><artifactId>flink</artifactId>"
            f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
        )
        subprocess.run(
            ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"], cwd=home, check=True
        )
        (home / "ready").touch()
    return home


def run_sql(stack, path):
    """The rows of a script's query, as lists of strings."""
    printed = stack.run([*JAVA, "-Xmx1g", "-cp", f"{install()}/jars/*", ROOT / "tests/support/RunSql.java", path])
    return [line.split("\t")[1:] for line in printed.splitlines() if line.startswith("row\t")]
