"""The reader's time on hard answers of 1 MB and 10 MB. If it grows in line with size, the ratio is near 10.

python benchmarks/linear.py
"""

from statistics import median
from time import process_time

import markscheme

MEGABYTE = 10**6
ROUNDS = 5
# What each answer starts with, and what then repeats.
ANSWERS = {
    "unclosed brackets, nested": ("", "[{"),
    "unclosed brackets, in prose": ("", "see [note and {this one "),
    "unclosed list of objects": ("[", '{"a": [1, 2]}, '),
    "stray quotes": ('{"note": "', 'he said "no" and '),
    "many fences": ("", "```json\n{oops\n```\nAnd again:\n"),
    "long prose with no JSON": ("", "The order was charged twice, and nobody knows why. "),
}


def seconds(text: str, reads: int) -> float:
    """Return the mean CPU seconds of reading `text`."""
    began = process_time()
    for _ in range(reads):
        markscheme.read(text)
    return (process_time() - began) / reads


def main() -> None:
    print(f"CPU seconds, the median of {ROUNDS}\n\n| answer | 1 MB | 10 MB | ratio |\n|---|---|---|---|")
    for name, (start, piece) in ANSWERS.items():
        short, long = (start + piece * (size * MEGABYTE // len(piece)) for size in (1, 10))
        # The sizes alternate and each timing reads 10 MB in all, so that a busy moment hits both alike.
        rounds = [(seconds(short, 10), seconds(long, 1)) for _ in range(ROUNDS)]
        small, large = map(median, zip(*rounds, strict=True))
        print(f"| {name} | {small:.4f} | {large:.4f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
