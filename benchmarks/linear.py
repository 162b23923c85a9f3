"""The reader's time on hard answers of 1 MB and 10 MB. If it grows in line with size, the ratio is near 10.

python benchmarks/linear.py
"""

from time import process_time

import markscheme

MEGABYTE = 10**6
ROUNDS = 3
# What each answer starts with, and what then repeats.
ANSWERS = {
    "unclosed brackets, nested": ("", "[{"),
    "unclosed brackets, in prose": ("", "see [note and {this one "),
    "unclosed list of objects": ("[", '{"a": [1, 2]}, '),
    "stray quotes": ('{"note": "', 'he said "no" and '),
    "many fences": ("", "```json\n{oops\n```\nAnd again:\n"),
    "long prose with no JSON": ("", "The order was charged twice, and nobody knows why. "),
}


def seconds(start: str, piece: str, size: int) -> float:
    text = start + piece * (size // len(piece))
    times = []
    for _ in range(ROUNDS):
        began = process_time()
        markscheme.read(text)
        times.append(process_time() - began)
    return min(times)


def main() -> None:
    print(f"CPU seconds, the best of {ROUNDS}\n\n| answer | 1 MB | 10 MB | ratio |\n|---|---|---|---|")
    for name, (start, piece) in ANSWERS.items():
        small, large = (seconds(start, piece, size * MEGABYTE) for size in (1, 10))
        print(f"| {name} | {small:.4f} | {large:.4f} | {large / max(small, 1e-6):.1f} |", flush=True)


if __name__ == "__main__":
    main()
