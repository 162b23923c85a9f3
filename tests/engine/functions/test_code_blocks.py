import pytest

from markscheme.engine.functions.code_blocks import code, last_code_block
from markscheme.engine.values import MISSING


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("```\na\n```\n~~~ py x=1\nb\n\n~~~~\n", "b\n"),
        ("````md\n```\na\n```\n````", "```\na\n```"),
        ("```\r\na\r\nb\r\n```\r\n", "a\nb"),
        ("1. Run:\n\n    ```\n    a\n      b\n    ```\n2. Done", "a\n  b"),
        ("> - ```\n>   a\n>   ```", "a"),
        ("> ```\n> a\n\nThe quote's end closes it.", "a"),
        ("<answer>\n```\na\n```\n</answer>", "a"),
        ("```\n```", ""),
        ("    ```\n    a\n    ```", MISSING),
        ("```a``` is a span", MISSING),
        *((f"```\na\n```\n{cut}", MISSING) for cut in ("```", "```\nb", "```\nb\n\n", "```\nb\n``", "```\nb\n~~~")),
        ("> ```\n> a\n>", MISSING),
        ("- ```\n  a\n ", MISSING),
    ],
)
def test_code(text, wanted):
    assert code(text) == wanted


def test_a_language_is_the_whole_first_word_in_any_case():
    text = "```SQL title\na\n```\n```sqlite\nb\n```\n```\nc"
    assert [code(text, language) for language in ("Sql", "sqlite", "sh")] == ["a", "b", MISSING]


@pytest.mark.parametrize("text", ["```\na", "```\na\n"])
def test_the_end_of_a_whole_text_closes_a_block(text):
    assert last_code_block(text, None, is_whole=True) == "a"


@pytest.mark.parametrize("cut", ["`", "``", "```", "```s", "```SQL", "~~", "1. ``", "> ~~~ sq"])
def test_a_cut_inside_an_opening_fence_does_not_give_the_earlier_block(cut):
    text = f"```sql\na\n```\nNo:\n{cut}"
    assert code(text, "sql") is MISSING and code(text) is MISSING


def test_a_cut_inside_the_fence_of_another_language_does_no_harm():
    assert code("```sql\na\n```\n```sh", "sql") == "a"
