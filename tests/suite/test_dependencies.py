"""The list of the files that a suite depends on."""

import os

import pytest
from support import EXAMPLES

from markscheme.suite.dependencies import find_on_disk, paths_in_check_file
from markscheme.suite.layout import Layout, find_suites
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


def existing_files(folder):
    files = find_on_disk(Layout(str(folder))).files
    return {os.path.relpath(path, folder).replace(os.sep, "/") for path in files if os.path.isfile(path)}


@pytest.mark.parametrize("layout", find_suites([str(EXAMPLES)]), ids=lambda layout: os.path.basename(layout.folder))
def test_every_file_that_loading_opens_is_listed(layout):
    suite = LoadedSuite(SuiteSpec(layout))
    assert {*suite.check_files, *suite.references.named} <= find_on_disk(layout).criteria_files


def test_comments_names_and_reasons_name_no_file():
    text = '# "a.csv"\ncheck "b.csv" fatal because "c.csv" require text in table("d.csv") catches "e.json"'
    assert paths_in_check_file(text) == {"d.csv", "e.json"}


def test_a_statement_that_does_not_parse_still_names_its_files():
    assert "d.csv" in paths_in_check_file('let rows = table("d.csv") )')


def test_references_are_followed_through_every_kind_of_file(write):
    listed = {
        "grade.toml": '[functions]\nok = "helpers:ok"\n[arms.a]\ncommand = "sh answer.sh"',
        "answer.sh": "",
        "helpers.py": '# import unused\ndef ok():\n    from parts import money\n    return "import unused"',
        "parts/money.py": "",
        "a.checks": 'use "lib/b\\u0061se.checks"',
        "lib/base.checks": 'check "s" fatal require output conforms to "order.schema"',
        "lib/order.schema": '{"$ref": "order%20line.json#/$defs/line"}',
        "lib/order line.json": '{"$id": "https://example.com/s/line", "$ref": "https://example.com/s/t/unit.json"}',
        "lib/t/unit.json": "{}",
        "prompt.md": '{# {% include "unused.md" %} #}{% include "parts/tone.md" %}',
        "parts/tone.md": "",
    }
    assert existing_files(write({**listed, "unused.py": "", "unused.md": ""})) == set(listed)


def test_every_file_that_an_arm_names_is_listed_also_if_it_is_missing(write):
    config = '[arms.a]\nsystem_file = "s.md"\ntools = "t.json"\ndepends_on = ["lib", "gone.py"]'
    folder = write({"grade.toml": config, "prompt.md": '{% include "part.md" %}', "lib/x.py": "", "other.py": ""})
    named = {"prompt.md", "part.md", "s.md", "t.json", "lib", "lib/x.py", "gone.py"}
    dependencies = find_on_disk(Layout(str(folder)))
    assert {name for name in {*named, "other.py"} if dependencies.includes((folder / name).as_posix())} == named
