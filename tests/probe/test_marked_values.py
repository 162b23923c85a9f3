import pytest

ANSWERS = {
    "tag": ("<why>It is about {0}, not the rest.</why>\n<is>{0}</is>", 'tag(text, "is")', "<is>"),
    "block": ("It is {0}:\n```\n{0}\n```", "code(text)", "a block"),
    "box": ("We get {0}, so \\boxed{{{0}}}.", "boxed(text)", "a box"),
}


@pytest.mark.parametrize("keys", [("billing", "delivery"), ("1250", "378")])
@pytest.mark.parametrize("form", ANSWERS)
def test_a_check_that_finds_the_key_anywhere_is_blind_to_the_marked_value(write, grade, form, keys):
    template, extraction, mark = ANSWERS[form]
    rows = [{"id": key, "input": f"question {'ab'[n]}", "expected": key} for n, key in enumerate(keys)]
    answers = [{"id": key, "output": template.format(key)} for key in keys]
    folder = write({"cases.jsonl": rows, "answers/m.jsonl": answers})
    write({"a.checks": 'check "c" fatal require text contains expected'})
    assert f" in {mark}" in grade("probe", cwd=folder).out
    write({"a.checks": f'check "c" fatal require {extraction} == expected'})
    done = grade("probe", cwd=folder)
    assert done.code == 0 and f" in {mark}" not in done.out
