"""Writes the two tables of this folder. Needs `tokenizers`; run it only to follow a change in that library."""

import html.entities
import itertools
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer, ByteLevel

CODE_POINTS = [code for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def one_step(step: str) -> Callable[[str], str]:
    steps = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    normalize: Callable[[str], str] = BertNormalizer(**{name: name == step for name in steps}).normalize_str
    return normalize


def classes() -> Iterator[tuple[int, str]]:
    clean, pad, strip = one_step("clean_text"), one_step("handle_chinese_chars"), one_step("strip_accents")
    split = BertPreTokenizer().pre_tokenize_str
    for code in CODE_POINTS:
        character = chr(code)
        cleaned, stripped = clean(character), strip(character)
        if cleaned != character or character == " ":
            yield code, "S" if cleaned else "X"
        elif not stripped:
            yield code, "M"
        else:
            kind = "C" if pad(character) != character else "P" if len(split("a" + character)) == 2 else "L"
            yield code, kind + ("D" if stripped != character else "")


def groups() -> Iterator[tuple[int, str]]:
    split = ByteLevel(add_prefix_space=False).pre_tokenize_str
    for code in CODE_POINTS:
        if len(split("a" + chr(code))) == 1:
            yield code, "GL"
        elif len(split("1" + chr(code))) == 1:
            yield code, "GN"
        else:
            yield code, "GO"


def runs_of(kinds: Iterable[tuple[int, str]]) -> Iterator[str]:
    for kind, run in itertools.groupby(kinds, key=lambda item: item[1]):
        yield f"{{0x{next(run)[0]:x},{kind}}}"


def lower_case_runs() -> list[tuple[int, int, int, int]]:
    lower = one_step("lowercase")
    runs: list[tuple[int, int, int, int]] = []
    for code in CODE_POINTS:
        shift = ord(lower(chr(code))[0]) - code
        if not shift:
            continue
        first, last, step, last_shift = runs[-1] if runs else (0, 0, 1, 0)
        if shift == last_shift and (code - last == step or (first == last and code - last == 2)):
            runs[-1] = (first, code, code - last, shift)
        else:
            runs.append((code, code, 1, shift))
    return runs


def array(declaration: str, items: Iterable[str]) -> str:
    body = textwrap.fill(", ".join(items), 120, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
    return f"static const {declaration}[] = {{\n{body}\n}};\n"


def write(name: str, *parts: str) -> None:
    Path(__file__).with_name(name).write_text("\n".join(["/* Made by generate_tables.py. */\n", *parts]))


def iso_greek() -> dict[str, str]:
    """ISO 8879's names for the letters, such as &agr;, which JATS has and HTML lacks."""
    names = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
    small = {name: chr(ord("α") + index) for index, name in enumerate(names.split())}
    capitals = {name.upper(): letter.upper() for name, letter in small.items() if name != "sf"}
    return {f"{name}gr;": letter for name, letter in (small | capitals).items()}


def main() -> None:
    write(
        "characters.inc",
        array("class_run CLASS_RUNS", runs_of(classes())),
        array("class_run GROUP_RUNS", runs_of(groups())),
        array("case_run CASE_RUNS", ("{{0x{:x},0x{:x},{},{}}}".format(*run) for run in lower_case_runs())),
    )
    references = sorted((html.entities.html5 | iso_greek()).items())
    rows = ('{{"{}",{{{}}}}}'.format(name, ",".join(str(ord(c)) for c in value)) for name, value in references)
    write("references.inc", array("named_reference NAMED_REFERENCES", rows))


if __name__ == "__main__":
    main()
