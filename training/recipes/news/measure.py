"""The scores of news models, side by side in one run.

The gold names of GUM and MEANTIME come from the rules alone: no teacher has a say in them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

from ..common import restyle, words
from ..common.labelled import Labelled, Row, Span, outermost, parse, read_rows, spans_of
from ..common.scoring import Case, Score, article_case, in_code_points, of_types, score, sentence_case, table_row, tag
from .names import CORE_TYPES, Rules, is_capitalised, mentions_of
from .prepare import SHORT, derived, is_held_out, rules_for

# No place or agency of these is in a dateline of the training patterns.
DATELINES = (
    "[TALLINN]LOC ( [ANSA]ORG ) -",
    "[PORT MORESBY]LOC , March 2 ( [Yonhap]ORG ) —",
    "[TUCSON]LOC , [Arizona]LOC --",
    "[Montevideo]LOC ( [EFE]ORG ) –",
)


def outer_names(spans: Iterable[Span]) -> list[Span]:
    """What a flat corpus of people, organisations and places marks."""
    return [span for span in outermost(spans) if span.type in CORE_TYPES]


def inner_names(spans: Sequence[Span]) -> tuple[Span, ...]:
    return tuple(span for span in spans if span.type in CORE_TYPES and any(map(span.inside, spans)))


def trimmed_mentions(row: Row) -> Labelled:
    """The corpus's own named mentions, less an article and a possessive: a gold that owes nothing to our rules."""
    tokens = row["tokens"]
    spans = []
    for start, end, kind in mentions_of(row):
        start += end - start > 1 and tokens[start].lower() in ("the", "a", "an")
        end -= end - start > 1 and tokens[end - 1] in words.POSSESSIVES
        spans.append(Span(start, end, kind))
    return Labelled(tuple(tokens), tuple(spans))


def meantime_names(row: Row, rules: Rules) -> Labelled:
    """MEANTIME does not say which mentions are named: take those whose words end in a capital before any clause."""
    tokens = row["tokens"]

    def is_named(entity: Row) -> bool:
        phrase = tokens[entity["start"] : entity["end"]]
        stops = words.CLAUSE_OPENERS | words.POSSESSIVES | {",", "("}
        head = next((i - 1 for i, token in enumerate(phrase) if i and token in stops), len(phrase) - 1)
        opens = entity["start"] + head == 0 or tokens[entity["start"] + head - 1] in ('"', "``", "“")
        return is_capitalised(phrase[head]) and not (opens and rules.is_common(phrase[head]))

    return derived(row | {"entities": [entity | {"named": is_named(entity)} for entity in row["entities"]]}, rules)


def _suites(corpora: Path, split: str, rules: Rules) -> dict[str, list[Case]]:
    gum = list(read_rows(corpora / f"gum/{split}.jsonl.gz"))
    documents = defaultdict(list)
    for row in gum:
        documents[row["doc"]].append(derived(row, rules))
    articles = [row for row in read_rows(corpora / "raw/wikinews.jsonl.gz") if row["id"] in documents]
    news = [sentence for row in articles for sentence in documents[row["id"]]]
    meantime = [meantime_names(row, rules) for row in read_rows(corpora / "meantime/test.jsonl.gz") if split == "test"]
    everything = [sentence for sentences in documents.values() for sentence in sentences]
    short = [restyle.without_full_stop(s) for s in everything + meantime if s.spans and len(s.tokens) <= SHORT]
    leads = [sentence for sentence in news if len(sentence.tokens) > SHORT]
    sentences: dict[str, Iterable[Labelled]] = {
        "gum": everything,
        "meantime": meantime,
        "Wikinews, as sentences": news,
        "short sentences, as written": short,
        "in Title Case": map(restyle.in_title_case, short),
        "in CAPITALS": map(restyle.in_capitals, short),
        "in lower case": map(restyle.in_lower_case, short),
        "after a dateline": (parse(dateline) + lead for dateline, lead in zip(cycle(DATELINES), leads)),
    }
    suites = {name: [sentence_case(sentence) for sentence in suite] for name, suite in sentences.items()}
    suites["Wikinews, as raw articles"] = [article_case(row["text"], documents[row["id"]]) for row in articles]
    return suites


def _owners(case: Case) -> tuple[Span, ...]:
    text = " ".join(case.record["tokens"])
    return tuple(span for span in outer_names(case.gold) if text[span.end :].startswith((" 's", " ’s")))


def _recall(golds: Iterable[Sequence[Span]], results: Sequence[Sequence[Span]]) -> Score:
    return score([Case({}, tuple(gold)) for gold in golds], results)


def report(corpora: Path, program: Path, models: Sequence[str], split: str) -> Iterator[str]:
    rules = rules_for(corpora)
    web = [row for row in read_rows(corpora / f"uner-ewt/{split}.jsonl.gz") if split == "test" or is_held_out(row)]
    suites = {"uner-ewt": [sentence_case(Labelled(tuple(row["tokens"]), tuple(spans_of(row)))) for row in web]}
    suites |= {name: cases for name, cases in _suites(corpora, split, rules).items() if cases}
    found = [_tag_suites(program, model, suites) for model in models]
    names = [Path(model).name for model in models]

    yield table_row(f"F1 of outermost PER, ORG and LOC, {split}", "names", *names)
    yield "|---|--:|" + "---|" * len(models)
    for suite, cases in suites.items():
        scores = [score(cases, results[suite], outer_names) for results in found]
        yield table_row(suite, scores[0].gold, *scores)
    yield ""

    gum = suites["gum"]
    mentions = (trimmed_mentions(row) for row in read_rows(corpora / f"gum/{split}.jsonl.gz"))
    recalls = [
        ("names within a name, gum", "gum", [inner_names(case.gold) for case in gum]),
        ("named mentions within a named mention, gum", "gum", [inner_names(in_code_points(s)) for s in mentions]),
        ("names within a name, meantime", "meantime", [inner_names(case.gold) for case in suites.get("meantime", [])]),
        ("names before a possessive, gum", "gum", [_owners(case) for case in gum]),
    ]
    yield table_row(f"recall, {split}", "names", *names)
    yield "|---|--:|" + "--:|" * len(models)
    for title, suite, golds in recalls:
        if golds:
            scores = [_recall(golds, results[suite]) for results in found]
            yield table_row(title, scores[0].gold, *(f"{result.recall:.1f}" for result in scores))

    yield "\n" + table_row(f"F1 at every depth, gum {split}", "names", names[0])
    yield "|---|--:|---|"
    for kind in (*CORE_TYPES, "EVENT", "MISC"):
        result = score(gum, found[0]["gum"], of_types(kind))
        yield table_row(kind, result.gold, result)


def _tag_suites(program: Path, model: str, suites: dict[str, list[Case]]) -> dict[str, list[list[Span]]]:
    results = iter(tag(program, model, [case for cases in suites.values() for case in cases]))
    return {name: [next(results) for _ in cases] for name, cases in suites.items()}
