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


def test_a_number_in_a_query_is_left_alone(write, grade):
    queries = ["select id from t where id < 20", "select count(*) from t"]
    folder = write(
        {
            "d.sql": "create table t(id); insert into t values (0), (0);",
            "a.checks": 'use "std/sql"\nreplace let sql_database = "d.sql"',
            "cases.jsonl": [{"id": query, "input": query[7], "expected": query} for query in queries],
            "answers/m.jsonl": [{"id": query, "output": f"Here:\n```sql\n{query}\n```"} for query in queries],
        }
    )
    assert grade("probe", cwd=folder).code == 0
