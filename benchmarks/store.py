"""Time the everyday commands on a suite with a config, a store and a ledger, each beside `grade --rescore`.

Needs git and a POSIX system. No model is called. Exits 1 if a ratio is past its bound.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import workload

GRADE = str(Path(sys.executable).with_name("grade"))
IMPORT = [sys.executable, "-c", "import lark, orjson"]
ARMS = ("small", "large")
PAID = {"usage": {"input_tokens": 100, "output_tokens": 75}, "cost": 0.0004, "seconds": 1.5}
ARM_CONFIG = """
[arms.{name}]
provider = "mock"
model = "{name}"
max_tokens = 300
price = {{ input = 1.0, output = 4.0 }}
"""


class Usage(NamedTuple):
    """The processor time and peak memory of one process."""

    seconds: float
    megabytes: float


def measure(command, forget_store=False):
    """Run a command to its end. With `forget_store`, it first loses what the cache knows of any store."""
    if forget_store:
        for path in Path("cache/markscheme").glob("store-*"):
            path.unlink()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"exit {process.returncode}: {' '.join(command)}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def time_ratio(command, baseline, runs, forget_store=False):
    """Return a command's median time over a baseline's. The two alternate, so that a busy moment hits both."""
    measure(command)  # fills the caches
    return statistics.median(measure(command, forget_store).seconds / measure(baseline).seconds for _ in range(runs))


def write_suite(name, cases, prompts):
    """Write a suite as `grade run` leaves it after each of several prompts, and its newest answers as plain files."""
    from markscheme.model.json_text import dumps
    from markscheme.suite.loaded import LoadedSuite, specs_for

    folder, rows = Path(name), list(workload.rows(cases))
    (folder / "answers").mkdir(parents=True)
    (folder / "2026-01-01-five.checks").write_text(workload.CHECKS)
    (folder / "grade.toml").write_text("[budget]\ncap = 500.0\n" + "".join(ARM_CONFIG.format(name=arm) for arm in ARMS))
    workload.write(folder / "cases.jsonl", ({"id": row["id"], "input": row["input"]} for row in rows))
    for version in range(prompts):
        (folder / "prompt.md").write_text(f"Triage this ticket, version {version}.\n\n{{{{ ticket }}}}\n")
        requests = LoadedSuite(specs_for([name])[0]).requests
        for arm in ARMS:
            with open(folder / f"answers/{arm}.jsonl", "a") as store, open(folder / "ledger.jsonl", "a") as ledger:
                for row in rows:
                    stamp = requests.request(arm, row["input"]).stamp()
                    call = {"format": 1, "call": os.urandom(8).hex(), "id": row["id"], "arm": arm, "repeat": 0}
                    call |= {"request": stamp["request"], "time": f"2026-02-{version + 1:02}T09:00:00Z"}
                    print(dumps({**call, "output": row["output"], "finish": "stop", **PAID, **stamp}), file=store)
                    print(dumps({**call, "kind": "reserve", "reserved": 0.0013}), file=ledger)
                    print(dumps({**call, "kind": "settle", **PAID}), file=ledger)
    for arm in ARMS:
        workload.write(f"{name}-{arm}.jsonl", ({**row, "arm": arm, "finish": "stop", **PAID} for row in rows))


def ratios(runs):
    """Yield the name, value and bound of each figure. A bound of None means that the figure is only shown."""
    rescore, old = [GRADE, "--rescore", "young"], [GRADE, "--rescore", "old"]
    plain = [GRADE, "--rescore", "--checks", "young", *(f"--answers=young-{arm}.jsonl" for arm in ARMS)]
    tiny = [GRADE, "--rescore", "tiny"]
    yield "30 answers with a config / importing lark and orjson", time_ratio(tiny, IMPORT, 2 * runs), 2
    yield "a store / the same answers in plain files", time_ratio(rescore, plain, runs), 2.5
    yield "ten prompts' answers / one's, time", time_ratio(old, rescore, runs), 2
    yield "the same, just after the store or the prompt changed", time_ratio(old, rescore, runs, True), None
    yield "ten prompts' answers / one's, memory", measure(old, True).megabytes / measure(rescore).megabytes, 1.2
    yield "compare / rescore", time_ratio([GRADE, "compare", "young"], rescore, runs), 1.5
    yield "lint / rescore", time_ratio([GRADE, "lint", "young"], rescore, runs), 1.5
    yield "--since / rescore", time_ratio([*rescore, "--since", "HEAD"], rescore, runs), 2.5
    yield "a run with nothing to ask / rescore", time_ratio([GRADE, "run", "young"], rescore, runs), 1.5


def write_suites(cases):
    """Write the three suites, and commit the young one."""
    write_suite("tiny", 15, 1)
    write_suite("young", cases, 1)
    write_suite("old", cases, 10)
    git = ["git", "-C", "young", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "A suite"]):
        subprocess.run([*git, *step], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000, help="each has an answer from two arms")
    parser.add_argument("--runs", type=int, default=5, help="of each command")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")
        # A child starts with its parent's peak memory, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_suites, arguments.cases).result()
        for name, value, bound in ratios(arguments.runs):
            verdict = ""
            if bound:
                missed += value > bound
                verdict = f"{'PAST' if value > bound else 'within'} {bound}"
            print(f"{name:<56}{value:>7.2f}  {verdict}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
