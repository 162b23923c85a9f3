"""A suite's files, packed for a machine that does not have them."""

from __future__ import annotations

import os
from typing import NamedTuple

from markscheme.diagnostics import fault
from markscheme.files.text import read_bytes
from markscheme.replay.tally import Tally
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite, Recipe
from markscheme.version import __version__


class Parcel(NamedTuple):
    recipe: Recipe
    files: dict[str, bytes]
    """By absolute path."""
    check_files: list[str]
    cases_file: str | None
    grader: str
    version: str


def pack(suite: LoadedSuite) -> Parcel:
    cases = os.path.abspath(suite.cases_file) if suite.cases_file else None
    if cases and not os.path.isfile(cases):
        raise fault("a cluster needs the cases in a file", "save them, and pass the file's path to --cases")
    own = [file.tree.source.path for file in suite.files if not file.in_pack]
    config = [suite.layout.path(CONFIG)] if suite.layout else []
    prompts = [suite.prompt_file(arm) for arm in (None, *suite.arms)]
    paths = [*own, *suite.references.named, *config, *prompts, cases]
    files = {os.path.abspath(path): read_bytes(path) for path in paths if path and os.path.isfile(path)}
    recipe = suite.recipe._replace(checks=tuple(path for path in suite.check_files if path in files), cases=cases)
    check_files = [file.tree.source.path for file in suite.files]
    return Parcel(recipe, files, check_files, suite.cases_file, suite.grader, __version__)


def unpack(parcel: Parcel, root: str) -> LoadedSuite:
    """Lay the files out below `root`, an empty folder, and load them."""

    def moved(path: str) -> str:
        return os.path.join(root, os.path.splitdrive(path)[1].lstrip("/\\"))

    os.mkdir(os.path.join(root, ".git"))  # the checks may read all that was sent, and nothing else
    for path, content in parcel.files.items():
        os.makedirs(os.path.dirname(moved(path)), exist_ok=True)
        with open(moved(path), "wb") as file:
            file.write(content)
    layout, checks, cases = parcel.recipe.layout, parcel.recipe.checks, parcel.recipe.cases
    if layout:
        layout = layout._replace(folder=moved(layout.folder))
        os.makedirs(layout.folder, exist_ok=True)
    suite = LoadedSuite(
        parcel.recipe._replace(layout=layout, checks=tuple(map(moved, checks)), cases=cases and moved(cases)),
        heed_lock=False,
    )
    if (suite.grader, __version__) != (parcel.grader, parcel.version):
        message = f"a worker has markscheme {__version__}, and its grader is not the one here ({parcel.version})"
        raise fault(message, "install the same version, and the same Python functions, on every worker")
    suite.cases_file = parcel.cases_file  # for messages; the cases are loaded
    return suite


def rename_files(tally: Tally, suite: LoadedSuite, parcel: Parcel) -> None:
    """Make a tally name the sender's check files."""
    senders = dict(zip((file.tree.source.path for file in suite.files), parcel.check_files, strict=True))
    for items in tally.kept.values():
        items[:] = [item._replace(file=senders.get(item.file, item.file)) for item in items]
