"""What engine/text does to a text before its tokenizer: clean.c and symbols.c.

Two of its rules are left out, since labelled corpora seldom need them: raised citation numbers stay, and a word that
a hyphen breaks over two lines is not joined.
"""

import re
import unicodedata

_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "``": '"', "''": '"'}
_NOT_SPACE = r"[\S\x1c-\x1f]"  # By Unicode, which differs from Python on these four.
_TREEBANK_TOKEN = re.compile(rf"(?<!{_NOT_SPACE})({'|'.join(_TREEBANK)})(?!{_NOT_SPACE})", re.IGNORECASE)
_UNUSUAL = re.compile(r"[^\t\n\r -~]")
_JOINER, _NON_JOINER = "\u200d", "\u200c"


def is_clean(text: str) -> bool:
    return not _UNUSUAL.search(text) and not _TREEBANK_TOKEN.search(text)


def cleaned(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text as the tokenizer gets it, and for each of its characters the range of `text` that it stands for."""
    read = [_read(text[index - 1 : index], character) for index, character in enumerate(text)]
    ends = {}
    for match in _TREEBANK_TOKEN.finditer(text):
        read[match.start() : match.end()] = [_TREEBANK[match[0].upper()], *[""] * (len(match[0]) - 1)]
        ends[match.start()] = match.end()
    characters, origins, after_symbol = [], [], False
    for index, character in enumerate(read):
        if not character:
            continue
        extends = unicodedata.category(character)[0] == "M" or character == _JOINER
        if _is_symbol(character) or (after_symbol and not extends):
            characters.append(" ")
            origins.append((index, index))
            after_symbol = _is_symbol(character)
        characters.append(character)
        origins.append((index, ends.get(index, index + 1)))
    return "".join(characters), origins


def _read(before: str, character: str) -> str:
    if character in "\t\n\r":
        return character
    if character in "\v\f\x1c\x1d\x1e\x1f":
        return " "
    if "\x80" <= character <= "\x9f":
        return "\n" if character == "\x85" else character.encode("latin-1").decode("cp1252", "ignore")
    if character in (_JOINER, _NON_JOINER):
        return character if before and ("\u0600" <= before < "\u0e00" or _is_symbol(before)) else ""
    invisible = unicodedata.category(character) in ("Cc", "Cf") or "\ufe00" <= character <= "\ufe0f"
    return "" if invisible or character == "\u034f" else character


def _is_symbol(character: str) -> bool:
    code = ord(character)
    if code < 0x80 or 0x2070 <= code <= 0x208E or 0x1D400 <= code <= 0x1D7FF or character in "∆\ufffd":
        return False
    return 0x1F000 <= code <= 0x1FAFF or unicodedata.category(character) in ("Sm", "Sc", "So")
