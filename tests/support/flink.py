"""Flink from Maven Central, as its SQL client with a cluster in the same process."""

import subprocess

from support.kafka import JAVA
from support.program import CACHE

VERSION = "2.3.0"
JARS = {
    **dict.fromkeys(
        [
            "clients",
            "sql-client",
            "sql-gateway",
            "json",
            "python",  # The client parses its options with it.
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
    ready = home / "ready"
    if not ready.exists() or ready.read_text() != str(JARS):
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
        (home / "config.yaml").write_text("execution.target: local\n")
        ready.write_text(str(JARS))
    return home


def run_sql(stack, path):
    """The rows that `sql-client.sh -f` prints, as lists of strings. Maven Central has the client, but no script."""
    home = install()
    client = ["org.apache.flink.table.client.SqlClient", "--history", stack.folder / "sql-history", "-f", path]
    printed = stack.run([*JAVA, "-Xmx1g", "-cp", f"{home}/jars/*", *client], {"FLINK_CONF_DIR": str(home)})
    assert "[ERROR]" not in printed, printed  # The client exits with 0 all the same.
    _, *rows = (line.split("|")[1:-1] for line in printed.splitlines() if line.startswith("|"))
    return [[cell.strip() for cell in row] for row in rows]
