"""The worker that headtail replaces: `python -m compare.python_worker MODEL BROKERS IN OUT COUNT usual|tuned`.

It does the same job, Avro to nested entities in Avro at least once, with the same model and decoders. `usual` runs
transformers' BERT in fp32 on batches as they arrive. `tuned` packs them with no padding, in bf16 where the CPU has it.
"""

import sys
from pathlib import Path
from typing import Any

import torch
from confluent_kafka import Consumer, Producer
from headtail_train.data.batches import Batch
from headtail_train.data.text import Sentence
from headtail_train.export.reader import load_model
from headtail_train.model.layers import Arithmetic
from headtail_train.model.model import Model
from headtail_train.model.scoring import best_types, candidates, group_scores, without_crossings
from torch.nn.utils.rnn import pad_sequence

from .avro import Codec
from .convert import plain_bert

BATCH = 32


class PaddedEncoder(torch.nn.Module):
    """transformers' BertModel in the place of the trainer's packed encoder."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.bert, self.config = plain_bert(encoder), encoder.config
        self.embeddings = torch.nn.ParameterDict({"words": self.bert.embeddings.word_embeddings.weight})

    def forward(self, batch: Batch) -> torch.Tensor:
        lengths, rows = batch.lengths.tolist(), int(batch.lengths.sum())
        ids = pad_sequence(list(torch.split(batch.pieces[:rows], lengths)), batch_first=True)
        mask = torch.arange(ids.shape[1]) < batch.lengths[:, None]
        pieces = self.bert(ids, mask).last_hidden_state[mask] * batch.share_of_word[:rows, None]
        words = torch.zeros(batch.word_mask.numel() + 1, pieces.shape[1]).index_add(
            0, batch.word_of_piece[:rows], pieces
        )
        return words[:-1].view(*batch.word_mask.shape, -1)


def load(folder: Path, tuned: bool) -> Model:
    model = load_model(folder, merge=True)
    for decoder in model.decoders_of():
        if model.settings["default_decoder"] not in ("both", decoder.settings["kind"]):
            del model.decoders[decoder.name]
    if not tuned:
        model.add_module("encoder", PaddedEncoder(model.encoder))
    elif "bf16" in Path("/proc/cpuinfo").read_text():
        model.compute_in(Arithmetic.BF16)
    return model.eval()


def find(model: Model, sentences: list[Sentence]) -> list[list[tuple[int, int, str, float]]]:
    group = model.groups()[0]
    gate = min(decoder.settings["gate"] for decoder in model.decoders_of(group))
    found = candidates(model, sentences, group, gate, pieces=BATCH * model.encoder.config["max_position_embeddings"])
    scores, threshold = group_scores(model, group, found, model.settings["default_decoder"])
    spans: list[list[tuple[int, int, str, float]]] = [[] for _ in sentences]
    kept = without_crossings(best_types(item for item in scores.items() if item[1] >= threshold))
    for (index, head, tail, kind), score in kept.items():
        spans[index].append((sentences[index].words[head].start, sentences[index].words[tail].end, kind, score))
    return spans


def nested(text: str, spans: list[tuple[int, int, str, float]]) -> list[dict[str, Any]]:
    entities: list[dict[str, Any]] = []
    for start, end, kind, score in sorted(spans, key=lambda span: (span[0], -span[1])):
        around = [i for i, e in enumerate(entities) if e["end"] >= end and e["end"] - e["start"] > end - start]
        parent = around[-1] if around else None
        entities.append(
            {"type": kind, "text": text[start:end], "name": text[start:end], "field": "tokens", "sentence": 0}
            | {"start": start, "end": end, "score": score, "parent": parent}
            | {"token_start": text.count(" ", 0, start), "token_end": text.count(" ", 0, end) + 1}
            | {"depth": 0 if parent is None else entities[parent]["depth"] + 1}
        )
    return entities


def main(folder: str, brokers: str, source: str, sink: str, count: str, kind: str) -> None:
    model, reader, writer = load(Path(folder), kind == "tuned"), Codec("sentence"), Codec("entities")
    settings = {"group.id": sink, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": brokers, **settings})
    producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True})
    consumer.subscribe([source])
    left = int(count)
    while left > 0:
        messages: list[Any] = consumer.consume(min(BATCH, left), timeout=0.05)
        if not messages:
            continue
        records = [reader.decode(message.value()) for message in messages]
        texts = [" ".join(record["tokens"]) for record in records]
        spans = find(model, [model.tokenizer.sentence(model.tokenizer.words(text)) for text in texts])
        for message, record, text, found in zip(messages, records, texts, spans, strict=True):
            origin = {"topic": source, "partition": message.partition(), "offset": message.offset()}
            result = {"id": record["id"], "model": folder, "offset_unit": "codepoints", "source": origin}
            producer.produce(sink, writer.encode(result | {"entities": nested(text, found)}), message.key())
        producer.flush()
        consumer.commit(asynchronous=True)
        left -= len(messages)
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
