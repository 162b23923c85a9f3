"""What a released pack promises: its locks hold, it gains no check, and it keeps its names."""

import json
import re
from pathlib import Path

import pytest
from support import ROOT

import markscheme
from markscheme.suite.pack_versions import PACK_VERSIONS

PACKS = sorted(path.stem for path in (ROOT / "checks").glob("*.checks"))
RELEASED = json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))
RELEASED_LOCK = Path(__file__).with_name("released.lock").read_text(encoding="utf-8")
JSON_PACK = "std/json.checks"


@pytest.fixture
def load(write):
    return lambda pack: markscheme.load(write({"suite.checks": f'use "std/{pack}"'}) / "suite.checks")._loaded


@pytest.mark.parametrize("pack", PACKS)
def test_todays_version_is_listed(pack, load):
    name = f"std/{pack}.checks"
    now = load(pack).data_hashes(".")[name]
    assert PACK_VERSIONS.get(name, [])[-1:] == [now], f"add {now!r} to the end of {name} in suite/pack_versions.py"


@pytest.mark.parametrize("pack", PACKS)
def test_a_pack_gains_no_check_and_loses_no_name(pack, load):
    checks = [check.name for check in load(pack).program.checks]
    names = re.findall(r"(?m)^let (\w+)", (ROOT / f"checks/{pack}.checks").read_text(encoding="utf-8"))
    assert pack in RELEASED, f"add the new pack to released.json: {json.dumps({'checks': checks, 'names': names})}"
    assert sorted(checks) == sorted(RELEASED[pack]["checks"]), "a new check belongs in a new pack"
    assert set(RELEASED[pack]["names"]) <= set(names), "users' checks may use or replace any of a pack's names"


def test_a_lock_of_the_first_release_holds(write):
    uses = "".join(f'use "{name.removesuffix(".checks")}"\n' for name in json.loads(RELEASED_LOCK)["data"])
    assert markscheme.load(write({"2026-01-05-packs.checks": uses, "grade.lock": RELEASED_LOCK}))._loaded.lock


@pytest.fixture
def locked_earlier(write, grade, monkeypatch):
    """A suite whose lock has the hash `earlier` for std/json."""
    folder = write({"2026-01-05-a.checks": 'use "std/json"', "answers/m.jsonl": [{"output": '{"a": 1}'}]})
    assert grade("lock", cwd=folder).code == 0
    lock = folder / "grade.lock"
    lock.write_text(lock.read_text().replace(PACK_VERSIONS[JSON_PACK][-1], "earlier"))
    monkeypatch.chdir(folder)


def test_a_corrected_pack_is_noted_until_it_is_locked(locked_earlier, grade, monkeypatch):
    monkeypatch.setitem(PACK_VERSIONS, JSON_PACK, ["earlier", *PACK_VERSIONS[JSON_PACK]])
    done = grade("--rescore")
    assert done.code == 0 and "the pack std/json was corrected after it was locked" in done.out
    assert grade("lock").out == "grade.lock: locked the corrected std/json.checks\n"
    assert "corrected" not in grade("--rescore").out


@pytest.mark.parametrize("versions", [PACK_VERSIONS[JSON_PACK], ["earlier", "not the installed one"]])
def test_an_unknown_version_is_an_error(locked_earlier, grade, monkeypatch, versions):
    monkeypatch.setitem(PACK_VERSIONS, JSON_PACK, versions)
    for command in ("--rescore", "lock"):
        done = grade(command)
        assert done.code == 2 and "std/json.checks, which has changed" in done.err
