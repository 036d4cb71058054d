"""`tag --to html`: parsed here, and in a real browser for a release."""

import json
import shutil
from html.parser import HTMLParser

import pytest
from cli import tiny
from support.program import headtail, tag

HOSTILE = '</p><script>document.title = "x"</script> <img src=x onerror=alert(1)> &amp; "q" </style>'
RECORDS = [
    {"id": "<b>one</b>", "text": "IL-4 mRNA, the IL-2 gene and GATA-1 binding sites were found in T cells."},
    {"id": "two", "text": HOSTILE},
]


def page_of(model, records=RECORDS, status=0):
    return headtail("tag", "-m", model, "--to", "html", stdin=json.dumps(records), status=status).stdout


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.open, self.tags, self.texts, self.marks, self.starts = [], set(), [], [], []
        self.feed(source)

    def handle_starttag(self, name, attributes):
        self.tags.add(name)
        if name == "article":
            self.texts.append("")
        if name == "mark":
            self.starts.append((dict(attributes)["data-type"], len(self.texts[-1])))
        if name not in ("meta", "input"):
            self.open.append(name)

    def handle_endtag(self, name):
        assert self.open.pop() == name
        if name == "mark":
            self.marks.append((len(self.texts) - 1, *self.starts.pop(), len(self.texts[-1])))

    def handle_data(self, data):
        if "article" in self.open and "p" in self.open:
            self.texts[-1] += data


def test_the_page_holds_the_entities_and_text_stays_text(tmp_path):
    model = tiny.save(tmp_path / "model", tiny.nested(types=('"><i>', "B")))
    page = Page(page_of(model, [*RECORDS, {"<u>": 1}], status=1))
    assert not page.open
    assert not page.tags & {"script", "img", "b", "i", "u", "link"}
    assert page.texts[:2] == [record["text"] for record in RECORDS]
    assert "<u>" in page.texts[2]
    results = tag(RECORDS, "-m", model)
    assert any(entity["depth"] for result in results for entity in result["entities"])
    expected = [(n, e["type"], e["start"], e["end"]) for n, result in enumerate(results) for e in result["entities"]]
    assert sorted(page.marks) == sorted(expected)


@pytest.mark.release
def test_the_page_in_a_browser(tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no chromium on the PATH")
    (tmp_path / "page.html").write_text(page_of("genia-small"))
    inner_entity = next(e for e in tag(RECORDS, "-m", "genia-small")[0]["entities"] if e["depth"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        assert requests == [page.url]
        assert page.title() == "Named entities"
        assert page.locator("article p").nth(1).inner_text() == HOSTILE

        outer, inner = page.locator("mark:has(mark)").first, page.locator("mark mark").first
        big, little = outer.bounding_box(), inner.bounding_box()
        for start, size in ("x", "width"), ("y", "height"):
            assert big[start] + 2 < little[start]
            assert little[start] + little[size] + 2 < big[start] + big[size]
        assert page.locator("nav").bounding_box()["y"] < big["y"]

        tip = "mark => getComputedStyle(mark, '::before').content"
        assert inner.evaluate(tip) == "none"
        inner.hover()
        assert float(inner.evaluate(tip).strip('"').split()[1]) == pytest.approx(inner_entity["score"], abs=0.006)
        assert outer.evaluate(tip) == "none"

        page.locator("nav label", has_text=inner_entity["type"]).click()
        assert inner.evaluate("mark => getComputedStyle(mark).backgroundColor") == "rgba(0, 0, 0, 0)"

        page.set_viewport_size({"width": 360, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_marked_up_text_is_shown_as_its_paragraphs():
    text = (
        "<h1>T&nbsp;cells</h1>\n<script>alert(1)</script><p>The <i>IL-2</i> gene<sup>12</sup> is &lt;b&gt;on"
        "<p hidden>Sp1</p><ul><li>NF-&kappa;B binds</ul>"
    )
    arguments = ("-m", "genia-small", "--set", "input.markup=html")
    source = headtail("tag", *arguments, "--to", "html", stdin=json.dumps({"text": text})).stdout
    page = Page(source)
    assert page.texts == ["T\u00a0cellsThe IL-2 gene is <b>onNF-κB binds"]
    assert source.count("<p dir=") == 3
    assert not page.open and not page.tags & {"script", "b", "i"}
    shown = sorted((kind, page.texts[0][start:end].replace("\u00a0", " ")) for _, kind, start, end in page.marks)
    assert shown == sorted((e["type"], e["name"]) for e in tag([{"text": text}], *arguments)[0]["entities"])
    assert ("DNA", "IL-2 gene") in shown
