"""The news model's training data: derived and taught names, restyled copies of them, and patterns of newswire."""

import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common import restyle
from ..common.labelled import Labelled, Row, Span, outermost, read_rows, spans_of, write_rows
from . import flat_corpora, marks, taught, unlabelled
from .names import Rules, is_capitalised, mentions_of
from .patterns import Patterns
from .review import gazetteer, is_fully_named, reviewed, with_known_inner_names

Teacher = Callable[[Sequence[Row]], list[list[Span]]]

ROUNDS = 2
_ONE_TWEET_IN = 3
_POSTS, _TRADEMARKS = 1400, 400
_PARAGRAPHS_FOR_SMALL = 22000
SHORT = 18  # Tokens: a sentence that could be a headline.
HEADLINE_STYLES = {
    restyle.in_sentence_case: 2,
    restyle.in_title_case: 3,
    restyle.in_start_case: 1,
    restyle.in_capitals: 4,
}
# The slots whose names can stand in for one of each type.
STAND_INS = {"PER": ("person",), "ORG": ("nested", "nested", "company"), "LOC": ("city", "country", "site")}


@dataclass
class Sources:
    gum: list[Labelled]
    web: list[Labelled]
    fiction: list[Labelled]
    dev: list[Labelled]


def rules_for(corpora: Path) -> Rules:
    rows = (row for name in ("gum", "litbank-mentions") for row in read_rows(corpora / name / "train.jsonl.gz"))
    return Rules(token for row in rows for token in row["tokens"] if token.islower())


def derived(row: Row, rules: Rules) -> Labelled:
    return rules.names(row["tokens"], mentions_of(row))


def is_held_out(row: Row) -> bool:
    """A fifth of the documents of uner-ewt's dev split, which is all that there is of it to train on."""
    return zlib.crc32(row["doc"].encode()) % 5 == 0


def _taught(rows: list[Row], teacher: Teacher) -> list[list[Span]]:
    """Half of GUM has no name and no capital but its first: the teacher need not read that."""
    asked = [row for row in rows if mentions_of(row) or any(map(is_capitalised, row["tokens"][1:]))]
    answers = {row["id"]: spans for row, spans in zip(asked, teacher(asked), strict=True)}
    return [answers.get(row["id"], []) for row in rows]


def read_sources(corpora: Path, teacher: Teacher) -> Sources:
    rules = rules_for(corpora)
    gum = {}
    for split in ("train", "dev"):
        rows = list(read_rows(corpora / f"gum/{split}.jsonl.gz"))
        gum[split] = list(zip((derived(row, rules) for row in rows), _taught(rows, teacher), strict=True))
    known = gazetteer(gum["train"])
    train, dev = ([sure for pair in gum[split] if (sure := reviewed(*pair, known, rules))] for split in gum)
    web: list[Labelled] = []
    for row in read_rows(corpora / "uner-ewt/dev.jsonl.gz"):
        sentence = with_known_inner_names(Labelled(tuple(row["tokens"]), tuple(spans_of(row))), known)
        (dev if is_held_out(row) else web).append(sentence)
    fiction = (derived(row, rules) for row in read_rows(corpora / "litbank-mentions/train.jsonl.gz"))
    return Sources(train, web, [s for s in fiction if s.spans and len(s.tokens) < 2 * SHORT and is_fully_named(s)], dev)


def _names_by_type(sentences: Sequence[Labelled]) -> dict[str, list[Labelled]]:
    names = defaultdict(list)
    for sentence in sentences:
        for span in outermost(sentence.spans):
            names[span.type].append(sentence.cut(span.start, span.end))
    return names


class Mixer:
    """Draws rounds of training sentences. Each has all the real names once, and fresh variations of them."""

    def __init__(self, sources: Sources, news: Sequence[Labelled], seed: int) -> None:
        """`news` is taught text. It is trained on as it is elsewhere, and only its variations are drawn here."""
        self._sources, self._news = sources, [sentence for sentence in news if sentence.spans]
        self._rng = random.Random(seed)
        self._patterns = Patterns.newswire()
        names = _names_by_type([*sources.gum, *news])
        self._patterns.learn("person", (name for name in names["PER"] if len(name.tokens) > 1))
        self._patterns.learn("surname", (name for name in names["PER"] if len(name.tokens) == 1))
        self._patterns.learn("company", (name for name in names["ORG"] if len(name.tokens) == 1))
        self._patterns.learn("institution", (name for name in names["ORG"] if len(name.tokens) > 1))
        self._patterns.learn("city", (name for name in names["LOC"] if len(name.tokens) == 1))

    def round(self) -> Iterator[Labelled]:
        gum, web = self._sources.gum, self._sources.web
        yield from (self._swapped(s) if self._rng.random() < 0.2 else s for s in gum if s.spans)
        yield from self._some([s for s in gum if not s.spans], 0.12)
        yield from (s for s in web if s.spans)
        yield from self._some([s for s in web if not s.spans], 0.7)
        yield from map(self._swapped, self._some([s for s in web if s.spans], 0.4))
        yield from self._some(self._sources.fiction, 0.15)
        yield from self.variations()

    def variations(self) -> Iterator[Labelled]:
        """Restyled copies, and patterns."""
        gum, web = self._sources.gum, self._sources.web
        named = [sentence for sentence in gum + web if sentence.spans]
        short = [sentence for sentence in named if len(sentence.tokens) <= SHORT]
        yield from map(restyle.in_lower_case, self._some(short, 0.35))
        yield from map(self._as_headline, self._some(short, 0.55))
        yield from map(
            self._as_headline, self._some([s for s in gum + web if not s.spans and len(s.tokens) < 10], 0.05)
        )
        yield from map(self._with_dateline, self._some([s for s in gum if s.spans and len(s.tokens) > 12], 0.05))
        yield from map(restyle.in_lower_case, self._some(self._news, 0.07))
        yield from map(self._as_headline, self._some([s for s in self._news if len(s.tokens) <= SHORT], 0.25))
        for _ in range(len(named) // 6):
            yield self._as_headline(self._patterns.make("headline", self._rng))
            headline = self._patterns.make("headline", self._rng)
            if self._rng.random() < 0.25:
                yield restyle.in_lower_case(headline)
            else:
                yield self._patterns.make("slug", self._rng) + self._as_headline(headline)
            sentence = restyle.in_sentence_case(self._patterns.make("sentence", self._rng))
            yield self._with_dateline(sentence) if self._rng.random() < 0.25 else sentence

    def _some(self, sentences: Sequence[Labelled], share: float) -> list[Labelled]:
        return self._rng.sample(sentences, round(share * len(sentences)))

    def _as_headline(self, sentence: Labelled) -> Labelled:
        [style] = self._rng.choices(list(HEADLINE_STYLES), list(HEADLINE_STYLES.values()))
        return style(restyle.without_full_stop(sentence))

    def _with_dateline(self, sentence: Labelled) -> Labelled:
        return self._patterns.make("dateline", self._rng) + sentence

    def _swapped(self, sentence: Labelled) -> Labelled:
        names = [span for span in outermost(sentence.spans) if span.type in STAND_INS]
        if not names:
            return sentence
        old = self._rng.choice(names)
        return restyle.with_name(sentence, old, self._patterns.make(self._rng.choice(STAND_INS[old.type]), self._rng))


def prepare(corpora: Path, sources: Sources, paragraphs: Sequence[taught.Paragraph], out: Path) -> None:
    news = [sentence for each in paragraphs for sentence in each.sure_sentences()]
    mixer, known = Mixer(sources, news, seed=0), gazetteer((s, list(s.spans)) for s in sources.gum + news)
    tweets = list(flat_corpora.tweets(corpora))[::_ONE_TWEET_IN]
    posts, three_types = (
        [with_known_inner_names(sentence, known) for sentence in sentences]
        for sentences in (flat_corpora.posts_about_products(corpora), [*flat_corpora.wikipedia(corpora), *tweets])
    )
    train = [sentence for _ in range(ROUNDS) for sentence in mixer.round()] + posts
    for name, sentences in (("train", train), ("three-types", three_types), ("dev", sources.dev)):
        write_rows(out / f"{name}.jsonl.gz", (s.row(f"{name}-{index}") for index, s in enumerate(sentences)))
    short = [sentence for sentence in news if sentence.spans and len(sentence.tokens) <= SHORT]
    write_rows(out / "marks.jsonl.gz", marks.rows(short, _POSTS, _TRADEMARKS))
    write_rows(out / "taught.jsonl.gz", (each.row(f"taught-{index}") for index, each in enumerate(paragraphs)))


def write_unlabelled(corpora: Path, labelled: Sequence[taught.Paragraph], out: Path) -> None:
    """What news teaches news-small on: text that neither has met."""
    used = {paragraph.text for paragraph in labelled}
    chosen = unlabelled.paragraphs(unlabelled.files(corpora))
    texts = [text for text in chosen if text not in used][:_PARAGRAPHS_FOR_SMALL]
    write_rows(out / "unlabelled.jsonl.gz", ({"id": str(index), "text": text} for index, text in enumerate(texts)))
