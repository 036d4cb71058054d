"""The last stage of news-small: news labels the text that news-small is least sure of."""

from collections.abc import Sequence
from pathlib import Path

from ..common.labelled import Span, write_rows
from ..common.scoring import Case, scored
from . import marks, unlabelled
from .prepare import SHORT, Mixer, Sources
from .taught import Paragraph

_SEEN_ENOUGH = 12
_WORDS = 900_000
_LEAST_SCORE = 0.06
_SURE = 0.75
_VARIED, _POSTS, _TRADEMARKS = 5000, 1000, 300


def _labelled(program: Path, model: str, texts: Sequence[str]) -> list[Paragraph]:
    results = scored(program, model, [Case({"text": text}, ()) for text in texts], f"model.threshold={_LEAST_SCORE}")
    return [Paragraph(text, scores) for text, scores in zip(texts, results, strict=True)]


def _doubt(scores: dict[Span, float]) -> float:
    return sum(min(score, 1 - score) for score in scores.values())


def most_doubtful(paragraphs: Sequence[Paragraph], words: int) -> list[str]:
    """The texts with the most doubt for their length, as far as they fit in `words`."""
    chosen = []
    for paragraph in sorted(paragraphs, key=lambda each: -_doubt(each.scores) / len(each.text)):
        words -= len(paragraph.text.split())
        if words < 0:
            break
        chosen.append(paragraph.text)
    return chosen


def prepare(corpora: Path, program: Path, student: str, teacher: str, out: Path) -> None:
    texts = unlabelled.paragraphs(unlabelled.files(corpora), _SEEN_ENOUGH)
    taught = _labelled(program, teacher, most_doubtful(_labelled(program, student, texts), _WORDS))
    write_rows(out / "doubtful.jsonl.gz", (each.row(f"doubtful-{index}") for index, each in enumerate(taught)))

    # The text is all prose, and the model must not forget headlines, lower case and hashtags.
    sure = [sentence for each in taught for sentence in each.sure_sentences(_SURE) if sentence.spans]
    surest = sure[-_VARIED:]  # They stand in for GUM, as the sentences that are restyled.
    varied = Mixer(Sources(surest, [], [], []), sure, seed=1).variations()
    write_rows(out / "varied.jsonl.gz", (sentence.row(f"varied-{index}") for index, sentence in enumerate(varied)))
    short = [sentence for sentence in sure if len(sentence.tokens) <= SHORT]
    write_rows(out / "marks.jsonl.gz", marks.rows(short, _POSTS, _TRADEMARKS))
