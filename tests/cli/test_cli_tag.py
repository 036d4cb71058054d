"""`headtail tag` on files as people save them, and in pipes."""

import gzip
import json
import os
import random
import select
import subprocess
import time

import pytest
from cli.terminal import on_terminal
from support.program import PROGRAM, headtail, parse_lines, tag

RECORDS = [{"id": "one", "text": "Montréal 🧬 has T cells"}, {"id": "two", "tokens": ["a", "}", '"', "d"]}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAVED = {
    "bom": LINES.encode("utf-8-sig"),
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "utf-16": LINES.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be without a bom": LINES.encode("utf-16-be"),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "no last newline": LINES.rstrip().encode(),
    "gzip": gzip.compress(LINES.encode()),
    "gzip in two members": b"".join(gzip.compress(line.encode()) for line in LINES.splitlines(keepends=True)),
    "pretty": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "array": json.dumps(RECORDS).encode(),
    "pretty array, gzip, utf-16": gzip.compress(json.dumps(RECORDS, indent=4).encode("utf-16")),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(small, tmp_path, form):
    expected = tag(RECORDS, "-m", small)
    assert all(result["entities"] for result in expected)
    (tmp_path / "input").write_bytes(SAVED[form])
    assert parse_lines(headtail("tag", "-m", small, tmp_path / "input", "-", stdin=SAVED[form]).stdout) == expected * 2


def test_text_is_a_record_a_line(small):
    lines = ["[Title in brackets] and more", "  a second line"]
    expected = tag([{"text": line} for line in lines], "-m", small)
    assert parse_lines(headtail("tag", "-m", small, stdin="\r\n\r\n".join(lines)).stdout) == expected
    braces = '{"text": "x"}'
    forced = headtail("tag", "-m", small, "--from", "text", stdin=braces).stdout
    assert parse_lines(forced) == tag([{"text": braces}], "-m", small)


def test_a_bad_line_is_answered_and_the_rest_go_on(small):
    lines = [b"oops", b'{"id": "b", "text": "cut', b'{"id": "c", "body": "x"}', b'{"text": "\xff"}']
    lines += [b'{"text": "%s"}' % (b"x" * 200), b'{"id": "f", "text": "fine"}']
    done = headtail("tag", "-m", small, "--set", "input.max_bytes=100", stdin=b"\n".join(lines), status=1)
    *bad, good = parse_lines(done.stdout)
    assert [set(answer) for answer in bad] == [{"id", "error"}] * 5
    assert [answer["error"]["code"] for answer in bad[2:]] == ["missing_field", "invalid_utf8", "too_large"]
    assert all(f"line {n}:" in answer["error"]["message"] for n, answer in enumerate(bad, 1))
    assert (bad[2]["id"], good["id"]) == ("c", "f")
    assert "input.max_bytes" in bad[4]["error"]["message"]
    assert "5 of 6 records" in done.stderr


def test_a_damaged_file_still_answers_what_came_before(small):
    done = headtail("tag", "-m", small, stdin=gzip.compress(LINES.encode())[:-4], status=1)
    assert len(parse_lines(done.stdout)) == 2
    assert "cut short" in done.stderr


def test_a_missing_file_is_refused_before_any_work(small, tmp_path):
    done = headtail("tag", "-m", small, "-", tmp_path / "absent", stdin=LINES, status=2)
    assert (done.stdout, "absent: No such file" in done.stderr) == ("", True)


def test_results_keep_the_order_of_the_input(small):
    seed = random.Random(1)
    records = [{"id": str(n), "text": "ab c. " * seed.choice([0, 1, 1, 1, 200])} for n in range(300)]
    results = tag(records, "-m", small, "--threads", 3)
    assert [result["id"] for result in results] == [record["id"] for record in records]


def test_the_keys_of_the_worker_apply(small):
    records = [{"n": 1, "lang": "de", "body": "ein Satz"}, {"n": 2, "lang": "en", "body": LINES}]
    keys = ["input.id=n", "input.text=body", "input.where=lang=en", "output.types=B", "output.merge=true"]
    (result,) = tag(records, "-m", small, *(f"--set={key}" for key in keys))
    assert result["body"] == records[1]["body"]
    assert {entity["type"] for entity in result["entities"]} == {"B"}


def test_markup_is_hinted_at_once(small):
    lines = "<p>Some <b>bold</b> words</p>\n" * 3
    assert headtail("tag", "-m", small, stdin=lines).stderr.count("input.markup") == 1
    assert headtail("tag", "-m", small, "--set", "input.markup=html", stdin=lines).stderr == ""
    assert headtail("tag", "-m", small, stdin="p < 0.05 and q > 1\n").stderr == ""


def start(small, **streams):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PROGRAM, "tag", "-m", small], bufsize=0, **(pipes | streams))


@pytest.mark.parametrize("lines", [[b"a\n", b"b\r\n"], [b'{"text": "a"}\n', b'{"text": "b\n', b"{}\n"]])
def test_each_line_of_a_pipe_is_answered_as_it_comes(small, lines):
    with start(small) as process:
        for line in lines:
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 30)[0]
            assert "id" in json.loads(process.stdout.readline())


def test_a_closed_pipe_ends_it_quietly(small):
    with start(small) as process:
        process.stdin.write(b"some words\n" * 2000)
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_a_full_disk_is_an_error(small):
    with open("/dev/full", "wb") as full, start(small, stdout=full) as process:
        assert b"No space left" in process.communicate(b"words\n")[1]
    assert process.returncode == 1


def test_memory_is_flat(small):
    def peak(count):
        env = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"}
        with start(small, stdout=subprocess.DEVNULL, env=env, stderr=None) as process:
            for _ in range(count):
                process.stdin.write(b'{"id": "%s", "text": "%s"}\n' % (b"i" * 2000, b"x" * 2000))
            with open(f"/proc/{process.pid}/status") as status:
                return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    assert peak(10_000) < peak(1000) + 10_000  # In kB; the longer input is 36 MB more.


def test_progress_is_shown_only_on_a_terminal(small, tmp_path):
    feed = "for n in 1 2 3 4 5 6 7 8 9 10; do echo words; sleep 0.1; done"
    with subprocess.Popen(["sh", "-c", feed], stdout=subprocess.PIPE) as feeder, open(tmp_path / "out", "w") as out:
        shown = on_terminal("stderr", "tag", "-m", small, stdin=feeder.stdout, stdout=out)
    assert " records, " in shown
    assert len(parse_lines((tmp_path / "out").read_text())) == 10
    with start(small) as process:
        process.stdin.write(b"words\n")
        time.sleep(0.3)
        assert process.communicate(b"more\n")[1] == b""


def test_a_terminal_gets_brackets_in_colour(small, tmp_path):
    (tmp_path / "input").write_text("a few short words to tag \x1b[2J " * 3)
    arguments = "stdout", "tag", "-m", small, tmp_path / "input"
    coloured, plain = on_terminal(*arguments, columns=40), on_terminal(*arguments, columns=40, env={"NO_COLOR": "1"})
    assert "\x1b[38;5;" in coloured
    assert "\x1b[2J" not in coloured
    assert "\x1b" not in plain
    assert "└" in plain
    assert "\\x1b[2J" in plain
    assert 30 < max(map(len, plain.splitlines())) <= 40
