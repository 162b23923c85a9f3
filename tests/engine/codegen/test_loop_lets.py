import markscheme


def test_a_let_follows_a_loop_over_a_constant_list(write):
    source = 'check "c" fatal for word in ["a", "b"] let banned = word + "!" require text != banned'
    suite = markscheme.load(write({"a.checks": source}) / "a.checks")
    assert [suite.grade(text).worst for text in ("a!", "b!", "c!")] == ["fatal", "fatal", None]
