"""The base of the page's tests: one Chromium, and ways to read what the page shows."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from jvm.tool import ToolCase, wait_for
from support.stacks import Stacks

from .browser import CHROMIUM, Browser

ROW = 18


def number(text):
    return float(re.sub(r"[,%~+]", "", text).replace("\N{MINUS SIGN}", "-"))


@unittest.skipUnless(CHROMIUM, "there is no chromium on PATH")
class PageCase(ToolCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp(prefix="hwagent-browser-")
        cls.addClassCleanup(shutil.rmtree, folder, ignore_errors=True)
        cls.browser = Browser(folder)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        errors, requests = self.browser.errors(), self.browser.requests()
        self.browser.events.clear()
        self.assertEqual(errors, [])
        self.assertEqual(
            [
                url
                for url in requests
                if not url.startswith(((self.folder / "out.html").as_uri(), "blob:", "data:"))
            ],
            [],
        )

    def open(self, fragment=""):
        self.browser.open(self.folder / "out.html", fragment)

    def show(self, collapsed, *flags):
        (self.folder / "in.collapsed").write_text(collapsed)
        self.tool("convert", *flags, "in.collapsed", "out.html")
        self.open()

    def place(self, share, depth):
        """In the window, at a share of the graph's width and so many rows from the side of its root."""
        box, is_flame = self.browser.box("#graph"), self.browser.of("#flame", "it.ariaPressed") == ["true"]
        return box["x"] + box["width"] * share, box["bottom"] - ROW * (depth + 0.5) if is_flame else box[
            "top"
        ] + ROW * (depth + 0.5)

    def tooltip(self):
        """The name, and each row's cells by its heading."""
        rows = self.browser.of("#tooltip:not([hidden]) tr", "[...it.cells].map((cell) => cell.textContent)")
        return self.browser.text("#tooltip:not([hidden]) h2"), {row[0]: row[1:] for row in rows}

    def point(self, share, depth):
        self.browser.move(*self.place(share, depth))
        return self.tooltip()

    def samples(self, share, depth):
        """The name there, and its total and self."""
        name, rows = self.point(share, depth)
        return (name, number(rows["samples"][0]), number(rows["samples"][2])) if name else None

    def colour(self, share, depth):
        x, y = self.place(share, depth)
        box = self.browser.box("#graph")
        pixel = f"it.getContext('2d').getImageData({x - box['x']}, {y - box['y'] - 7}, 1, 1).data"
        return self.browser.of("#graph", f"[...{pixel}]")[0][:3]

    def table(self, selector):
        """The first text of each cell."""
        first = "document.createTreeWalker(cell, NodeFilter.SHOW_TEXT).nextNode().data"
        return self.browser.of(f"{selector} tbody tr", f"[...it.cells].map((cell) => {first})")

    def saved(self, key, ending):
        """Presses a key that saves a file, and returns its path."""
        folder = tempfile.mkdtemp(dir=self.folder)
        self.browser.send(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=folder, eventsEnabled=True
        )
        seen = len(self.browser.events)
        self.browser.press(key)
        wait_for(
            lambda: (
                self.browser.evaluate("1")
                and any(
                    event.get("params", {}).get("state") == "completed"
                    for event in self.browser.events[seen:]
                )
            )
        )
        return Path(folder, f"out{ending}")

    def exported(self):
        return Stacks.read(self.saved("e", ".collapsed"))
