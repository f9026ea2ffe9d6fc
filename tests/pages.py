"""Reads the rating page as a script with no browser would."""

import html
import re


class Page:
    def __init__(self, source, status):
        self.source, self.status = source, status
        self.text = html.unescape(" ".join(re.sub("<[^>]+>", " ", source).split()))
        self.fields = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', source))
        self.has_item = "assignment" in self.fields
        self.checked = dict(re.findall(r'name="([\w.]+)" value="([\w-]+)"[^>]* checked', source))
        self.summaries = [html.unescape(text) for text in re.findall(r'dir="auto">([^<]*)</p>', source)]
        self.notes = re.findall(r"(Good|Poor) note (\d+)", source)

    @property
    def number(self):
        return int(self.notes[0][1])

    @property
    def good_side(self):
        return "A" if self.notes[0][0] == "Good" else "B"

    @property
    def poor_side(self):
        return "B" if self.good_side == "A" else "A"

    def link(self, element):
        return re.search(rf'id="{element}"[^>]* href="([^"]+)"', self.source)[1]
