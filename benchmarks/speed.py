"""Time markscheme beside a hand-written loop, autoevals, pydantic-evals and json-repair.

Needs the `bench` extra, git and a POSIX system. Exits 1 if a ratio is past its bound.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import json_repair
import orjson
import workload

import markscheme

GRADE = str(Path(sys.executable).with_name("grade"))
PEERS = [sys.executable, str(Path(__file__).resolve().with_name("peers.py"))]
ORDERS_BY_HAND = [sys.executable, str(Path(__file__).resolve().with_name("orders_by_hand.py")), "products.csv"]
IMPORT = [sys.executable, "-c", "import lark, orjson"]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "LOGFIRE_SEND_TO_LOGFIRE": "false", "OTEL_SDK_DISABLED": "true"}


class Measurement(NamedTuple):
    """The wall time and peak memory of one process."""

    seconds: float
    megabytes: float


def measure_process(command):
    """Run a command to its end, and measure it."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"exit {process.returncode}: {' '.join(command)}")
    return Measurement(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def process_ratio(command, baseline, runs=3):
    """Return a command's median time over a baseline's. The two alternate, so that a busy moment hits both."""
    return statistics.median(measure_process(command).seconds / measure_process(baseline).seconds for _ in range(runs))


def call_ratio(ours, baseline, number):
    """Return a function's median time over a baseline function's."""
    return statistics.median(
        timeit.timeit(ours, number=number) / timeit.timeit(baseline, number=number) for _ in range(7)
    )


def rescore_command(answers, *flags, checks="five.checks"):
    """Return the command that grades a file of answers."""
    return [GRADE, "--rescore", "--checks", checks, "--answers", answers, *flags]


def print_peer_table(sizes):
    """Print each tool's time and memory at each size, after checking that all find the same failures."""
    print("whole process" + "".join(f"{size:>20,}" for size in sizes))
    files = {size: workload.write(f"{size}.jsonl", workload.rows(size)) for size in sizes}
    report = subprocess.run(
        rescore_command(files[sizes[1]], "--format", "json"), capture_output=True, check=False
    ).stdout
    for tool in ("markscheme", "by-hand", "autoevals", "pydantic-evals"):
        commands = {
            size: rescore_command(path, "--workers", "1") if tool == "markscheme" else [*PEERS, tool, path]
            for size, path in files.items()
            if size < 100_000 or tool in ("markscheme", "by-hand")
        }
        if tool != "markscheme" and int(subprocess.check_output(commands[sizes[1]])) != len(
            json.loads(report)["findings"]
        ):
            sys.exit(f"{tool} and markscheme do not find the same failures")
        medians = (sorted(measure_process(command) for _ in range(3))[1] for command in commands.values())
        print(f"{tool:<14}" + "".join(f"{seconds:>9.2f} s {megabytes:>4.0f} MB " for seconds, megabytes in medians))


def throughput_ratios(count):
    """Yield the name, value and bound of each figure for start-up and for a large file."""
    many = f"{count}.jsonl"
    one, by_hand = rescore_command(many, "--workers", "1"), [*PEERS, "by-hand", many]
    yield "30 answers / importing lark and orjson", process_ratio(rescore_command("30.jsonl"), IMPORT, 11), 2
    yield "one worker / by hand", process_ratio(one, by_hand, 7), 1.8
    yield "two workers / by hand", process_ratio(rescore_command(many, "--workers", "2"), by_hand, 7), 1.1
    yield "peak MB, text report", measure_process(one).megabytes, 150
    yield (
        "a schema check / the five checks",
        process_ratio(rescore_command(many, "--workers", "1", checks="schema.checks"), one),
        2,
    )


def real_rule_ratios():
    """Yield the name, value and bound of each figure for rules with loops and a table, and for measures."""
    Path("products.csv").write_text("\n".join(["sku", *workload.PRODUCTS, ""]))
    Path("orders.checks").write_text(workload.ORDER_RULES)
    orders = workload.write("orders.jsonl", workload.order_rows(100_000))
    ours, by_hand = rescore_command(orders, "--workers", "1", checks="orders.checks"), [*ORDERS_BY_HAND, orders]
    report = subprocess.run([*ours, "--format", "json"], capture_output=True, check=False).stdout
    if len(json.loads(report)["findings"]) != int(subprocess.check_output(by_hand)):
        sys.exit("the order rules and the hand-written loop do not find the same failures")
    yield "order rules, 100,000 answers / by hand", process_ratio(ours, by_hand, 7), 2.5
    Path("measures.checks").write_text(workload.CHECKS + workload.MEASURES)
    plain, measured = rescore_command("10000.jsonl"), rescore_command("10000.jsonl", checks="measures.checks")
    yield "with three measures, 10,000 answers / without", process_ratio(measured, plain, 7), 1.5


def growth_ratios(count):
    """Yield the name, value and bound of the time for ten times as many answers."""

    def plain(size):
        return rescore_command(workload.write(f"plain-{size}.jsonl", workload.rows(size)))

    def failing(size):
        return rescore_command(workload.write(f"wrong-{size}.jsonl", workload.rows(size, all_wrong=True)))

    def joined(size):
        cases = ({"id": row["id"], "input": row["input"]} for row in workload.rows(size))
        answers = ({"id": row["id"], "output": row["output"]} for row in workload.rows(size))
        return rescore_command(
            workload.write(f"a-{size}.jsonl", answers), "--cases", workload.write(f"c-{size}.jsonl", cases)
        )

    for name, command in (("", plain), (", all failing", failing), (", with a cases file", joined)):
        large, small = ([*command(size), "--workers", "1"] for size in (count, count // 10))
        yield f"ten times the answers{name}", process_ratio(large, small), 11


def hook_ratios():
    """Yield the name, value and bound of the pre-commit hook's time in a repository of 50 suites."""
    os.mkdir("repo")
    os.chdir("repo")
    rows = list(workload.rows(30))
    for number in range(50):
        suite = Path(f"suite-{number}")
        suite.mkdir()
        (suite / "prompt.md").write_text("Triage this ticket.\n\n{{ ticket }}\n")
        (suite / "2026-01-01-five.checks").write_text(workload.CHECKS.replace("fatal", "missed"))
        (suite / "grade.toml").write_text("[budget]\ncap = 1.0\n\n[arms.saved]\n")
        workload.write(suite / "cases.jsonl", ({"id": row["id"], "input": row["input"]} for row in rows))
        subprocess.run([GRADE, "import", "../30.jsonl", suite, "--arm", "saved"], check=True, capture_output=True)
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Suites"]):
        subprocess.run([*git, *step], check=True)
    changed = Path("suite-7/2026-01-01-five.checks")
    changed.write_text(changed.read_text() + 'check "has items" missed require output.items is not empty\n')
    subprocess.run([*git, "add", "."], check=True)
    command = [GRADE, "hook", str(changed)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    yield "the hook, one of 50 suites / importing lark and orjson", process_ratio(command, IMPORT, 11), 4
    os.chdir("..")


def in_process_ratios(messy):
    """Yield the name, value and bound of each figure for the Python API."""
    row = next(workload.rows(1))
    raw, suite = row["output"], markscheme.load("five.checks")
    grading = call_ratio(lambda: suite.grade(raw, input=row["input"]), lambda: orjson.loads(raw), 5000)
    yield "suite.grade / orjson.loads", grading, 50
    cut = json.dumps({"ticket": row["input"]["ticket"], **json.loads(raw)})[:500]
    reading = call_ratio(lambda: markscheme.read(cut), lambda: json_repair.loads(cut), 500)
    yield "reading a cut answer / json-repair", reading, 1 / 3
    if messy:
        with open(messy, "rb") as file:
            texts = [orjson.loads(line)["output"] for line in file]
        reading = call_ratio(lambda: list(map(markscheme.read, texts)), lambda: list(map(json_repair.loads, texts)), 1)
        yield f"reading {len(texts):,} answers / json-repair", reading, 1 / 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=1_000_000, help="the size of the large file")
    parser.add_argument("--messy", type=os.path.abspath, metavar="FILE", help="JSON lines whose `output`s to read")
    arguments = parser.parse_args()
    os.environ.update(NO_TELEMETRY)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("five.checks").write_text(workload.CHECKS)
        Path("schema.checks").write_text(workload.SCHEMA_CHECK)
        print_peer_table([30, 10_000, arguments.answers])
        print()
        for part in (
            throughput_ratios(arguments.answers),
            real_rule_ratios(),
            growth_ratios(arguments.answers),
            hook_ratios(),
            in_process_ratios(arguments.messy),
        ):
            for name, value, bound in part:
                missed += value > bound
                print(f"{name:<56}{value:>7.2f}  {'PAST' if value > bound else 'within'} {bound:.3g}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
