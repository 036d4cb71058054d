"""Arguments, help and configuration, and that the manual agrees with the program's tables."""

import gzip
import json
import re

import pytest
from support.program import ROOT, headtail

COMMANDS = ["run", "demo", "tag", "eval", "produce", "consume", "models", "check", "bench"]


@pytest.fixture
def configured(small, tmp_path):
    """Runs `tag` on one line with a configuration file."""

    def run(text, *arguments, **options):
        (tmp_path / "my.conf").write_bytes(text.encode() if isinstance(text, str) else text)
        return headtail("tag", "-m", small, *arguments, "-c", tmp_path / "my.conf", stdin="words\n", **options)

    return run


def unit(done):
    return json.loads(done.stdout)["offset_unit"]


def test_flags_beat_the_environment_which_beats_the_file(configured):
    text, env = 'output = { offsets = "utf8"; };', {"HEADTAIL_OUTPUT_OFFSETS": "utf16"}
    assert unit(configured(text)) == "utf8"
    assert unit(configured(text, env=env)) == "utf16"
    assert unit(configured(text, "--set", "output.offsets=codepoints", env=env)) == "codepoints"
    assert unit(configured(text, "--offsets=codepoints", env=env)) == "codepoints"


@pytest.mark.parametrize("encode", [lambda t: t.encode("utf-8-sig"), lambda t: gzip.compress(t.encode("utf-16"))])
def test_a_file_as_people_save_it(configured, encode):
    text = 'output = {\r\n offsets = "utf8";\r\n types = [ "A", "B", ];\r\n};\r\n# no line end'
    assert unit(configured(encode(text))) == "utf8"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\ninput = {\n  makrup = "html";\n};', "my.conf:3: unknown key input.makrup; the nearest is input.markup"),
        ('inptu = { markup = "html"; };', "the nearest is input.markup"),
        ('model = { markup = "html"; };', "the nearest is input.markup"),
        ("model = { threads = 4294967298; };", "model.threads: it takes a whole number from 0 to 256"),
        ('\n\noutput = { offsets = "bytes"; };', "my.conf:3: output.offsets: it takes codepoints, utf8 or utf16"),
        ('output = { offsets = [ "utf8" ]; };', "one value"),
        ("\nregistry = { password = “hunter2”; };", "my.conf:2: there is a curly quote"),
        ('\nregistry = { password = "hunter2”; };', "my.conf:2: there is a curly quote"),
        ('input = {\n id = "a”;\n text = "b";\n};', "my.conf:2: there is a curly quote"),
        ("@include ‘other.conf’", "my.conf:1: there is a curly quote"),
        ('# “a”\u00a0\ninput = { id =\u00a0"“a”"; };', "my.conf:2: there is a no-break space"),
        ("\u200binput = { };", "my.conf:1: there is an invisible character"),
        ('@include "."', "my.conf:1: cannot read"),
        ('@include "my.conf"', "includes nest"),
        ('\nregistry = { password = "hunter2; };', "my.conf:2: a string is never closed"),
        ("registry = { password = hunter2; };", "my.conf:1: syntax error"),
        ('input = { id = "${HT_TEST_UNSET}"; };', "HT_TEST_UNSET is not set"),
        ('input = { id = "${file:absent}"; };', "cannot read absent"),
    ],
)
def test_a_wrong_file_is_refused_by_line(configured, text, words):
    message = configured(text, status=2).stderr
    assert words in message
    assert "hunter2" not in message


def test_values_come_from_variables_and_files(configured, tmp_path):
    (tmp_path / "value").write_text("utf16\n")
    (tmp_path / "other.conf").write_text('output = { offsets = "${UNIT:-utf8}"; min_score = 1; };')
    assert unit(configured('@include "other.conf"')) == "utf8"
    assert unit(configured('@include "other.conf"', env={"UNIT": "utf16"})) == "utf16"
    assert unit(configured(f'output = {{ offsets = "${{file:{tmp_path}/value}}"; }};')) == "utf16"


def test_an_unknown_variable_only_warns(configured):
    done = configured("", env={"HEADTAIL_INPUT_MARKPU": "hunter2", "HEADTAIL_LOG_FORMAT": "json"})
    line = json.loads(done.stderr)
    assert line["level"] == "warning"
    assert "did you mean HEADTAIL_INPUT_MARKUP?" in line["message"]
    assert "hunter2" not in done.stderr


def test_the_variables_of_a_kubernetes_service_are_one_warning(configured):
    names = "PORT", "SERVICE_HOST", "SERVICE_PORT", "PORT_9464_TCP", "PORT_9464_TCP_ADDR"
    (line,) = configured("", env={f"HEADTAIL_{name}": "1" for name in names}).stderr.splitlines()
    assert all(f"HEADTAIL_{name}" in line for name in names)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Usage:"),
        (["tga"], "did you mean tag?"),
        (["-m", "news", "tag"], "a command must come before"),
        (["tag", "--modle", "x"], "did you mean --model?"),
        (["tag", "--input.text", "body"], "--set input.text=VALUE"),
        (["tag", "-m"], "needs a value"),
        (["tag", "--to", "pdf"], "jsonl|avro|text|html"),
        (["tag", "--threads", "-1"], "--threads: model.threads: it takes a whole number"),
        (["tag", "--device", "gpu"], "auto, cpu, cuda or cuda:N"),
        (["tag", "--set", "input.txet=a"], "the nearest is input.text"),
        (["tag", "--set", "hunter2"], "KEY=VALUE"),
        (["tag", "--set", "input.id=a", "registry.password=hunter2"], "its own --set"),
        (["tag", "-c", "/absent.conf"], "/absent.conf"),
        (["eval"], "needs GOLD"),
        (["eval", "a", "b"], 'does not expect "b"'),
        (["models", "show"], "needs a name"),
        (["bench", "--rate", "fast"], "takes a number"),
    ],
)
def test_a_wrong_call_is_explained(arguments, words):
    done = headtail(*arguments, status=2)
    assert words in done.stderr
    assert "hunter2" not in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(command):
    text = headtail(command, "--help").stdout
    assert text == headtail("help", command).stdout
    assert f"headtail {command}" in text.split("Examples:")[1]
    assert f"\n  {command} " in headtail("--help").stdout
    manual = (ROOT / "docs" / "commands.md").read_text()
    assert f"## {command}\n" in manual
    for flag in re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.MULTILINE):
        assert re.search(rf"{flag}\b", manual), flag


def test_the_version_names_libraries_and_back_ends():
    text = " ".join(headtail("--version").stdout.split())
    assert re.match(r"headtail \d+\.\d+\.\d+ back ends cpu .*cuda.* librdkafka \d", text)


def test_the_manual_has_the_table_of_options():
    reference = (ROOT / "docs" / "configuration.md").read_text().split("## Keys\n")[1]
    assert reference == headtail("help", "settings", "--markdown").stdout, (
        "replace what follows '## Keys' with the output of `headtail help settings --markdown`"
    )


def test_the_sample_file_has_every_key_at_its_default(configured):
    table = headtail("help", "settings", "--markdown").stdout
    defaults = dict(re.findall(r"^\| `([\w.]+)` \| `?(.*?)`? \|", table, re.MULTILINE))
    text = (ROOT / "conf" / "headtail.conf").read_text()
    shown = {}
    for section, body in re.findall(r"^(\w+) = \{\n(.*?)^\};", text, re.MULTILINE | re.DOTALL):
        for name, value in re.findall(r"^    # (\w+) = (.*);$", body, re.MULTILINE):
            items = json.loads(value)
            shown[f"{section}.{name}"] = ",".join(items) if isinstance(items, list) else value.strip('"')
    assert shown == defaults
    configured(text)
    configured(re.sub(r"^    # (\w+ = .*;)$", r"\1", text, flags=re.MULTILINE))


def test_a_property_can_point_at_a_secret_from_a_flag(configured, tmp_path):
    flag = "--set", f"kafka.properties=sasl.password=${{file:{tmp_path}/secret}}"
    assert "cannot read" in configured("", *flag, status=2).stderr
    (tmp_path / "secret").write_text("hunter2,${not expanded again\n")
    assert configured("", *flag).stderr == ""
