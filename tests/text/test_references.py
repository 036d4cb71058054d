"""Character references against Python's reader, which follows the HTML standard."""

import html
import html.entities
import random

from support import text_probe


def assert_read_like_python(texts):
    assert list(text_probe.plain(texts)) == list(map(html.unescape, texts))


def test_every_name():
    assert_read_like_python([f"a&{name}{after}" for name in html.entities.html5 for after in ("", "x", "x; b")])


def test_numbers():
    generator = random.Random(1)
    codes = [0, *range(32, 127), *range(128, 300), 0xD800, 0xDFFF, 0x110000, 2**64 + 65]
    codes += [code for code in generator.sample(range(0x10000, 0x110000), 500) if code % 0x10000 < 0xFFFE]
    assert_read_like_python(
        [form.format(code) for code in codes for form in ("&#{};", "&#{} ", "&#x{:x};", "&#X0{:X}")]
    )
