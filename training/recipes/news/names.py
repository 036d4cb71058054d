"""Names from mentions, by rule.

GUM and LitBank mark whole phrases: "the distinguished Senator Kelly of Arizona, who spoke". A news desk wants "Kelly"
and "Arizona". A mention's name is its first run of capitals that is not a possessor's or a title.
"""

import re
from collections.abc import Iterable, Sequence

from ..common import words
from ..common.labelled import Labelled, Row, Span

CORE_TYPES = ("PER", "ORG", "LOC")

_TYPES = {
    **{"person": "PER", "organization": "ORG", "place": "LOC", "event": "EVENT", "object": "MISC", "abstract": "MISC"},
    **{"PER": "PER", "ORG": "ORG", "LOC": "LOC", "GPE": "LOC", "FAC": "LOC", "VEH": "MISC", "PRO": "MISC"},
}
_YEAR = re.compile(r"(19|20)\d\d[a-z]?")
_ADDRESS = re.compile(r"@|://|^www\.|^doi:")


def mentions_of(row: Row) -> list[Span]:
    """The mentions that are headed by a proper noun, under the news model's types."""
    named = (entity for entity in row["entities"] if entity.get("named", True) and entity["type"] in _TYPES)
    return [Span(entity["start"], entity["end"], _TYPES[entity["type"]]) for entity in named]


def is_capitalised(token: str) -> bool:
    """Also wikiHow, al-Sadr and 3M, but not pro-Beijing."""
    return any(c.isupper() for c in token) and token != "I" and not re.match(r"(pro|anti|non|ex|sub)-", token)


def is_people(word: str) -> bool:
    word = word.lower()
    return word in words.PEOPLES or word.removesuffix("s") in words.PEOPLES or word.endswith(("ians", "ists"))


def is_title(word: str) -> bool:
    return word.lower().rstrip(".") in words.TITLES


class Rules:
    """`common` holds the words that the training text has in lower case."""

    def __init__(self, common: Iterable[str]) -> None:
        self._common = frozenset(common)

    def is_common(self, word: str) -> bool:
        return word.lower() in self._common or word.lower().removesuffix("s") in self._common

    def names(self, tokens: Sequence[str], mentions: Sequence[Span]) -> Labelled:
        found: dict[tuple[int, int], Span] = {}
        # Where two mentions have one name, the shorter is the name's own: [[Santos]PER (1989)]MISC.
        for mention in sorted(mentions, key=lambda span: span.end - span.start):
            name = self._name(tokens, mention, [other for other in mentions if other.inside(mention)])
            if name and not any(name.crosses(other) for other in found.values()):
                found.setdefault(name[:2], name)
        names = found.values()
        kept = (name for name in names if self._stands(tokens, name, [other for other in names if name.inside(other)]))
        return Labelled(tuple(tokens), tuple(sorted(kept)))

    def _name(self, tokens: Sequence[str], mention: Span, parts: list[Span]) -> Span | None:
        phrase = tokens[mention.start : mention.end]
        cites = any(part.type == "PER" and part.start == mention.start for part in parts)
        if mention.type == "MISC" and cites and any(map(_YEAR.fullmatch, phrase)):
            return None
        start = mention.start
        while (start := _run_start(tokens, start, mention)) < mention.end:
            end = _run_end(tokens, start, mention, parts)
            if not _is_modifier(tokens, Span(start, end, mention.type), mention, parts):
                name = Span(start, end, mention.type)
                name = _without_titles(tokens, name, parts) if name.type == "PER" else name
                return _typed(tokens, name) if self._is_name(tokens[name.start : name.end], name.type) else None
            start = end
        return None

    def _is_name(self, name: Sequence[str], kind: str) -> bool:
        if not name or name[0].lower() in words.NUMBERED or any(map(_ADDRESS.search, name)):
            return False
        last = name[-1].lower()
        if kind == "PER":
            plural = last.endswith("s") and last[:-1] in self._common and all(map(self.is_common, name))
            return not (is_people(last) or plural or all(map(is_title, name)))
        if len(name) == 1:
            return not (last in words.GENERIC or is_people(last) or is_title(last) or len(last) == 1)
        return True

    def _stands(self, tokens: Sequence[str], name: Span, around: list[Span]) -> bool:
        """Within a name, the corpora also mark what it is about: Department of [Education], Union of [Atheists]."""
        if not around:
            return True
        if name.type not in CORE_TYPES or any(other.type == "PER" for other in around):
            return False
        return name.type != "PER" or not all(map(self.is_common, tokens[name.start : name.end]))


def _run_start(tokens: Sequence[str], index: int, mention: Span) -> int:
    """The next capitalised token that is no article, or the mention's end."""
    while index < mention.end:
        token = tokens[index]
        if is_capitalised(token) and token.lower() not in words.ARTICLES:
            hyphenated = index - 2 >= mention.start and tokens[index - 1] == "-"
            return index - 2 if hyphenated and tokens[index - 2] in words.PARTICLES else index
        if re.fullmatch(r"\d+(st|nd|rd|th)", token) and mention.type == "LOC":
            return index
        index += 1
    return index


def _run_end(tokens: Sequence[str], start: int, mention: Span, parts: list[Span]) -> int:
    end = start + 1
    while end < mention.end:
        step = _step(tokens[: mention.end], Span(start, end, mention.type), parts)
        if not step:
            break
        end += step
    return end


def _step(tokens: Sequence[str], run: Span, parts: list[Span]) -> int:
    """How many more tokens belong to the name that `run` begins."""
    token, following = tokens[run.end], tokens[run.end + 1 :]
    if run.type == "PER" and token in words.HONOURS:
        return 0
    if is_capitalised(token) or (token == "I" and not following):
        return 1
    if token[0].isdigit():
        return int(run.type != "PER" and (run.type == "EVENT" or not _YEAR.fullmatch(token)))
    if not following:
        return 0
    if token == "," and following[0].lower() in words.ABBREVIATED and run.type != "LOC":
        return 2
    if token in words.HYPHENS:
        joins = (
            is_capitalised(following[0]) or following[0][0].isdigit() or (run.type == "PER" and len(following[0]) < 6)
        )
        return 2 if joins and not (token != "-" and any(part.end == run.end for part in parts)) else 0
    links = next((i for i, word in enumerate(tokens[run.end :]) if word not in words.LINKS | words.PARTICLES), 0)
    if token in words.POSSESSIVES:
        return 2 if is_capitalised(following[0]) and _is_named_after_owner(run, parts) else 0
    if token in words.PARTICLES and following[0] == "-" and len(following) > 1:
        return 3
    if links and is_capitalised(tokens[run.end + links]) and _links(tokens, run, parts):
        return links + 1
    return 0


def _is_named_after_owner(run: Span, parts: list[Span]) -> bool:
    """People's Party and St Mary's Lake, but not Poland's Senate."""
    owners = {part.type for part in parts if part.end in (run.end, run.end + 1)}
    return run.type != "PER" and owners <= ({"PER"} if run.type == "LOC" else set())


def _links(tokens: Sequence[str], run: Span, parts: list[Span]) -> bool:
    token = tokens[run.end]
    if token in words.PARTICLES:
        return True
    if run.type == "PER":
        return False
    if token in ("and", "&"):
        return not any(part.end == run.end and part.type == run.type for part in parts)
    return run.type == "MISC" or tokens[run.end - 1].lower() in words.TAKE_OF


def _is_modifier(tokens: Sequence[str], run: Span, mention: Span, parts: list[Span]) -> bool:
    """The run only leads up to the name: "Poland's Senate", "US activist Noam Chomsky", "Minister of Trade Ann Lee"."""
    rest = tokens[run.end : mention.end]
    if len(rest) < 2:
        return False
    if rest[0] in words.POSSESSIVES:
        return True
    if run.type == "PER" and all(map(is_title, tokens[run.start : run.end])):
        return True
    if any(part.type != run.type and part.start <= run.start and run.end <= part.end for part in parts):
        return is_capitalised(rest[-1]) and not any(part.end == mention.end for part in parts)
    opens = run.end - run.start == 1 and (run.start == 0 or is_people(tokens[run.start]))
    described = rest[0].islower() and rest[0] not in words.CLAUSE_OPENERS
    return opens and described and is_capitalised(rest[-1])


def _without_titles(tokens: Sequence[str], name: Span, parts: list[Span]) -> Span:
    """What follows the last title, or the last name of another type: NASA Administrator [Bill Nelson]."""
    start = name.start
    for index in range(name.start, name.end):
        surname = index == name.end - 1 and tokens[index].lower() in ("king", "pope", "bishop", "prince", "major")
        other = any(part.end == index + 1 and (part.type != "PER" and part.end < name.end) for part in parts)
        if (is_title(tokens[index]) and not surname) or other or (index == start and is_people(tokens[index])):
            start = index + 1
    while start < name.end and not (is_capitalised(tokens[start]) or tokens[start] in words.PARTICLES):
        start += 1
    return name._replace(start=start)


def _typed(tokens: Sequence[str], name: Span) -> Span:
    """GUM takes a university for a place when someone goes there."""
    ends = (tokens[name.start].lower(), tokens[name.end - 1].lower())
    institution = ends[1] in words.ORGANISATION_ENDINGS or ends[0] == "university"
    return name._replace(type="ORG") if name.type == "LOC" and institution else name
