"""`grade fmt` on files, folders and standard input."""

import codecs
import os

import pytest

UNTIDY = '# kept\ncheck   "a" missed require  text is not empty\n'
TIDY = '# kept\ncheck "a" missed\n  require text is not empty\n'


def test_check_lists_the_files_and_changes_none(grade, write):
    folder = write({"a/x.checks": UNTIDY, "b.checks": TIDY, ".hidden/y.checks": UNTIDY})
    result = grade("fmt", "--check", cwd=folder)
    assert result[:2] == (1, "would change a/x.checks\n2 files · 1 would change\n")
    assert (folder / "a/x.checks").read_text() == UNTIDY
    assert grade("fmt", cwd=folder).code == grade("fmt", "--check", cwd=folder).code == 0
    assert (folder / "a/x.checks").read_text() == TIDY


@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_line_ends_and_encoding_are_kept(grade, write, mark, encoding):
    before, after = (mark + text.replace("\n", "\r\n").encode(encoding) for text in (UNTIDY, TIDY))
    folder = write({"x.checks": before})
    assert grade("fmt", cwd=folder).code == 0
    assert (folder / "x.checks").read_bytes() == after


def test_a_broken_file_is_left_alone_and_the_rest_are_done(grade, write):
    folder = write({"a.checks": 'check   "a" missed require', "b.checks": UNTIDY})
    result = grade("fmt", cwd=folder)
    assert (result.code, result.err[:11]) == (2, "a.checks:1:")
    assert [(folder / name).read_text() for name in ("a.checks", "b.checks")] == ['check   "a" missed require', TIDY]


def test_links_and_permissions_stay(grade, write):
    folder = write({"real.checks": UNTIDY})
    (folder / "real.checks").chmod(0o640)
    (folder / "link.checks").symlink_to("real.checks")
    grade("fmt", "link.checks", cwd=folder)
    assert (folder / "link.checks").is_symlink()
    assert ((folder / "real.checks").read_text(), (folder / "real.checks").stat().st_mode & 0o777) == (TIDY, 0o640)


def test_a_full_disk_loses_nothing(grade, write, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    folder = write({"x.checks": UNTIDY})
    monkeypatch.setattr(os, "fsync", full)
    result = grade("fmt", cwd=folder)
    assert (result.code, "No space" in result.err) == (2, True)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"x.checks": UNTIDY}


def test_standard_input(grade):
    assert grade("fmt", "-", stdin=UNTIDY)[:2] == (0, TIDY)
    assert grade("fmt", "--check", "-", stdin=UNTIDY)[:2] == (1, "")


@pytest.mark.parametrize("path", [".", "absent.checks", "notes.md"])
def test_nothing_to_format_is_an_error(grade, write, path):
    assert grade("fmt", "--check", path, cwd=write({"notes.md": "# Notes"})).code == 2
