"""A text table's rows, however a spreadsheet or a program saved them."""

import csv
import re
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from ...common.arrays import Array
from ..reading import numbers

_DELIMITERS = ",;\t"
_NUMBER = re.compile(r"(?<![\w.])[-+]?\.?\d|\bnan\b", re.IGNORECASE)
_MIN_COLUMNS, _OPENING_LINES, _MAX_UNNAMED = 10, 200, 3

_Row = tuple[int, list[str]]  # With its line number.
Converter = Callable[[str], Sequence[float]]


class Table:
    """It can be read once. `header` is empty if there is none, and `sample` is a full row."""

    def __init__(self, lines: Iterator[str]) -> None:
        opening = list(islice(lines, _OPENING_LINES))
        split = csv.reader(chain(opening, lines), delimiter=_delimiter(opening))
        rows = ((n, row) for n, row in enumerate(split, 1) if "".join(row).strip())
        self._header, first = _start_of(rows)
        sample = first[-1][1]
        used = [n for n, cell in enumerate(self._header or sample) if cell.strip()]
        self._rows, self._start, self._stop = chain(first, rows), used[0], used[-1] + 1
        # A few more cells than names are somebody's notes. Many more are numbers split at commas.
        self._longest = min(max(len(sample), self._stop), self._stop + _MAX_UNNAMED)
        self.header, self.sample = (
            self._header[self._start : self._stop],
            sample[self._start : self._stop],
        )
        self.lines = array("l")

    def read(self, plain: Sequence[int], others: Mapping[int, Converter]) -> Array:
        """The `plain` columns' numbers, with NaN for an empty cell, and then what the others give.

        This fills `lines`.
        """
        pick = itemgetter(*(self._start + own for own in plain), 0, 0)
        converters = [(self._start + column, convert) for column, convert in others.items()]
        values, marks, stop = array("d"), dict[str, int](), self._stop
        for line, row in self._rows:
            if row == self._header:
                continue
            if len(row) < stop or "".join(row[self._longest :]).strip():
                raise ValueError(
                    f"line {line} has {len(row)} cells, not {stop}; is the file cut off?"
                )
            values.fromlist(_row_of_numbers(pick(row)[:-2], line, marks))
            try:
                for column, convert in converters:
                    values.extend(convert(row[column]))
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from error
            self.lines.append(line)
        table = np.frombuffer(values).reshape(len(self.lines), -1)
        if (infinite := np.isinf(table).any(axis=1)).any():
            raise ValueError(f"line {self.lines[infinite.argmax()]} has an infinite number")
        return table


def _delimiter(opening: list[str]) -> str:
    """Commas may also be within cells, so the others win wherever they part enough columns."""
    sample = opening[len(opening) // 2 :][:20]
    counts = {
        mark: max(map(len, csv.reader(sample, delimiter=mark)), default=0) for mark in _DELIMITERS
    }
    return next((mark for mark in ";\t" if counts[mark] >= _MIN_COLUMNS), ",")


def _start_of(rows: Iterator[_Row]) -> tuple[list[str], list[_Row]]:
    """The header, and the rows up to the first full one. Nobody may be seen in the earlier ones."""
    header: list[str] = []
    first: list[_Row] = []
    for line, row in rows:
        is_number = [bool(_NUMBER.match(cell.strip(" ([<{"))) for cell in row]
        if sum(is_number) >= _MIN_COLUMNS:
            return header, [*first, (line, row)]
        if is_number[0] and len(row) >= _MIN_COLUMNS:
            first.append((line, row))
        else:
            header, first = (
                header or row * (sum(bool(own.strip()) for own in row) >= _MIN_COLUMNS),
                [],
            )
    raise ValueError("it has no row of numbers for a whole skeleton")


def _row_of_numbers(cells: Sequence[str], line: int, marks: dict[str, int]) -> list[float]:
    """`marks` keeps where each decimal mark first was. With both, 1,234 could be either number."""
    text = "".join(cells)
    marks.update((mark, line) for mark in ",." if mark not in marks and mark in text)
    if len(marks) == 2:
        raise ValueError(
            f"line {marks[',']} has a comma in a number and line {marks['.']} a point; "
            "save it without thousands separators"
        )
    try:
        return list(map(float, cells))
    except ValueError:
        return numbers((cell.strip().replace(",", ".") or "nan" for cell in cells), line)
