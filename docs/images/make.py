#!/usr/bin/env python3
"""Remakes terminal.png and page.png from what build/headtail prints for sample.jsonl. Needs Chromium and Playwright."""

import contextlib
import html
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
COMMAND = [str(HERE.parents[1] / "build" / "headtail"), "tag", "-m", "genia-small", str(HERE / "sample.jsonl")]
WINDOW = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 20px 26px;
border-radius: 10px; background: #14171c; color: #dfe3e8; font: 14px/1.4 'DejaVu Sans Mono', monospace"
><span style="opacity: .55">$</span> headtail tag sample.jsonl\n\n{}</pre>"""


def terminal_output() -> str:
    ours, theirs = pty.openpty()
    subprocess.run(COMMAND, stdout=theirs, env={"TERM": "xterm-256color", "COLUMNS": "90"}, check=True)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # Linux ends a terminal with EIO.
        while data := os.read(ours, 65536):
            shown += data
    return shown.decode().replace("\r\n", "\n")


def style_of(codes: str) -> str:
    """CSS for the few escape sequences that the terminal view uses."""
    if "38;5;" not in codes:
        return "opacity: .55" if codes == "2" else ""
    cube = int(codes.rsplit(";", 1)[1]) - 16
    red, green, blue = (level and 55 + 40 * level for level in (cube // 36, cube // 6 % 6, cube % 6))
    return f"color: rgb({red} {green} {blue}); font-weight: {'bold' if codes.startswith('1;') else 'normal'}"


def main() -> None:
    shown = html.escape(terminal_output().rstrip())
    spans = re.sub(r"\x1b\[([\d;]*)m", lambda match: f'</span><span style="{style_of(match[1])}">', shown)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 200}, device_scale_factor=1.5)
        page.set_content(WINDOW.format(f"<span>{spans}</span>"))
        page.locator("pre").screenshot(path=HERE / "terminal.png", omit_background=True)
        page.set_content(subprocess.check_output([*COMMAND, "--to", "html"], text=True))
        page.set_viewport_size({"width": 1040, "height": page.evaluate("document.body.offsetHeight")})
        page.locator("mark mark").first.hover()
        page.screenshot(path=HERE / "page.png")


if __name__ == "__main__":
    main()
