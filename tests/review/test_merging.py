"""The note about labels that would conflict in a merge."""

from support import run_program

from markscheme.cli.review import _would_conflict


def test_init_run_again_makes_the_labels_merge(grade, write):
    folder = write({"prompt.md": "Say {{ word }}"})
    labels = str(folder / "labels.jsonl")
    assert grade("init", cwd=folder).code == 0
    (folder / ".gitattributes").write_text("*ledger.jsonl merge=union\n")
    assert not _would_conflict(labels)
    run_program("git", "init", cwd=folder)
    assert _would_conflict(labels)
    assert "added to .gitattributes" in grade("init", cwd=folder).out
    assert not _would_conflict(labels)
    assert "*grade.lock merge=union" in (folder / ".gitattributes").read_text()
