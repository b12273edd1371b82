"""A CSV file's numbers, however a spreadsheet has saved them."""

import csv
import re
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .reading import numbers

_DELIMITERS = ",;\t"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|nan", re.IGNORECASE)
_LEAST_COLUMNS = 10

_Row = tuple[str, ...]  # Not a list, which the garbage collector would search again and again.


class Table(NamedTuple):
    """`names` are lower-case letters and digits, or empty. `lines` has each row's line number."""

    names: list[str]
    cells: list[_Row]
    lines: list[int]

    def numbers(self, columns: Iterable[int]) -> Array:
        """An empty cell is NaN. Other columns may hold anything."""
        pick = itemgetter(*columns, 0)
        rows: list[_Row] = [pick(row)[:-1] for row in self.cells]
        if _has_decimal_commas(rows, self.lines):
            rows = [tuple(cell.replace(",", ".") for cell in row) for row in rows]
        full = (row if all(row) else [cell or "nan" for cell in row] for row in rows)
        flat = chain.from_iterable(map(numbers, full, self.lines))
        values = np.fromiter(flat, float).reshape(len(rows), -1)
        if (infinite := np.isinf(values).any(axis=1)).any():
            raise ValueError(f"line {self.lines[infinite.argmax()]} has an infinite number")
        return values


def read_table(text: str) -> Table:
    lines = text.splitlines()
    # Decimal commas can outnumber semicolons, but cannot appear among commas without quotes.
    sample = "".join(lines[len(lines) // 2 :][:20])
    delimiter = max(_DELIMITERS, key=lambda mark: sample.count(mark) * (1 if mark == "," else 3))
    cells = (tuple(map(str.strip, row)) for row in csv.reader(lines, delimiter=delimiter))
    rows = [(line, row) for line, row in enumerate(cells, 1) if any(row)]
    first = next((n for n, (_, row) in enumerate(rows) if _is_data(row)), None)
    if first is None:
        raise ValueError("it has no row of numbers")
    headers = [
        n for n, (_, row) in enumerate(rows[:first]) if sum(map(bool, row)) >= _LEAST_COLUMNS
    ]
    header = rows[headers[0]][1] if headers else ()
    # Rows in which nobody is seen may come before the first full one.
    while (
        first
        and _NUMBER.fullmatch(rows[first - 1][1][0])
        and len(rows[first - 1][1]) >= _LEAST_COLUMNS
    ):
        first -= 1
    rows = [(line, row) for line, row in rows[first:] if row != header]
    used = [n for n, cell in enumerate(header or rows[0][1]) if cell]
    start, stop = used[0], used[-1] + 1
    for line, row in rows:
        if len(row) < stop or any(row[stop:]):
            raise ValueError(f"line {line} has {len(row)} cells, not {stop}; is the file cut off?")
    names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in header[start:stop]]
    return Table(names, [row[start:stop] for _, row in rows], [line for line, _ in rows])


def _is_data(row: _Row) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row) >= _LEAST_COLUMNS


def _has_decimal_commas(rows: list[_Row], lines: list[int]) -> bool:
    """With both marks in a file, 1,234 could be either number."""
    texts = list(zip(lines, map("".join, rows), strict=True))
    comma, point = (next((line for line, text in texts if mark in text), None) for mark in ",.")
    if comma and point:
        raise ValueError(
            f"line {comma} has a comma in a number and line {point} a point; "
            "save it without thousands separators"
        )
    return bool(comma)
