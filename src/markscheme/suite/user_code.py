"""Import the Python that `grade.toml` names, as `module:function` or `file.py:function`.

A suite's modules live in a package of their own, so two suites can each have a `helpers.py`.
No bytecode is written beside them, and their `print` goes to standard error, away from the report.
"""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from threading import RLock
from types import CodeType, ModuleType
from typing import Any

from markscheme.diagnostics import MarkschemeError, did_you_mean, display_path, fault
from markscheme.files.text import read_bytes
from markscheme.suite.digests import digest

_FORMS = 'write "module:function" or "file.py:function", relative to the suite'
_ENTRY = "__entry__"  # stands for a file whose name is no module's
_LOCK = RLock()


def import_function(reference: str, folder: str, config_path: str = "") -> Callable[..., Any]:
    """The function that `reference` names, looked for in `folder` and then among the installed modules."""
    target, name = _split(reference, config_path)
    root, file = _locate(target, folder, config_path)
    try:
        module = _import_own(root, file, target) if file else import_module(target)
    except MarkschemeError:
        raise
    except (Exception, SystemExit) as error:
        path, line = place_of(error, root)
        hint = "mend it" if path else f"put it beside the suite's files, or install it; {_FORMS}"
        raise fault(f"cannot import {target}: {describe(error)}", hint, path or config_path, line) from None
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = did_you_mean(name, vars(module), f"define `{name}` there")
        raise fault(f"{target} has no `{name}`", hint, config_path) from None
    if not callable(function):
        raise fault(f"`{name}` in {target} is not a function", _FORMS, config_path)
    return function


def source_files(reference: str, folder: str, config_path: str = "") -> list[str]:
    """The file that `reference` names, then the suite's own modules that it imports. Runs none of them."""
    target, _ = _split(reference, config_path)
    root, file = _locate(target, folder, config_path)
    return _with_imports(root, file) if file else _installed_source(target)


def source_digest(file: str) -> str:
    """The same for any line endings."""
    return digest(read_bytes(file).replace(b"\r\n", b"\n").decode(errors="replace"))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def place_of(error: BaseException, folder: str) -> tuple[str, int]:
    """The innermost line below `folder` on the error's way, or no place."""
    from traceback import walk_tb

    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    ours = os.path.dirname(os.path.dirname(__file__))
    own = [place for place in places if place[0].startswith(folder + os.sep) and not place[0].startswith(ours)]
    return own[-1] if own else ("", 0)


def _split(reference: str, config_path: str) -> tuple[str, str]:
    target, _, name = (part.strip() for part in reference.rpartition(":"))
    words = name.split(".") + ([] if target.endswith(".py") else target.split("."))
    if not all(word.replace("-", "_").isidentifier() for word in words):
        raise fault(f"{reference!r} does not name a function", _FORMS, config_path)
    return target, name


def _locate(target: str, folder: str, config_path: str) -> tuple[str, str | None]:
    """Where its imports start, and its file if it is the suite's own."""
    folder = os.path.abspath(folder)
    if not target.endswith(".py"):
        return folder, _file_of(folder, target)
    file = os.path.normpath(os.path.join(folder, target))
    if not os.path.isfile(file):
        raise fault(f"there is no file {display_path(file)}", _FORMS, config_path)
    return os.path.dirname(file), file


def _file_of(root: str, module: str) -> str | None:
    base = os.path.join(root, *module.split("."))
    return next(filter(os.path.isfile, (os.path.join(base, "__init__.py"), base + ".py")), None)


def _installed_source(module: str) -> list[str]:
    top, _, rest = module.partition(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    files = [_file_of(place, rest) for place in spec.submodule_search_locations or ()] if rest else [spec.origin]
    return [file for file in files if file and file.endswith(".py")][:1]


def _with_imports(root: str, first: str) -> list[str]:
    files = [first]
    for file in files:
        inside = os.path.relpath(os.path.dirname(file), root).replace(os.sep, ".").strip(".")
        for start, module in ((root, inside), *_imports_in(file, root)):
            words = module.split(".")
            found = (_file_of(start, ".".join(words[:count])) for count in range(1, len(words) + 1) if module)
            files += [other for other in found if other and other not in files]
    return files


def _imports_in(file: str, root: str) -> Iterator[tuple[str, str]]:
    try:
        tree = ast.parse(read_bytes(file))
    except (SyntaxError, ValueError):
        return  # importing it says what is wrong
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((root, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = os.path.normpath(os.path.join(file, *[os.pardir] * node.level)) if node.level else root
            yield from ((start, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names)


def _import_own(root: str, file: str, target: str) -> ModuleType:
    # Named by its content too, so that a long-lived process sees an edit.
    name = "_markscheme_suite_" + digest([file, *map(source_digest, _with_imports(root, file))])
    if target.endswith(".py"):
        stem = os.path.basename(file).removesuffix(".py")
        target = stem if stem.isidentifier() and _file_of(root, stem) == file else _ENTRY
    with _LOCK:
        if name not in sys.modules:
            sys.meta_path.insert(0, _Package(name, root, file))
        return import_module(f"{name}.{target}")


class _Package:
    """Finds the modules below one folder, and answers their imports of each other."""

    def __init__(self, name: str, root: str, entry: str) -> None:
        self.name, self.root, self.entry = name, root, entry
        self.builtins = {**vars(builtins), "__import__": self._import, "print": _print}

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        top, _, module = name.partition(".")
        if top != self.name:
            return None
        if file := self.entry if module == _ENTRY else module and _file_of(self.root, module):
            return spec_from_file_location(name, file, loader=_Loader(name, file, self.builtins))
        is_folder = os.path.isdir(os.path.join(self.root, *module.split(".")))
        return ModuleSpec(name, None, is_package=True) if is_folder else None

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top = name.partition(".")[0]
        wanted = (top, name, *(f"{name}.{item}" for item in fromlist or ()))
        if level or not any(map(partial(_file_of, self.root), wanted)):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{top}"]


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self.builtins = own_builtins

    def get_code(self, fullname: str) -> CodeType:
        return compile(read_bytes(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self.builtins
        super().exec_module(module)


def _print(*values: object, file: Any = None, **options: Any) -> None:
    print(*values, file=file or sys.stderr, **options)
