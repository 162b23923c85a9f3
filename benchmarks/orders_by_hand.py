"""The order rules of workload.py as a hand-written loop. Give it the table and the answers; it counts the failures."""

import sys

from orjson import loads


def main(table, answers):
    with open(table, encoding="utf-8") as file:
        products = set(file.read().split())
    failures = []
    with open(answers, "rb") as file:
        for row in map(loads, file):
            items = row["expected"]["items"]
            firm = [line for line in loads(row["output"])["lines"] if line["status"] == "confirmed"]
            ordered = [item["sku"] for item in items]
            for line in firm:
                if line["sku"] not in products:
                    failures.append((row["id"], "every product exists"))
                if line["sku"] not in ordered:
                    failures.append((row["id"], "nothing is added"))
            for item in items:
                if sum([line["qty"] for line in firm if line["sku"] == item["sku"]]) != item["qty"]:
                    failures.append((row["id"], "each item is confirmed"))
    print(len(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
