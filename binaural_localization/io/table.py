"""CSV tables, read as spreadsheets save them and written so that spreadsheets run nothing."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from binaural_localization.errors import BinauralError
from binaural_localization.text_file import read_text

MAX_TABLE_BYTES = 32 * 2**20
_TITLE_ROWS = 50
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_UNIT = re.compile(r"\s*(°|º|deg|degrees|s)$")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    """One row's cells, by the column names that were asked for."""

    path: Path
    line: int
    cells: Mapping[str, str]
    decimal_comma: bool = False

    def text(self, column: str) -> str:
        """The cell, stripped; empty where the row ends before it."""
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """The cell as a finite number, with a decimal point or a decimal comma."""
        cell = self.text(column)
        plain = _UNIT.sub("", re.sub("[−–]", "-", cell.lower().lstrip("'")))
        if _GROUPED.fullmatch(plain) and not self.decimal_comma:
            raise self.error(
                f"{column} is {cell!r}, which can be read in two ways. "
                f"Write {plain.replace(',', '')} or {plain.replace(',', '.')}."
            )
        if not _NUMBER.fullmatch(plain) or not math.isfinite(
            value := float(plain.replace(",", "."))
        ):
            found = repr(cell) if cell else "empty"
            raise self.error(f"{column} is {found}. Write a plain number, such as 12.5.")
        return value

    def error(self, problem: str) -> BinauralError:
        """An error that names this row."""
        return BinauralError(f"{self.path}, line {self.line}: {problem}")


def read_table(path: str | Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows below the header that names `columns`, in any order, case or punctuation.

    Commas, semicolons or tabs separate cells. Titles above the header, empty rows, comments and
    further columns are passed over. An `optional` column that is missing has empty cells.
    """
    path = Path(path)
    text = read_text(path, MAX_TABLE_BYTES)
    for delimiter in ",;\t":
        try:
            rows = _rows(path, text, delimiter, columns, optional)
        except csv.Error as error:
            raise BinauralError(f"{path} is not a table ({error}). Save it as CSV UTF-8.") from None
        if rows is not None:
            return rows
    raise BinauralError(
        f"{path} has no header row with the columns {', '.join(columns)}. "
        "Add one, and save the file as CSV UTF-8."
    )


def _rows(
    path: Path, text: str, delimiter: str, columns: Sequence[str], optional: Sequence[str]
) -> list[Row] | None:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for header in reader:
        names = [_column_key(cell) for cell in header]
        if all(_column_key(column) in names for column in columns):
            break
        if reader.line_num > _TITLE_ROWS:
            return None
    else:
        return None
    keys = {column: _column_key(column) for column in (*columns, *optional)}
    for column, key in keys.items():
        if names.count(key) > 1:
            raise BinauralError(f"{path} has two columns named {column}. Remove or rename one.")
    places = {column: names.index(key) for column, key in keys.items() if key in names}
    rows = []
    for record in reader:
        cells = [unicodedata.normalize("NFC", cell).strip() for cell in record]
        is_comment = bool(cells) and cells[0].startswith("# ")
        if not any(cells) or is_comment or record == header:
            continue
        found = {column: cells[place] for column, place in places.items() if place < len(cells)}
        row = Row(path, reader.line_num, found, decimal_comma=delimiter == ";")
        if any(cells[len(header) :]):
            raise row.error(
                "there are more cells than the header has columns. "
                f"Write decimals with a point, and put text that holds {delimiter!r} in quotes."
            )
        rows.append(row)
    return rows


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().replace("°", "deg").replace("degrees", "deg"))


def csv_cell(text: str) -> str:
    """`text` such that a spreadsheet shows it, and does not take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def plain_degrees(radians: float | None, digits: int = 2) -> float | None:
    """An angle as it is written for people and their programs. None stays None: an empty cell."""
    # The sum turns -0.0 into 0.0.
    return None if radians is None else round(math.degrees(radians), digits) + 0.0
