"""The assignment problem: pair rows with columns, one to one, for the greatest total score."""

from __future__ import annotations

import math
from collections.abc import Sequence

Scores = Sequence[Sequence[float]]
"""The score of each row with each column. None is below 0."""


def best_pairing(scores: Scores) -> dict[int, int]:
    """The column of each paired row, in a pairing with the greatest total. A score of 0 never pairs."""
    if not scores or not scores[0]:
        return {}
    if len(scores) > len(scores[0]):
        transposed = best_pairing(list(zip(*scores, strict=True)))
        return {row: column for column, row in transposed.items()}
    assignment = _Assignment(scores)
    for row in range(len(scores)):
        assignment.add(row)
    return {row: column for row, column in assignment.column_of.items() if scores[row][column] > 0}


class _Assignment:
    """An optimal assignment, grown a row at a time by shortest augmenting paths (Jonker and Volgenant's method).

    Each row and column has a price. A pair's slack is the two prices less its score, and an assigned pair has none.
    """

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.row_prices: list[float] = [0] * len(scores)
        self.column_prices: list[float] = [0] * len(scores[0])
        self.column_of: dict[int, int] = {}
        self.row_of: dict[int, int] = {}

    def add(self, new_row: int) -> None:
        """Give a row a column, moving other rows along the path that loses the least."""
        distances, reached_from, column = self._find_free_column(new_row)
        length = distances.pop(column)
        self.row_prices[new_row] -= length
        for passed, distance in distances.items():
            self.row_prices[self.row_of[passed]] -= length - distance
            self.column_prices[passed] += length - distance
        while True:
            row = reached_from[column]
            released = self.column_of.get(row)
            self.row_of[column], self.column_of[row] = row, column
            if released is None:
                return
            column = released

    def _find_free_column(self, row: int) -> tuple[dict[int, float], list[int], int]:
        """Dijkstra's search over slacks, from a row to the nearest column that has no row.

        Returns the distance of each column that it visited, the row that leads to each column, and the free column.
        """
        prices = self.column_prices
        # Free columns come first, so that they win ties and end the search early.
        unvisited = sorted(range(len(prices)), key=self.row_of.__contains__)
        distances = [math.inf] * len(prices)
        reached_from = [row] * len(prices)
        visited: dict[int, float] = {}
        length: float = 0
        while True:
            scores, start = self.scores[row], length + self.row_prices[row]
            for column in unvisited:
                distance = start + prices[column] - scores[column]
                if distance < distances[column]:
                    distances[column], reached_from[column] = distance, row
            nearest = min(unvisited, key=distances.__getitem__)
            length = visited[nearest] = distances[nearest]
            if nearest not in self.row_of:
                return visited, reached_from, nearest
            unvisited.remove(nearest)
            row = self.row_of[nearest]
