"""Each way of installing runs the main job outside the checkout, with no network."""

import ast
import os
import re
import site
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from support import ROOT, run_program, write_files

from markscheme.version import __version__

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def succeed(*command, cwd=None):
    result = run_program(*command, cwd=cwd)
    assert result.code == 0, result.out + result.err
    return result.out


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """The working tree, uncommitted changes included, as a repository of its own."""
    folder = tmp_path_factory.mktemp("snapshot")
    with pytest.MonkeyPatch.context() as patch:
        # Inside a git hook, these would point every command below at the real repository.
        for name in [name for name in os.environ if name.startswith("GIT_")] + ["PYTHONPATH"]:
            patch.delenv(name, raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        succeed("git", "init", cwd=folder)
        listing = succeed("git", "--work-tree", ROOT, "ls-files", "-z", "--others", "--exclude-standard", cwd=folder)
        write_files(
            folder, {name: (ROOT / name).read_bytes() for name in listing.split("\0") if (ROOT / name).is_file()}
        )
        succeed("git", "add", ".", cwd=folder)
        succeed("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "all", cwd=folder)
        yield folder


def install_arguments(kind, snapshot, dist):
    if kind == "git":
        return [f"git+{snapshot.as_uri()}"]
    if kind == "editable":
        return ["--editable", snapshot]
    succeed(sys.executable, "-m", "build", "--no-isolation", f"--{kind}", "--outdir", dist, snapshot)
    return list(dist.iterdir())


def new_environment(folder):
    """A virtual environment that borrows this one's libraries; returns its folder of programs."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays out of sight.
    write_files(paths["purelib"], {"zz_borrowed.pth": "\n".join(site.getsitepackages())})
    return Path(paths["scripts"])


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git", "editable"])
def test_an_install_grades_outside_the_checkout(kind, snapshot, tmp_path, example, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    programs = new_environment(tmp_path / "env")
    python, grade = programs / "python", programs / "grade"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    source = install_arguments(kind, snapshot, tmp_path / "dist")
    succeed(python, "-m", "pip", "install", "--ignore-installed", "--no-compile", *offline, *source)

    suite = example("orders")
    where = "import markscheme.bundle as b; print(b.__file__); print(b.bundled('checks'))"
    module, packs = map(Path, succeed(python, "-c", where, cwd=suite).splitlines())
    assert module.is_relative_to(snapshot if kind == "editable" else tmp_path / "env")
    assert module.with_name("py.typed").exists()
    assert pack_names(packs) == pack_names(snapshot / "checks")

    assert __version__ in succeed(grade, "--version", cwd=suite)
    assert succeed(grade, "--rescore", "--arm", "careful", cwd=suite).endswith("→ ship\n")
    blocked = run_program(grade, "--rescore", "--format", "json", cwd=suite)
    assert (blocked.code, blocked.report["counts"]["fatal"]) == (1, 1)


def pack_names(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def distribution_name(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def declared(extras):
    optional = [requirement for extra in extras for requirement in PROJECT["optional-dependencies"][extra]]
    return {distribution_name(requirement) for requirement in PROJECT["dependencies"] + optional}


def imported_modules():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_library_that_the_source_imports_is_declared():
    # The installs above borrow the dev tools too, so they would not notice.
    owners = packages_distributions()
    libraries = set(imported_modules()) - set(sys.stdlib_module_names) - {"markscheme", "_typeshed"}
    libraries.remove("pytest")  # only pytest itself loads the plug-in
    for_users = declared(PROJECT["optional-dependencies"].keys() - {"dev"}) | {"pydantic-core"}  # pydantic pins it
    assert {
        name for name in libraries if for_users.isdisjoint(map(distribution_name, owners.get(name, [name])))
    } == set()


def test_every_dependency_is_pinned_by_name_and_version_alone():
    pins = [line for line in (ROOT / ".ci/constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert [pin for pin in pins if not re.fullmatch(r"[a-z0-9-]+==[\w.!+]+", pin)] == []
    unpinned = declared(PROJECT["optional-dependencies"]) - {PROJECT["name"], *map(distribution_name, pins)}
    assert not unpinned, "run .ci/pin"
