"""Throughput and memory of `headtail tag` on a generated PubMed update file, with a back end that does nothing.

    scripts/build -DHEADTAIL_BENCH=ON && python bench/records/pubmed.py

It runs a tenth of the articles and then all of them, so that the two peaks show whether memory is flat. The peer is
Python's expat with no handlers, after gzip: the least that reading the same file can cost.
"""

import argparse
import gzip
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from xml.parsers import expat

ROOT = Path(__file__).resolve().parents[2]
WORDS = (  # noqa: SIM905
    "the of and in to with a for was were by that cells patients expression treatment protein gene activation receptor "
    "increased clinical levels study analysis response associated significantly kinase disease IL-2 STAT3 NF-&#x3ba;B "
    "<i>vitro</i> Ca<sup>2+</sup> (p &lt; 0.05)"
).split()


def phrase(seed: random.Random, words: int) -> str:
    return " ".join(seed.choices(WORDS, k=words))


def sentence(seed: random.Random) -> str:
    return f"The {phrase(seed, seed.randint(14, 30))}."


def article(seed: random.Random, pmid: int) -> str:
    """About 14 kB, of which a ninth is the title and the abstract. The rest is authors, headings and references."""
    date = "<Year>2025</Year>\n<Month>01</Month>\n<Day>31</Day>\n"
    abstract = "".join(
        f'<AbstractText Label="{label}">{sentence(seed)} {sentence(seed)} {sentence(seed)}</AbstractText>\n'
        for label in ("BACKGROUND", "RESULTS", "CONCLUSIONS")
    )
    authors = "".join(
        f'<Author ValidYN="Y">\n<LastName>Name{seed.randrange(10**5)}</LastName>\n<ForeName>Given</ForeName>\n'
        f"<Initials>G</Initials>\n<AffiliationInfo>\n<Affiliation>{phrase(seed, 14)}</Affiliation>\n"
        "</AffiliationInfo>\n</Author>\n"
        for _ in range(7)
    )
    headings = "".join(
        f'<MeshHeading>\n<DescriptorName UI="D{seed.randrange(10**6):06}" MajorTopicYN="N">Heading</DescriptorName>\n'
        "</MeshHeading>\n"
        for _ in range(10)
    )
    references = "".join(
        f"<Reference>\n<Citation>{phrase(seed, 18)}</Citation>\n<ArticleIdList>\n"
        f'<ArticleId IdType="pubmed">{seed.randrange(10**8)}</ArticleId>\n</ArticleIdList>\n</Reference>\n'
        for _ in range(25)
    )
    return (
        f'<PubmedArticle>\n<MedlineCitation Status="MEDLINE" Owner="NLM">\n<PMID Version="1">{pmid}</PMID>\n'
        f'<DateRevised>\n{date}</DateRevised>\n<Article PubModel="Print">\n<Journal>\n<JournalIssue>\n<PubDate>\n{date}'
        f"</PubDate>\n</JournalIssue>\n<Title>Journal</Title>\n</Journal>\n<ArticleTitle>{sentence(seed)}</ArticleTitle>\n"
        f"<Abstract>\n{abstract}</Abstract>\n<AuthorList>\n{authors}</AuthorList>\n<Language>eng</Language>\n"
        f"</Article>\n<MeshHeadingList>\n{headings}</MeshHeadingList>\n</MedlineCitation>\n"
        f"<PubmedData>\n<ReferenceList>\n{references}</ReferenceList>\n</PubmedData>\n</PubmedArticle>\n"
    ).replace("\n", "\n      ")


def write_file(path: Path, count: int) -> int:
    """Returns the size of the XML. A thousand different articles take turns, which keeps this quick."""
    seed = random.Random(1)
    articles = [article(seed, 0) for _ in range(min(count, 1000))]
    with gzip.open(path, "wb", compresslevel=1) as out:
        out.write(b'<?xml version="1.0" encoding="utf-8"?>\n<PubmedArticleSet>\n')
        for pmid in range(count):
            out.write(articles[pmid % len(articles)].replace(">0</PMID>", f">{pmid}</PMID>").encode())
        out.write(b"<DeleteCitation><PMID>1</PMID></DeleteCitation>\n</PubmedArticleSet>\n")
        return out.tell()


def run_headtail(build: Path, path: Path, count: int) -> tuple[float, float]:
    """Returns the CPU seconds, and the peak memory in MB while it had output to give."""
    settings = [f"model.module={build}/bench/libidle_device.so", "model.device=cpu", "model.cache=0"]
    command = [str(build / "headtail"), "tag", "-c", str(ROOT / "conf/feeds/pubmed.conf"), str(path)]
    command += ["-m", str(ROOT / "models/genia-small"), *(f"--set={setting}" for setting in settings)]
    peak, answers = 0.0, 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        for answers, line in enumerate(process.stdout, 1):
            assert b'"error"' not in line, line
            if answers % 100 == 0:
                # getrusage's peak would start at this script's own.
                status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                peak = max([peak, *(int(row.split()[1]) / 1000 for row in status if row.startswith("VmHWM"))])
        _, exit_status, usage = os.wait4(process.pid, 0)
    assert exit_status == 0 and answers == count + 1
    return usage.ru_utime + usage.ru_stime, peak


def run_peer(path: Path) -> float:
    started, parser = time.process_time(), expat.ParserCreate()
    with gzip.open(path) as xml:
        while chunk := xml.read(1 << 16):
            parser.Parse(chunk, False)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--articles", type=int, default=30_000)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for count in options.articles // 10, options.articles:
            path = Path(folder) / f"pubmed{count}.xml.gz"
            megabytes = write_file(path, count) / 1e6
            seconds, peak = run_headtail(options.build.resolve(), path, count)
            print(
                f"{count:,} articles, {megabytes:.0f} MB of XML: {megabytes / seconds:.1f} MB a CPU second "
                f"(gzip and expat alone: {megabytes / run_peer(path):.1f}), peak memory {peak:.0f} MB"
            )


if __name__ == "__main__":
    main()
