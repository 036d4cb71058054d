"""The shipped model on a real corpus, Kafka to Kafka."""

import json

import pytest
from stream.kit import delivered, peak_memory, read_avro_result, single_object
from support.program import headtail, read_corpus


@pytest.mark.release
def test_genia_through_kafka_scores_what_eval_gives(kafka, workers, corpora):
    path = corpora / "genia" / "test.jsonl.gz"
    corpus = read_corpus(path)
    source, sink = kafka.topics(partitions=3)
    records = ({"id": str(number), "tokens": line["tokens"], "text": None} for number, line in enumerate(corpus))
    kafka.produce(source, [single_object("sentence", record) for record in records])
    worker = workers.start(source, sink, {"model.threads": 0})
    worker.wait_for(lambda: delivered(worker) == len(corpus), "all results")
    peak = peak_memory(worker)
    worker.stop()

    answers = [read_avro_result(message.value()) for message in kafka.read(sink)]
    found = {(int(a["id"]), e["token_start"], e["token_end"], e["type"]) for a in answers for e in a["entities"]}
    gold = {(number, e["start"], e["end"], e["type"]) for number, line in enumerate(corpus) for e in line["entities"]}
    f1 = 200 * len(found & gold) / (len(found) + len(gold))
    print(f"{len(answers)} results, F1 {f1:.2f}, {peak >> 20} MiB")
    assert len(answers) == 1854 and f1 >= 73 and peak < 300e6
    assert f1 == pytest.approx(json.loads(headtail("eval", "--json", path).stdout)["f1"], abs=0.01)
