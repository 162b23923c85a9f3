"""Repeats that `--repeats` asked for and did not get. Only the ledger remembers them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator

from markscheme.engine.subject import input_of
from markscheme.files.text import read_bytes
from markscheme.records.answers import Gap
from markscheme.suite.loaded import LoadedSuite

_LATER_REPEAT = re.compile(rb'"repeat": ?[1-9]')


def owed_repeats(suite: LoadedSuite, arms: Collection[str], ids: Collection[str]) -> Iterator[Gap]:
    """Later repeats of today's requests with a call that failed or never ended. A retry may have answered them."""
    live = {name for name in arms if name in suite.arms and suite.arms[name].provider}
    if not (live and suite.cases and suite.ledger and os.path.isfile(suite.ledger)):
        return
    if not _LATER_REPEAT.search(read_bytes(suite.ledger)):
        return
    from markscheme.records.ledger import read_ledger

    for entry in read_ledger(suite.ledger, [], tolerant=True).values():
        id, arm, repeat = entry.text("id"), entry.text("arm"), entry.fields.get("repeat")
        if not (type(repeat) is int and repeat > 0 and arm in live and id in suite.cases and (not ids or id in ids)):
            continue
        # A loop can be cut short between two calls that both went well.
        if entry.answered and not suite.arms[arm].loops:
            continue
        if entry.text("request") == suite.requests.request(arm, input_of(suite.cases[id])).fingerprint:
            yield Gap(id, arm, repeat, "the call failed" if entry.fields.get("error") else "the run was cut short")
