"""The rewrites that `spelling` in headtail.json names. engine/text/normalize.c does the same."""

import math
import unicodedata
from collections.abc import Callable, Collection

SPELLINGS = ("greek", "punctuation", "capitals")

_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau upsilon "
    "phi chi psi omega"
)
_SMALL = {chr(ord("α") + index): name for index, name in enumerate(_NAMES.split())}
_GREEK = (
    _SMALL
    | {letter.upper(): name.capitalize() for letter, name in _SMALL.items()}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX", strict=True))
)
_LOOK_ALIKES = {"ɑ": "α", "ɛ": "ε", "ɣ": "γ", "∆": "Δ"}
_MARKS = {
    mark: plain
    for plain, marks in {"-": "‐‑‒–—―−⁻₋", "'": "‘’‚‛′ʹʼ´", '"': "“”„‟″«»", "/": "⁄∕"}.items()
    for mark in marks
}
_TYPOGRAPHIC = (
    (0xB2, 0xB3),
    (0xB9, 0xB9),
    (0x2070, 0x208E),
    (0x2160, 0x217F),
    (0xFB00, 0xFB06),
    (0xFF01, 0xFF5E),
    (0x1D400, 0x1D7FF),
)


def respell(text: str, spelling: Collection[str]) -> list[str]:
    """What each character of `text` is read as."""
    spelt = list(text)
    for index, character in enumerate(text):
        if character.isascii():
            continue
        before, after = text[index - 1 : index], text[index + 1 : index + 2]
        greek = "greek" in spelling and _greek(before, character, after)
        spelt[index] = greek or ("punctuation" in spelling and _plain(character)) or character
    return spelt


def recased(words: list[str], piece_id: Callable[[str], int | None]) -> list[str]:
    """A sentence in capitals as engine/text/capitals.c reads it. Any other stays as it is."""
    letters = [character for word in words for character in word if character.isascii()]
    if sum(map(str.isupper, letters)) <= 10 * sum(map(str.islower, letters)):
        return words

    def rank(word: str) -> float:
        piece = piece_id(word)
        return math.inf if piece is None else piece

    def read(before: str, word: str) -> str:
        if before == "'" and len(word.encode()) == 1:
            return word.lower()
        titled = word[0] + "".join(character.lower()[0] for character in word[1:])
        return word if rank(word) < rank(titled) else titled

    return list(map(read, ["", *words], words))


def _greek(before: str, character: str, after: str) -> str | None:
    if character == "ß":
        return "beta" if before.isascii() and not before.islower() else None
    if character in "ĸк":
        return "kappa" if after == "B" else None
    letter = _LOOK_ALIKES.get(character) or unicodedata.normalize("NFKD", character)
    if letter == "μ" and not (before.isascii() and before.isalpha()) and after.isascii() and after.isalpha():
        return "micro"
    return _GREEK.get(letter)


def _plain(character: str) -> str | None:
    if character in _MARKS:
        return _MARKS[character]
    plain = unicodedata.normalize("NFKD", character)
    return plain if plain.isascii() and any(low <= ord(character) <= high for low, high in _TYPOGRAPHIC) else None
