"""The `console` blocks of a page, as commands and what the page says that they print."""

import re

# A command goes on to the end of its here-document, or while its lines end with "|" or "\".
STEP = re.compile(r"^\$ ([^\n]*<<'END'\n.*?^END|(?:[^\n]*[|\\]\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)", re.M | re.S)


def steps(markdown):
    return [
        step for block in re.findall(r"^```console\n(.*?)^```", markdown, re.M | re.S) for step in STEP.findall(block)
    ]
