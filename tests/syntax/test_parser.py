import ast

import pytest

from markscheme.diagnostics import MarkschemeError, Source
from markscheme.limits import MAX_CHECK_FILE_BYTES, MAX_EXPRESSION_DEPTH, MAX_INTEGER_DIGITS
from markscheme.syntax import nodes
from markscheme.syntax.canonical import canonical
from markscheme.syntax.lexer import END, UNCLOSED, tokenize
from markscheme.syntax.parser import MAX_ERRORS, parse, parse_expression, parse_leniently
from markscheme.syntax.tables import load_tables

KEYWORDS = [literal for literal in load_tables().literals if literal.isalpha()]
RESERVED = ["and", "or", "not", "in", "is", "if", "else", "for", "true", "false", "null"]


def expression(text):
    return parse_expression(Source("a.checks", text))


def statements(text):
    return parse(Source("a.checks", text)).statements


def message(spelling):
    return statements(f'check "a" fatal require true say {spelling}')[0].requires[0].message


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("a if b else c if d else e", "a if b else (c if d else e)"),
        ("a or b and not c == d", "a or (b and (not (c == d)))"),
        ("a ?? b > c ?? -1", "(a ?? b) > (c ?? (-1))"),
        ("a - b - c * -d.e[0] % f", "(a - b) - ((c * (-((d.e)[0]))) % f)"),
        ("not a ?? b is not empty", "not ((a ?? b) is not empty)"),
        ("[x for x in a ?? b if c or d]", "[x for x in (a ?? b) if (c or d)]"),
        ("f(x for x in y)", "f((x for x in y),)"),
        ("[a, {b: 1}, f(c, d=1)]", '[a, {"b": 1,}, f(c, d=1,),]'),
        ("a\n-\nb", "a - b"),
    ],
)
def test_grouping(text, grouped):
    assert canonical(expression(text)) == canonical(expression(grouped))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("1 <= n < 5", "Compare(('<=', '<'), (Literal(1), Name('n'), Literal(5)))"),
        ("a not in b", "Compare(('not in',), (Name('a'), Name('b')))"),
        ("a conforms\n strictly to b", "Compare(('conforms strictly to',), (Name('a'), Name('b')))"),
        ("a and b and c", "Logic('and', (Name('a'), Name('b'), Name('c')))"),
        ("a is not null", "Is(Name('a'), 'null', True)"),
        ("a[:]", "Slice(Name('a'), None, None, None)"),
        ("a[:2]", "Slice(Name('a'), None, Literal(2), None)"),
        ("a[1::3]", "Slice(Name('a'), Literal(1), None, Literal(3))"),
        ("(a + b) ?? (c * d)", "Default(Arithmetic('+', Name('a'), Name('b')), Arithmetic('*', Name('c'), Name('d')))"),
        ("[True, None, true, null]", "ListOf((Name('True'), Name('None'), Literal(True), Literal(None)))"),
        ("notes.inner or order", "Logic('or', (Field(Name('notes'), 'inner'), Name('order')))"),
    ],
)
def test_trees(text, tree):
    assert repr(expression(text)) == tree


@pytest.mark.filterwarnings("ignore:invalid escape")
@pytest.mark.parametrize(
    "text",
    [
        *["0", "00", "1_000", "1e3", "1E-3", ".5", "5.", "1.e2", "0.0", "0xFF", "0b11", "12345678901234567890123"],
        *['""', "''", '""""""', r'"\d\.\n\t\\\"\'"', r'r"\d\""', r"R'\n'", r'"\x41\101\0\u00e9\U0001F600\N{EM DASH}"'],
        *['"""a "b" ""c\n#d"""', "'''a\r\nb'''", '"a\\\nb"', '"a\\\r\nb"', '"a\u2028b\x0cc"'],
    ],
)
def test_literals_are_pythons(text):
    assert repr(expression(text).value) == repr(ast.literal_eval(text))


def test_a_surrogate_pair_is_one_character():
    assert expression(r'"\ud83d\ude00"').value == "😀"


def test_long_integers_are_exact():
    assert expression("9" * MAX_INTEGER_DIGITS).value == 10**MAX_INTEGER_DIGITS - 1


@pytest.mark.parametrize(
    "name", [*sorted(set(KEYWORDS) - set(RESERVED)), "수량", "हिन्दी", "cafe\u0301", "می\u200cرود", "r"]
)
def test_few_words_are_reserved(name):
    text = f'let {name}({name}) = {name}({name})\ncheck "a" fatal for {name} in {name} require {name}\nship when {name}'
    let, check, ship = statements(text)
    assert (let.name, let.parameters, let.value.function.name) == (name, (name,), name)
    assert [check.heads[0].name, check.requires[0].condition.name, ship.condition.name] == [name] * 3


@pytest.mark.parametrize("word", KEYWORDS)
def test_any_word_is_a_field_key_or_argument(word):
    [keyword] = expression(f"f({word}={{{word}: a.{word}}})").keywords
    [member] = keyword.value.entries
    assert [keyword.name, member.name, member.value.name] == [word] * 3


def test_spans_leave_out_their_own_parentheses():
    spans = [node.span.text for node in expression("( (a + b) * f(c) )").walk()]
    assert spans == ["(a + b) * f(c)", "a + b", "a", "b", "f(c)", "f", "c"]


@pytest.mark.parametrize(
    ("spelling", "parts"),
    [
        ('""', []),
        (r'"a\t{b.c} d"', ["a\t", ["b.c"], " d"]),
        ('"{{a}} {{{b}}} }"', ["{a} {", ["b"], "} }"]),
        ("\"{join(a, '}')}{ {b: 1}.b }\"", [["join(a, '}')"], ["{b: 1}.b"]]),
        (r'"\"x\" {a[\"b c\"]} {d}"', ['"x" ', [r"a[\"b c\"]"], " ", ["d"]]),
        (r'"\N{EM DASH}\\N{a}"', ["—\\N", ["a"]]),
        (r'r"\n{a}"', ["\\n", ["a"]]),
        ('"""a\r\n{b["c"]\r\n}"""', ["a\n", ['b["c"]']]),
    ],
)
def test_message_parts_have_true_spans(spelling, parts):
    assert [part if isinstance(part, str) else [part.span.text] for part in message(spelling).parts] == parts


def test_escapes_in_a_messages_inner_strings_are_read_once():
    for spelling in (r'''"{'\n'}"''', r'"{\"\n\"}"'):
        assert message(spelling).parts[0].value == "\n"


@pytest.mark.parametrize(
    ("path", "spelled"),
    [("text", "text"), ('output["a"] . in [ * ]', "output.a.in[*]"), ("output['b c'][2]", 'output["b c"][2]')],
)
def test_exempt_paths_are_normalised(path, spelled):
    [exempt] = statements(f'exempt {path} because "prose"')
    assert (exempt.path, exempt.reason) == (spelled, "prose")


def test_a_let_belongs_to_a_check_only_before_its_requires():
    check, let = statements('check "a" fatal let x = 1 require x replace let y = 2')
    assert [head.name for head in check.heads] == ["x"]
    assert (let.replaces, let.span.text) == (True, "replace let y = 2")


def test_a_branch_after_otherwise_is_left_to_the_checker():
    [rule] = statements('rule "r" pass otherwise fatal "m" when a')
    assert [(branch.grade, branch.condition is None) for branch in rule.branches] == [(None, True), ("fatal", False)]


def test_valid_statements_survive_their_neighbours_errors():
    text = (
        'let a = 1\nchek "b" fatal\n  let c = 2\n  require c\nlet d = 1 +\nrule "e" pass otherwise\nlet f = 007 use "g"'
    )
    file, errors = parse_leniently(Source("a.checks", text))
    assert [statement.span.text for statement in file.statements] == ["let a = 1", 'rule "e" pass otherwise', 'use "g"']
    assert [error.line for error in errors] == [2, 5, 7]


def test_a_long_list_of_errors_is_cut_short():
    _, errors = parse_leniently(Source("a.checks", "let a = &\n" * 1000))
    assert len(errors) == MAX_ERRORS + 1
    assert "stopped reading" in errors[-1].message


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "+1"), ("", ".a"), ("", "[0]"), ("", "??1"), ("-", ""), ("not ", ""), ("[", "]"), ("f(", ")"), ("{a:", "}"),
     ("1 if 1 else ", ""), ("[1 for a in ", "]"), ("f(a, b=(", "))")],
)  # fmt: skip
def test_depth_limit(before, after):
    def nested(levels):
        return before * (levels - 1) + "a" + after * (levels - 1)

    assert '(name "a")' in canonical(expression(nested(MAX_EXPRESSION_DEPTH)))
    for levels in (MAX_EXPRESSION_DEPTH + 1, 3000):
        with pytest.raises(MarkschemeError, match="levels deep"):
            expression(nested(levels))


def test_long_flat_expressions_are_not_deep():
    assert len(expression(" or ".join(["a"] * 3000)).operands) == 3000
    assert len(expression(f"[{'1,' * 3000}]").items) == 3000


def test_size_limit_counts_bytes():
    assert statements("#" * MAX_CHECK_FILE_BYTES) == ()
    with pytest.raises(MarkschemeError, match="larger than"):
        statements("#" + "é" * (MAX_CHECK_FILE_BYTES // 2))


def test_an_unclosed_string_is_scanned_once():
    # As many tokens as lines would mean as many scans to the end of the file.
    assert [token.kind for token in tokenize('"' + '\\"\\\n' * 100)] == [UNCLOSED, END]


def test_a_lone_surrogate_is_refused():
    with pytest.raises(MarkschemeError, match="not valid Unicode"):
        statements('use "\ud800"')


def test_nodes_take_their_fields_by_position_or_name():
    assert vars(nodes.Field("span", name="b", base="a")) == {"span": "span", "base": "a", "name": "b"}
    with pytest.raises(TypeError, match="span, base, name"):
        nodes.Field("span", name="b")
