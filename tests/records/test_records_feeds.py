"""conf/feeds on samples of their formats, through `tag`, and through a real broker."""

import gzip
import json
import re
import time

import fastavro
import pytest
from support.avro import record_schema
from support.fixtures import MODEL, error_of, found
from support.kafka import set_flags
from support.program import ROOT, headtail, parse_lines

SAMPLES = ROOT / "tests/records/feeds"
ARTICLE = "MedlineCitation.Article."
DELETED = None
EXPECTED = {
    "pubmed.xml": [
        (
            "101",
            [
                (f"{ARTICLE}ArticleTitle", "IL</i>-2"),
                (f"{ARTICLE}Abstract.AbstractText[0]", "STAT3"),
                (f"{ARTICLE}Abstract.AbstractText[1]", "IL-4"),
            ],
        ),
        ("102", [(f"{ARTICLE}ArticleTitle", "STAT3")]),
        ("103", [("BookDocument.ArticleTitle", "IL-4")]),
        ("102", DELETED),
        ("7", DELETED),
    ],
    "jats.xml": [
        (
            "PMC55",
            [
                ("front.article-meta.title-group.article-title", "IL-2"),
                ("front.article-meta.abstract", "STAT3"),
                ("body", "IL-4"),
                ("floats-group", "IL-2"),
            ],
        )
    ],
    "bioc.xml": [
        ("d1", [("passage[0].text", "IL-2")]),
        ("d2", [("passage.sentence[0].text", "STAT3"), ("passage.sentence[1].text", "IL-4")]),
    ],
    "bioc.jsonl": [("d1", [("passages[0].text", "IL-2")])],
    "rss.xml": [
        ("story-1", [("title", "IL-2"), ("description", "STAT3"), ("content:encoded", "IL-4")]),
        ("https://example.org/?story=2&page=1", [("title", "STAT3")]),
    ],
    "atom.xml": [
        ("tag:example.org,2025:0", DELETED),
        ("tag:example.org,2025:1", [("title", "IL-2"), ("summary", "STAT3"), ("content", "IL-4")]),
        ("tag:example.org,2025:2", [("title", "STAT3")]),
    ],
    "ninjs.jsonl": [
        ("urn:example:1", [("headline", "IL-2"), ("body_html", "STAT3")]),
        ("urn:example:2", [("headlines[0].value", "IL-4"), ("bodies[0].value", "STAT3")]),
        ("urn:example:1", DELETED),
        ("urn:example:3", DELETED),
    ],
    "newsml-g2.xml": [
        ("urn:newsml:example.org:20250131:1", [("contentMeta.headline", "IL-2"), ("contentSet.inlineXML", "STAT3")]),
        ("urn:newsml:example.org:20250131:2", [("contentMeta.headline", "STAT3"), ("contentSet.inlineData", "IL-4")]),
        ("urn:newsml:example.org:20250130:9", DELETED),
    ],
}


def conf(sample):
    return ROOT / "conf/feeds" / f"{sample.partition('.')[0]}.conf"


def tag_sample(sample, path=None):
    done = headtail("tag", "-c", conf(sample), "-m", MODEL, "--threads", 1, path or SAMPLES / sample)
    assert done.stderr == ""
    return parse_lines(done.stdout)


def produce(kafka, topic, *arguments, **options):
    return headtail(
        "produce", *set_flags({"kafka.brokers": kafka.address, "input.topics": topic}), *arguments, **options
    )


def test_every_configuration_has_a_sample():
    assert {conf(sample) for sample in EXPECTED} == set((ROOT / "conf/feeds").iterdir())


@pytest.mark.parametrize("sample", EXPECTED)
def test_a_feed_gives_its_ids_its_text_and_its_deletions(sample):
    answers = tag_sample(sample)
    assert [(a["id"], DELETED if a == {"id": a["id"], "deleted": True} else found(a)) for a in answers] == EXPECTED[
        sample
    ]


def test_offsets_point_into_the_content_as_it_was_sent(tmp_path):
    xml = (SAMPLES / "pubmed.xml").read_text()
    (tmp_path / "update.xml.gz").write_bytes(gzip.compress(xml.encode()))
    contents = [content for _, content in re.findall(r"<(ArticleTitle|AbstractText)[^>]*>(.*?)</\1>", xml)]
    entities = tag_sample("pubmed.xml", tmp_path / "update.xml.gz")[0]["entities"]
    assert [content[e["start"] : e["end"]] for content, e in zip(contents[:3], entities, strict=True)] == [
        e["text"] for e in entities
    ]
    assert [entity["name"] for entity in entities] == ["IL-2", "STAT3", "IL-4"]


def test_a_compacted_topic_holds_exactly_the_live_documents(kafka, workers):
    source, sink = kafka.topic("pubmed", 2), kafka.topic("entities", 2, {"cleanup.policy": "compact"})
    kafka.create(f"{sink}.dlq")
    produce(kafka, source, "-c", conf("pubmed"), SAMPLES / "pubmed.xml")
    list_of_two = b"<DeleteCitation><PMID>101</PMID><PMID>103</PMID></DeleteCitation>"
    kafka.produce(source, [{"value": value, "partition": 0} for value in (list_of_two, b"<PubmedArticle><a></b>")])
    settings = {"model.name": MODEL, "output.format": "json"}
    worker = workers.drain(source, sink, settings, "-c", conf("pubmed"))

    latest = {message.key().decode(): message.value() for message in kafka.read(sink)}
    live = {key: found(json.loads(value)) for key, value in latest.items() if value is not None}
    assert live == {key: entities for key, entities in dict(EXPECTED["pubmed.xml"]).items() if entities}
    assert set(latest) - set(live) == {"102", "7"}
    several, malformed = map(error_of, kafka.read(f"{sink}.dlq"))
    assert several[0] == "wrong_type" and "several ids" in several[1]
    assert malformed == ("invalid_xml", "not valid XML: mismatched tag at byte 20")
    assert "2 tombstones" in worker.log


def test_a_backfill_keeps_its_dates_and_missed_paths_are_counted(kafka, workers):
    source, sink = kafka.topic("stories"), kafka.topic("entities", config={"retention.ms": "-1"})
    kafka.create(f"{sink}.dlq")
    dates = ["2001-02-03T04:05:06.007Z", "Sat, 03 Feb 2001 05:05:06 +0100", 981173106, None, "2999-01-01", "02/03/2001"]
    records = [{"headline": "IL-2", "body": "IL-4", "abstract": "STAT3", "at": date} for date in dates]
    sent_at = int(time.time() * 1000) - 5000
    kafka.produce(source, [{"value": json.dumps(record), "timestamp": sent_at} for record in records])
    settings = {"model.name": MODEL, "input.text": "headline,bdy,abstract[].text", "input.timestamp": "at"}
    worker = workers.start(source, sink, settings)

    *dated, undated, ahead = (message.timestamp()[1] for message in kafka.read(sink, at_least=5))
    assert (dated, undated) == ([981173106007, 981173106000, 981173106000], sent_at)
    assert sent_at < ahead <= time.time() * 1000
    assert error_of(kafka.read(f"{sink}.dlq", at_least=1)[0])[0] == "invalid_date"
    misses = 'headtail_path_misses_total{key="input.text",path="%s",reason="%s"}'
    metrics = worker.metrics()
    assert metrics[misses % ("bdy", "absent")] == metrics[misses % ("abstract[].text", "other_shape")] == len(dates)
    assert worker.log.count('"bdy" has matched no record') == worker.log.count("met a string") == 1
    worker.stop()

    flags = set_flags(settings | {"kafka.brokers": kafka.address, "input.topics": source, "output.topic": sink})
    checked = headtail("check", "--sample", 3, *flags, status=None)
    assert 'the nearest that exists is "body"' in checked.stderr


@pytest.mark.parametrize("settings", [{}, {"input.text": "story.body", "input.markup": "html"}])
def test_what_produce_sends_is_read_as_tag_reads_the_files(kafka, workers, tmp_path, settings):
    column = settings.get("input.text", "text")
    folder = tmp_path / "archive"
    folder.mkdir()
    (folder / "a.csv").write_text(f'id;{column}\n1;"IL-2;\nbinds."\n')
    (folder / "b.txt").write_text('A "study" of IL-4\n')
    (folder / "c.xml").write_text("<a><id>3</id><text>STAT3</text><story><body>STAT3</body></story></a>")
    with (folder / "d.avro").open("wb") as out:
        schema = record_schema("Row", id="int", text="string", story=record_schema("Story", body="string"))
        fastavro.writer(out, schema, [{"id": 4, "text": "IL-2", "story": {"body": "IL-2"}}])
    source, sink = kafka.topics()
    produce(kafka, source, *set_flags(settings), folder)
    workers.drain(source, sink, settings | {"model.name": MODEL, "output.format": "json"})

    def summary(results):
        return [(result["id"], [entity["text"] for entity in result["entities"]]) for result in results]

    expected = [("1", ["IL-2"]), (None, ["IL-4"]), ("3", ["STAT3"]), ("4", ["IL-2"])]
    assert summary(json.loads(message.value()) for message in kafka.read(sink)) == expected
    assert summary(parse_lines(headtail("tag", "-m", MODEL, *set_flags(settings), folder).stdout)) == expected
