"""Matches a call's arguments to the parameters of its function."""

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural
from markscheme.engine.functions.registry import Builtin
from markscheme.syntax import nodes as n


def match_arguments(call: n.Call, function: n.Let | Builtin) -> list[n.Expr | None]:
    """Return a call's arguments in the order of the parameters, with None for a default."""
    parameters = function.parameters or ()
    required, variadic = len(parameters), False
    if isinstance(function, Builtin):
        required -= len(function.defaults)
        variadic = function.variadic
    signature = ", ".join([*parameters[:required], *(f"{name}?" for name in parameters[required:])])
    if variadic:
        signature += "…"
    usage = f"write `{function.name}({signature})`"

    def error(node: n.Node, message: str, hint: str = usage) -> MarkschemeError:
        return MarkschemeError(Diagnostic.at(node.span, message, hint))

    arguments: list[n.Expr | None] = list(call.arguments)
    if len(arguments) > len(parameters) and not variadic:
        allowed = plural(len(parameters), "argument")
        if required < len(parameters):
            allowed = f"at most {allowed}"
        raise error(call, f"`{function.name}` takes {allowed}, not {len(arguments)}")
    arguments += [None] * (len(parameters) - len(arguments))
    for keyword in call.keywords:
        if keyword.name not in parameters:
            hint = did_you_mean(keyword.name, parameters, usage)
            raise error(keyword, f"`{function.name}` has no parameter `{keyword.name}`", hint)
        index = parameters.index(keyword.name)
        if arguments[index] is not None:
            raise error(keyword, f"`{keyword.name}` is given twice")
        arguments[index] = keyword.value
    for name, argument in zip(parameters[:required], arguments, strict=False):
        if argument is None:
            raise error(call, f"`{function.name}` needs {plural(required, 'argument')}, and `{name}` is not given")
    return arguments
