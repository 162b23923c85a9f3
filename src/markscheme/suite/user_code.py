"""Import and hash the code that `grade.toml` names: a `module:function`, a `file.py:function` or a command.

A suite's modules live in a package of their own, so two suites can each have a `helpers.py`.
No bytecode is written beside them, and their `print` goes to standard error, away from the report.
"""

from __future__ import annotations

import ast
import builtins
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from threading import RLock
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from markscheme.diagnostics import MarkschemeError, did_you_mean, display_path, user_error
from markscheme.files.text import read_bytes
from markscheme.suite.configured import ConfiguredSuite
from markscheme.suite.digests import digest

if TYPE_CHECKING:
    from markscheme.suite.config import Arm

_REFERENCE_HINT = 'write "module:function" or "file.py:function", relative to the suite'
_ENTRY = "__entry__"  # stands for a file whose name is no module's
_LOCK = RLock()
# Any other file that a command names may be one that it writes.
_SCRIPT_ENDINGS = (
    ".py",
    ".sh",
    ".bash",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".php",
    ".r",
    ".lua",
    ".go",
    ".ps1",
)


def import_function(reference: str, folder: str, config_path: str = "") -> Callable[..., Any]:
    """Return the function that `reference` names, from `folder` or else from the installed modules."""
    target, name = _split_reference(reference, config_path)
    root, file = _locate_module(target, folder, config_path)
    try:
        module = _import_suite_module(root, file, target) if file else import_module(target)
    except MarkschemeError:
        raise
    except (Exception, SystemExit) as error:
        path, line = locate_exception(error, root)
        hint = f"put it beside the suite's files, or install it; {_REFERENCE_HINT}"
        if path:
            hint = "fix it"
        raise user_error(
            f"cannot import {target}: {describe_exception(error)}", hint, path or config_path, line
        ) from None
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = did_you_mean(name, vars(module), f"define `{name}` there")
        raise user_error(f"{target} has no `{name}`", hint, config_path) from None
    if not callable(function):
        raise user_error(f"`{name}` in {target} is not a function", _REFERENCE_HINT, config_path)
    return function


def source_files(reference: str, folder: str, config_path: str = "") -> list[str]:
    """Return the file that `reference` names, then the suite's own modules that it imports. Runs none of them."""
    target, _ = _split_reference(reference, config_path)
    root, file = _locate_module(target, folder, config_path)
    if file:
        return _with_imports(root, file)
    return _installed_source(target)


def imported_modules(source: bytes, file: str, root: str) -> Iterator[str]:
    """Yield the path, without `.py`, of each module that loading `file` may import from below `root`.

    That includes the packages around each one, and around `file` itself. The paths need not exist.
    """
    own_package = os.path.relpath(os.path.dirname(file) or ".", root).replace(os.sep, ".").strip(".")
    for path, module in ((root, own_package), *_imports_in(source, file, root)):
        for name in filter(None, module.split(".")):
            path = os.path.join(path, name)
            yield path


def source_digest(file: str) -> str:
    """Return the hash of a source file, whatever its line endings."""
    return digest(read_bytes(file).replace(b"\r\n", b"\n").decode(errors="replace"))


def describe_exception(error: BaseException) -> str:
    """Return an exception's type and message."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def locate_exception(error: BaseException, folder: str) -> tuple[str, int]:
    """Return the file and line of the traceback's innermost frame below `folder`, or ("", 0)."""
    from traceback import walk_tb

    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    package_folder = os.path.dirname(os.path.dirname(__file__))
    own = [
        place for place in places if place[0].startswith(folder + os.sep) and not place[0].startswith(package_folder)
    ]
    if not own:
        return "", 0
    return own[-1]


def _split_reference(reference: str, config_path: str) -> tuple[str, str]:
    target, _, name = (part.strip() for part in reference.rpartition(":"))
    words = name.split(".")
    if not target.endswith(".py"):
        words += target.split(".")
    if not all(word.replace("-", "_").isidentifier() for word in words):
        raise user_error(f"{reference!r} does not name a function", _REFERENCE_HINT, config_path)
    return target, name


def _locate_module(target: str, folder: str, config_path: str) -> tuple[str, str | None]:
    """Return the folder from which the module's imports start, and its file if it is the suite's own."""
    folder = os.path.abspath(folder)
    if not target.endswith(".py"):
        return folder, _module_file(folder, target)
    file = os.path.normpath(os.path.join(folder, target))
    if not os.path.isfile(file):
        raise user_error(f"there is no file {display_path(file)}", _REFERENCE_HINT, config_path)
    return os.path.dirname(file), file


def _module_file(root: str, module: str) -> str | None:
    return _file_at(os.path.join(root, *module.split(".")))


def _file_at(stem: str) -> str | None:
    """Return the source of the package or module whose path, without `.py`, is `stem`."""
    return next(filter(os.path.isfile, (os.path.join(stem, "__init__.py"), stem + ".py")), None)


def _installed_source(module: str) -> list[str]:
    top, _, rest = module.partition(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    files = [spec.origin]
    if rest:
        files = [_module_file(place, rest) for place in spec.submodule_search_locations or ()]
    return [file for file in files if file and file.endswith(".py")][:1]


def _with_imports(root: str, first: str) -> list[str]:
    """Return a file, and then the modules below `root` that it imports, at any depth."""
    files = [first]
    for file in files:  # grows as imports are found
        for module in imported_modules(read_bytes(file), file, root):
            found = _file_at(module)
            if found and found not in files:
                files.append(found)
    return files


def _imports_in(source: bytes, file: str, root: str) -> Iterator[tuple[str, str]]:
    """Yield the folder from which each import starts, and its dotted name."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # importing it says what is wrong
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((root, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = root
            if node.level:
                start = os.path.normpath(os.path.join(file, *[os.pardir] * node.level))
            yield from ((start, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names)


def _import_suite_module(root: str, file: str, target: str) -> ModuleType:
    # Named by its content too, so that a long-lived process sees an edit.
    name = "_markscheme_suite_" + digest([file, *map(source_digest, _with_imports(root, file))])
    if target.endswith(".py"):
        stem = os.path.basename(file).removesuffix(".py")
        target = stem if stem.isidentifier() and _module_file(root, stem) == file else _ENTRY
    with _LOCK:
        if name not in sys.modules:
            sys.meta_path.insert(0, _SuitePackage(name, root, file))
        return import_module(f"{name}.{target}")


class _SuitePackage:
    """Finds the modules below one folder, and answers their imports of each other."""

    def __init__(self, name: str, root: str, entry: str) -> None:
        self.name, self.root, self.entry = name, root, entry
        self.builtins = {**vars(builtins), "__import__": self._import, "print": _print}

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        top, _, module = name.partition(".")
        if top != self.name:
            return None
        file = module and _module_file(self.root, module)
        if module == _ENTRY:
            file = self.entry
        if file:
            return spec_from_file_location(name, file, loader=_Loader(name, file, self.builtins))
        if os.path.isdir(os.path.join(self.root, *module.split("."))):
            return ModuleSpec(name, None, is_package=True)
        return None

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top = name.partition(".")[0]
        wanted = (top, name, *(f"{name}.{item}" for item in fromlist or ()))
        if level or not any(map(partial(_module_file, self.root), wanted)):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        if fromlist:
            return module
        return sys.modules[f"{self.name}.{top}"]


class _Loader(SourceFileLoader):
    """Runs a suite's module with its own `import` and `print`, and writes no bytecode."""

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


def code_digests(suite: ConfiguredSuite, arm: Arm) -> dict[str, str]:
    """Return the hash of each of the arm's source files, by its path from the suite's folder.

    These are not part of a request's fingerprint. The result is empty if the files cannot be found.
    """
    folder = suite.resolve(".")
    try:
        files = source_files(arm.function, folder) if arm.function else _find_scripts(suite, arm.command or [])
        own = filter(suite.references.admits, files)
        return {os.path.relpath(file, folder).replace(os.sep, "/"): source_digest(file) for file in own}
    except (MarkschemeError, OSError, ValueError):
        return {}


def command_words(command: list[str] | str) -> list[str]:
    """Return an arm's `command` as a program and its arguments."""
    if not isinstance(command, str):
        return command
    words = shlex.shlex(command, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if sys.platform == "win32":  # there a backslash is part of a path, and only double quotes group words
        words.escape = ""
        words.quotes = '"'
    return list(words)


def _find_scripts(suite: ConfiguredSuite, command: list[str] | str) -> list[str]:
    paths = filter(os.path.isfile, map(suite.resolve, command_words(command)))
    return [path for path in paths if suite.references.admits(path) and _is_script(path)]


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return path.lower().endswith(_SCRIPT_ENDINGS) or file.read(2) == b"#!"
