"""Today's header and library keep all that a released header declared. See tests/fixtures/README.md."""

import ctypes
import re
import subprocess

import pytest
from support.fixtures import RELEASES
from support.program import BUILD, ROOT

TODAY = ROOT / "engine/include"
# Besides those that start with `size`, these may gain fields at their ends, because only the library makes them.
MAY_GROW = {"ht_dictionary_info", "ht_concept", "ht_abbreviation", "ht_match"}

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def declarations(folder):
    text = "".join(header.read_text() for header in sorted(folder.glob("*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def layout_expressions(text):
    """The place and size of each field, the size of each struct that cannot grow, and each constant."""
    for body, struct in re.findall(r"typedef struct {(.*?)} (\w+);", text, re.S):
        fields = re.findall(r"(\w+)(?:\[\d+])?[,;]", body)
        if fields[0] != "size" and struct not in MAY_GROW:
            yield f"sizeof({struct})"
        for field in fields:
            yield from (f"offsetof({struct}, {field})", f"sizeof((({struct} *)0)->{field})")
    for body in re.findall(r"typedef enum {(.*?)}", text, re.S):
        yield from re.findall(r"\bHT_\w+", body)


def evaluate(expressions, include, program):
    lines = "".join(f'printf("{expression} = %zu\\n", (size_t){expression});\n' for expression in expressions)
    source = f"#include <headtail.h>\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n"
    subprocess.run(["cc", f"-I{include}", "-xc", "-", "-o", program], input=source, text=True, check=True)
    return subprocess.check_output([program], text=True).splitlines()


@each_release
def test_layouts_and_constants_are_as_released(release, tmp_path):
    expressions = list(layout_expressions(declarations(release)))
    assert {"sizeof(ht_entity)", "offsetof(ht_entity, end)", "HT_ERROR_MODEL"} <= set(expressions)
    assert evaluate(expressions, TODAY, tmp_path / "today") == evaluate(expressions, release, tmp_path / "released")


@each_release
def test_functions_keep_their_types_and_are_exported(release):
    prototypes = re.findall(r"^HT_API ([^;]*;)", declarations(release), re.M)
    # The compiler refuses a second declaration with another type.
    source = "\n".join(["#include <headtail.h>", *prototypes])
    subprocess.run(["cc", "-fsyntax-only", f"-I{TODAY}", "-xc", "-"], input=source, text=True, check=True)
    library = ctypes.CDLL(str(BUILD / "libheadtail.so"))
    names = [re.search(r"(\w+)\(", prototype)[1] for prototype in prototypes]
    assert "ht_engine_tag" in names and [name for name in names if not hasattr(library, name)] == []
