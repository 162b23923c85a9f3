"""Match a call's arguments to its function's parameters."""

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural
from markscheme.engine.functions.registry import Builtin
from markscheme.syntax import nodes as n


def match_arguments(call: n.Call, function: n.Let | Builtin) -> list[n.Expr | None]:
    """One argument for each parameter, with None for a default."""
    parameters = function.parameters or ()
    required = len(parameters) - (len(function.defaults) if isinstance(function, Builtin) else 0)
    variadic = isinstance(function, Builtin) and function.variadic
    spelled = ", ".join(name if at < required else f"{name}?" for at, name in enumerate(parameters))
    usage = f"write `{function.name}({spelled}{'…' if variadic else ''})`"

    def refusal(node: n.Node, message: str, hint: str = usage) -> MarkschemeError:
        return MarkschemeError(Diagnostic.at(node.span, message, hint))

    arguments: list[n.Expr | None] = list(call.arguments)
    if len(arguments) > len(parameters) and not variadic:
        most = ("at most " if required < len(parameters) else "") + plural(len(parameters), "argument")
        raise refusal(call, f"`{function.name}` takes {most}, not {len(arguments)}")
    arguments += [None] * (len(parameters) - len(arguments))
    for keyword in call.keywords:
        if keyword.name not in parameters:
            hint = did_you_mean(keyword.name, parameters, usage)
            raise refusal(keyword, f"`{function.name}` has no parameter `{keyword.name}`", hint)
        at = parameters.index(keyword.name)
        if arguments[at] is not None:
            raise refusal(keyword, f"`{keyword.name}` is given twice")
        arguments[at] = keyword.value
    if absent := [name for name, argument in zip(parameters[:required], arguments, strict=False) if argument is None]:
        raise refusal(call, f"`{function.name}` needs {plural(required, 'argument')}, and `{absent[0]}` is not given")
    return arguments
