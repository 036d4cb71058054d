"""Linked results from `tag`, `eval` and `run`."""

import io
import json
import shutil
import signal

import fastavro
import pytest
from stream.kit import Fleet, delivered
from support.avro import ENTITIES, read_single_object
from support.program import ROOT, headtail, parse_lines, tag

LINKED = json.loads((ROOT / "schemas/linked-entities.avsc").read_text())
TEXT = "The gene of 3M, and type 2 diabetes (T2D)."


@pytest.fixture
def lists(tmp_path):
    """The flags for a dictionary and a watch list."""
    (tmp_path / "genes.csv").write_text("id,name,type,synonyms\nG:1,Some Gene,gene,gene\nG:2,Other,gene,\n")
    (tmp_path / "watch.csv").write_text("id,name,type\n<3m>,3M,ORG\n")
    return "--set", f"link.dictionaries={tmp_path / 'genes.csv'}", "--set", f"link.watch={tmp_path / 'watch.csv'}"


def test_results_have_ids_concepts_and_abbreviations(model, lists):
    [result] = tag([{"text": "é " + TEXT}], *model, *lists)
    assert [(e["text"], e["start"], e["type"], e["ids"], e["concept"]) for e in result["entities"]] == [
        ("gene", 6, "DNA", ["G:1"], 0),
        ("3M", 14, "ORG", ["<3m>"], 1),
    ]
    assert result["concepts"] == [
        {"ids": ["G:1"], "name": "Some Gene", "type": "DNA", "count": 1, "watched": False},
        {"ids": ["<3m>"], "name": "3M", "type": "ORG", "count": 1, "watched": True},
    ]
    assert result["abbreviations"] == [{"short": "T2D", "long": "type 2 diabetes"}]


def test_a_watched_name_in_tokens_has_its_tokens(model, lists):
    [result] = tag([{"tokens": ["New York", "and", "3M"]}], *model, *lists)
    assert [(e["token_start"], e["token_end"]) for e in result["entities"]] == [(2, 3)]


def test_only_the_new_keys_add_fields(model):
    [plain] = tag([{"text": TEXT}], *model)
    [linked] = tag([{"text": TEXT}], *model, "--set", "output.concepts=true")
    assert list(plain) == [field["name"] for field in ENTITIES["fields"]]
    assert linked.pop("concepts")[0]["ids"] == [] and linked.pop("abbreviations")
    assert [(entity.pop("ids"), entity.pop("concept")) for entity in linked["entities"]] == [([], 0)]
    assert linked == plain


def test_the_longer_schema_is_the_released_one_with_fields_at_the_ends():
    def without_links(part):
        if isinstance(part, list):
            added = "ids", "concept", "concepts", "abbreviations"
            return [without_links(item) for item in part if not (isinstance(item, dict) and item.get("name") in added)]
        return {key: without_links(value) for key, value in part.items()} if isinstance(part, dict) else part

    assert without_links(LINKED["fields"]) == ENTITIES["fields"]


def test_a_result_is_the_same_in_any_batch(model, lists):
    records = [{"text": text} for text in (TEXT, "T2D gene", "3M, 3M and a gene", "")] * 10
    assert tag(records, *model, *lists) == [tag([record], *model, *lists)[0] for record in records[:4]] * 10


def test_the_terminal_and_the_page_show_ids(model, lists):
    def shown(view):
        return headtail("tag", *model, *lists, "--to", view, stdin=json.dumps({"text": TEXT})).stdout

    assert "DNA G:1" in shown("text") and "ORG <3m> (watched)" in shown("text")
    page = shown("html")
    assert 'data-ids="G:1" data-concept="Some Gene">gene<' in page
    assert 'data-ids="&lt;3m&gt;" data-concept="3M" data-watched>3M<' in page


def test_only_watched_skips_the_other_records(model, lists):
    lines = "".join(json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(["a gene", TEXT, "no"]))
    done = headtail("tag", *model, *lists, "--set", "link.only_watched=true", stdin=lines)
    assert [result["id"] for result in parse_lines(done.stdout)] == ["1"] and "2 records" in done.stderr
    assert "needs a list" in headtail("tag", *model, "--set", "link.only_watched=true", status=2).stderr


def test_a_type_that_the_model_lacks_is_warned_of(model, tmp_path):
    def warnings(key, *types):
        (tmp_path / "list.csv").write_text("id,name,type\n" + "".join(f"1,Acme,{one}\n" for one in types))
        return headtail("tag", *model, "--set", f"link.{key}={tmp_path / 'list.csv'}", stdin="").stderr

    assert "warning" not in warnings("dictionaries", "dna", "gene", "")
    assert 'of the type "DAN" link nothing' in warnings("dictionaries", "DNA", "DAN")
    assert 'of the types "a", "b" link nothing' in warnings("dictionaries", "a", "b")
    assert "warning" not in warnings("watch", "DNA", "product")
    assert '"DAN"; did you mean DNA?' in warnings("watch", "DAN")


@pytest.mark.parametrize(("kind", "ids"), [("company", ["1"]), ("ORG", [])])
def test_the_model_overrules_a_common_word_unless_its_type_is_the_users_own(model, tmp_path, kind, ids):
    (tmp_path / "watch.csv").write_text(f"id,name,type\n1,Gene,{kind}\n")
    [result] = tag([{"text": "Shares in Gene rose"}], *model, "--set", f"link.watch={tmp_path / 'watch.csv'}")
    assert "DNA" in [entity["type"] for entity in result["entities"]]
    assert [one for concept in result["concepts"] for one in concept["ids"]] == ids


def test_a_learnt_alias_counts_only_for_an_id_that_the_dictionary_has(model, tmp_path):
    folder = shutil.copytree(model[1], tmp_path / "gene")
    (folder / "aliases.csv").write_text("id,name,type\nG:9,gene,gene\n")
    for known, ids in ("G:9", ["G:9"]), ("G:8", []):
        (tmp_path / "genes.csv").write_text(f"id,name,type\n{known},Ninth,gene\n")
        [result] = tag([{"text": TEXT}], "-m", folder, "--set", f"link.dictionaries={tmp_path / 'genes.csv'}")
        assert result["entities"][0]["ids"] == ids
    assert result["model"] == tag([{"text": TEXT}], *model)[0]["model"]


def test_an_alias_outranks_a_diseases_own_name_but_not_a_chemicals(model, tmp_path):
    folder = shutil.copytree(model[1], tmp_path / "gene")
    (folder / "aliases.csv").write_text("id,name,type\n2,first,disease\n2,first,chemical\n")
    (tmp_path / "both.csv").write_text("id,name\n1,First\n2,Second\n")
    for kind, chosen in ("disease", "2"), ("chemical", "1"):
        shown = headtail("dictionary", "lookup", "-m", folder, "-d", tmp_path / "both.csv", "--type", kind, "first")
        assert shown.stdout.startswith(f"* {chosen} ")


def test_eval_scores_ids_on_gold_mentions_and_end_to_end(model, lists):
    words = ["gene", "Other", "gene", "unknown", "gene", "gene", "big", "cat", "(", "BC", ")", "gene"]
    ids = [["G:1"], ["G:2"], ["G:2"], ["G:1"], ["G:404"], None]
    labels = [{"start": n, "end": n + 1, "type": "DNA", "ids": one} for n, one in enumerate(ids)]
    pairs = [{"short": "BC", "long": "big cat"}, {"short": "X", "long": "y"}]
    line = json.dumps({"tokens": words, "entities": labels, "abbreviations": pairs})

    def scores(*flags):
        return json.loads(headtail("eval", "-", "--json", *model, *flags, stdin=line).stdout)

    def counts(row):
        return row["gold"], row["predicted"], row["correct"]

    given, found = scores(*lists, "--gold-mentions"), scores(*lists)
    assert counts(given["ids"]["DNA"]) == (4, 4, 2) and given["ids"]["DNA"]["recall"] == 50
    assert counts(given["abbreviations"]["pairs"]) == (2, 1, 1)
    assert counts(found["ids"]["DNA"]) == (4, 4, 1)
    assert counts(found["ids_of_found"]["DNA"]) == (2, 3, 1)
    assert "ids" not in scores()
    line = line.replace('["G:404"]', '"G:404"')
    assert "entities[4]" in headtail("eval", "-", *model, *lists, stdin=line, status=1).stderr


def test_an_alerts_topic_follows_its_watch_list_without_a_rebalance(kafka, tmp_path):
    watch = tmp_path / "watch.csv"
    watch.write_text("id,name\n1,Zorblax\n")
    source, sink = kafka.topics()
    skipped = 'headtail_records_total{outcome="skipped"}'
    with Fleet(kafka, tmp_path) as fleet:
        settings = {"link.watch": watch, "link.only_watched": "true", "output.format": "avro"}
        worker = fleet.start(source, sink, settings).wait_ready()

        def send_both(times):
            kafka.produce(source, [{"value": json.dumps({"text": name})} for name in ("Zorblax", "Quuxcorp")])
            worker.wait_for(lambda: delivered(worker) == worker.metrics()[skipped] == times, "one of each")

        def has_metrics(names, stale, ok, failed):
            wanted = {"names": names, "stale": stale}
            wanted |= {'reloads_total{outcome="ok"}': ok, 'reloads_total{outcome="failed"}': failed}
            found = worker.metrics()
            return all(found[f"headtail_watch_list_{name}"] == value for name, value in wanted.items())

        def replace_list(text):
            (tmp_path / "new.csv").write_text(text)
            (tmp_path / "new.csv").replace(watch)

        send_both(1)
        assert has_metrics(1, 0, 0, 0)
        rebalances = {name: value for name, value in worker.metrics().items() if "rebalance" in name}
        replace_list("id,name,type\n2,Quuxcorp,DNA\n4,Fourth Name,\n")
        worker.wait_log("read the watch list again")
        send_both(2)
        replace_list("id,name\n3,\n")
        worker.wait_log("line 2: the row has no name")
        send_both(3)
        worker.process.send_signal(signal.SIGHUP)
        worker.wait_for(lambda: has_metrics(2, 1, 1, 2), "a reload on SIGHUP")
        assert worker.metrics()['headtail_linked_entities_total{type="DNA"}'] == 2
        assert rebalances and rebalances.items() <= worker.metrics().items()
        worker.stop()
    values = [message.value() for message in kafka.read(sink, 3)]
    assert [read_single_object(LINKED, value)["concepts"][0]["ids"] for value in values] == [["1"], ["2"], ["2"]]
    old_reader = fastavro.schemaless_reader(io.BytesIO(values[0][10:]), LINKED, ENTITIES)
    assert old_reader["entities"][0]["text"] == "Zorblax" and "concepts" not in old_reader
    shown = headtail("consume", "--set", f"kafka.brokers={kafka.address}", "--set", f"output.topic={sink}").stdout
    assert parse_lines(shown)[0]["entities"][0]["ids"] == ["1"]


def test_the_demo_shows_ids():
    shown = headtail("demo").stdout
    assert "NCBIGene:3559" in shown and "NCBIGene:2625 (watched)" in shown
