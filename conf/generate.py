"""Rewrites conf/headtail.conf and the keys of docs/configuration.md from the built program's table of options."""

import json
import re
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROW = re.compile(r"^\| `\w+\.(\w+)` \| `?(.*?)`? \| (.*?) \| (.*) \|$", re.M)


def literal(default: str, takes: str) -> str:
    if takes.startswith("a list"):
        items = ", ".join(json.dumps(item) for item in default.split(",") if item)
        return f"[ {items} ]" if items else "[ ]"
    return default if "number" in takes or takes.startswith("true") else json.dumps(default)


def entry(key: str, default: str, takes: str, meaning: str) -> str:
    if "number" not in takes and not takes.startswith(("a list", "true", "text", "a size")):
        meaning += f" It takes {takes}."
    lines = textwrap.wrap(meaning.replace("\\|", "|").replace("`", '"'), 110, break_on_hyphens=False)
    return "".join(f"    ## {line}\n" for line in lines) + f"    # {key} = {literal(default, takes)};\n"


def main() -> None:
    tables = subprocess.check_output([ROOT / "build/headtail", "help", "settings", "--markdown"], text=True)
    manual = ROOT / "docs/configuration.md"
    manual.write_text(manual.read_text().split("## Keys\n")[0] + "## Keys\n" + tables)

    sample = ROOT / "conf/headtail.conf"
    text = sample.read_text().split("\n\n")[0] + "\n"
    for section, table in re.findall(r"### (\w+)\n(.*?)(?=\n### |\Z)", tables, re.S):
        text += f"\n{section} = {{\n" + "\n".join(entry(*row) for row in ROW.findall(table)) + "};\n"
    sample.write_text(text)


if __name__ == "__main__":
    main()
