"""One line of the checklist."""

from typing import Literal, NamedTuple

State = Literal["ok", "FAILED", "to do", "open"]
"""`open` is for what only a person can confirm."""


class Item(NamedTuple):
    state: State
    title: str
    evidence: str


def judged(title: str, holds: object, evidence: str) -> Item:
    return Item("ok" if holds else "FAILED", title, evidence)
