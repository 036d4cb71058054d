"""A recipe's corpora: read, split for dev where there is none, and divided into each epoch's batches."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..data.batches import like_lengths
from ..data.corpus import Example
from ..data.formats import read_examples
from ..data.text import Sentence
from ..errors import InputError
from ..files import read_json
from ..model.model import Model
from ..progress import say
from .distill import cached_labels
from .recipe import Corpus, Recipe, located

_LONGEST_IN_TRAINING = 256  # pieces; attention and pairs cost the square of it
_HELD_OUT = 10  # one example in this many


@dataclass
class Source:
    corpus: Corpus
    train: list[Example]
    dev: list[Example]


@dataclass
class Dataset:
    corpus: Corpus
    sentences: list[Sentence]


def read_sources(recipe: Recipe, work: Path, device: str) -> list[Source]:
    sources = [
        Source(corpus, _read(corpus.train, may_be_text=bool(corpus.teacher)), _read(corpus.dev))
        for corpus in recipe.corpus
    ]
    for source in sources:
        _keep_marked_types(source)
    unnamed = [source for source in sources if not source.corpus.group]
    group = _default_group(recipe, {span.type for source in unnamed for each in source.train for span in each.entities})
    for source in unnamed:
        source.corpus.group = group
    for source in sources:
        corpus = source.corpus
        has_dev = any(other.dev for other in sources if other.corpus.group == corpus.group)
        if not has_dev and any(example.entities for example in source.train):
            _hold_out(source)
        for count, teacher in enumerate(corpus.teacher, 1):
            # A running mean, in which the teachers end with equal parts of `teacher_weight`.
            part = corpus.teacher_weight / len(corpus.teacher)
            weight = part / (1 - corpus.teacher_weight + count * part)
            source.train = cached_labels(located(teacher), source.train, corpus.group, weight, work, device)
            _keep_marked_types(source)
            if count == 1:
                _keep_rich(source)
    for source in sources:
        if not any(other.dev for other in sources if other.corpus.group == source.corpus.group):
            _hold_out(source)
    return sources


def _keep_marked_types(source: Source) -> None:
    if marked := source.corpus.types:
        for example in (*source.train, *source.dev):
            example.entities = [span for span in example.entities if span.type in marked]


def _keep_rich(source: Source) -> None:
    """Done after the first teacher, so that a quick one spares a slow one the sentences that teach little."""
    least = source.corpus.least_entities
    source.train = [each for each in source.train if sum(span.score for span in each.entities) >= least]
    if least and not source.train:
        raise InputError(f"{source.corpus.train[0]} has no sentence with {least:g} entities; lower least_entities")


def _default_group(recipe: Recipe, types: set[str]) -> str:
    """The group of the starting model that knows these types, or a new one."""
    decoders = read_json(located(recipe.start) / "headtail.json").get("decoders", []) if recipe.start else []
    known = [decoder["group"] for decoder in decoders if types <= set(decoder["types"])]
    fresh = (f"entities{number or ''}" for number in range(len(decoders) + 1))
    return str(known[0]) if known else next(name for name in fresh if all(d["group"] != name for d in decoders))


def _read(paths: list[str], *, may_be_text: bool = False) -> list[Example]:
    return [example for path in paths for example in read_examples(located(path), may_be_text=may_be_text)]


def _hold_out(source: Source) -> None:
    """The end of the file, not a sample of it: neighbouring sentences share their names, which would flatter dev."""
    if len(source.train) < 2:
        raise InputError(f"{source.corpus.train[0]} has too few examples to hold any out; give a dev file")
    count = max(1, len(source.train) // _HELD_OUT)
    source.train, source.dev = source.train[:-count], source.train[-count:]
    say(f"{source.corpus.group} has no dev file, so the last {count} examples are held out for choosing thresholds")


def types_of(sources: Sequence[Source]) -> dict[str, list[str]]:
    """Each group's types."""
    types: dict[str, set[str]] = {}
    found = [{span.type for example in source.train for span in example.entities} for source in sources]
    for source, own in zip(sources, found, strict=True):
        types.setdefault(source.corpus.group, set()).update(own)
    for source, own in zip(sources, found, strict=True):
        corpus, name = source.corpus, source.corpus.train[0]
        if unknown := set(corpus.types) - types[corpus.group]:
            raise InputError(f"{name}: types names {min(unknown)}, but no corpus of its group has such an entity")
        if not types[corpus.group]:
            raise InputError(f"{name} has no entities to learn from; label it, or name a teacher")
        if not corpus.types and (absent := types[corpus.group] - own):
            say(f"{name} teaches that its text has no {min(absent)}; if it does not mark that type, set its `types`")
    return {group: sorted(names) for group, names in types.items()}


def texts_of(recipe: Recipe, sources: Sequence[Source]) -> Iterator[str]:
    for examples in (*(source.train for source in sources), _read(recipe.vocabulary_text, may_be_text=True)):
        yield from (example.as_text()[0] for example in examples)


def cut(model: Model, examples: Sequence[Example]) -> list[Sentence]:
    return [sentence for example in examples for sentence in model.tokenizer.sentences(example, model.most_pieces)]


def _cut_for_training(model: Model, examples: Sequence[Example]) -> list[Sentence]:
    """BPE and Unigram see the spaces around punctuation, and a model meets both raw text and tokens."""
    most, sentences = min(_LONGEST_IN_TRAINING, model.most_pieces), []
    for index, example in enumerate(examples):
        sentences += model.tokenizer.sentences(example, most, detokenize=index % 2 == 1)
    return sentences


def datasets_of(model: Model, sources: Sequence[Source]) -> tuple[list[Dataset], dict[str, list[Sentence]]]:
    """What to train on, and each group's dev sentences."""
    datasets = []
    dev: dict[str, list[Sentence]] = {}
    for source in sources:
        sentences, held_out = _cut_for_training(model, source.train), cut(model, source.dev)
        for sentence in (*sentences, *held_out):
            sentence.marked = source.corpus.types
        if not sentences:
            raise InputError(f"{source.corpus.train[0]} has no words")
        datasets.append(Dataset(source.corpus, sentences))
        dev.setdefault(source.corpus.group, []).extend(held_out)
        pieces = sum(len(sentence.pieces) for sentence in sentences) / len(sentences)
        line = f"{Path(source.corpus.train[0]).name}: {len(sentences)} sentences of {pieces:.1f} pieces"
        lost = sum(sentence.unreachable for sentence in sentences)
        say(line + (f"; {lost} entities start or end within a word and cannot be learnt" if lost else ""))
    return datasets, dev


def epoch_batches(datasets: Sequence[Dataset], recipe: Recipe, epoch: int) -> list[tuple[str, list[Sentence]]]:
    """Each batch and the group that it teaches. The same arguments give the same batches, so a run can resume."""
    chance = random.Random(f"{recipe.seed} {epoch}")
    batches = []
    for dataset in datasets:
        # A share under 1 takes the next part of one fixed shuffle, so that epochs get round the whole corpus.
        total, count = len(dataset.sentences), max(1, round(dataset.corpus.share * len(dataset.sentences)))
        order = list(range(total)) if count == total else random.Random(recipe.seed).sample(range(total), total)
        sentences = [dataset.sentences[order[(epoch * count + index) % total]] for index in range(count)]
        for indices in like_lengths(sentences, recipe.batch_pieces, chance):
            batches.append((dataset.corpus.group, [sentences[index] for index in indices]))
    chance.shuffle(batches)
    return batches
