"""Excel and OpenDocument workbooks. A sheet is read as its CSV export would be."""

import csv
import datetime
import io
from dataclasses import replace
from itertools import permutations
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook

from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.errors import Question
from graphzoom.io.columns.headings import are_ends, stem
from graphzoom.io.delimited.reading import Content, parse_delimited
from graphzoom.io.options import Options
from graphzoom.io.source import parsing, read_bytes
from graphzoom.runtime import FilePath

IS_TEXT = True
_USUAL_SHEETS = {"edges": ("edges", "links", "edgelist"), "labels": ("labels", "classes", "nodes")}


def table(path: FilePath, content: Content, options: Options, known: pa.Array | None) -> Table:
    data = read_bytes(path)
    with parsing(path, "a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    filled: dict[str, Any] = {name: sheet for name, sheet in sheets.items() if sheet.height}
    if not filled:
        return Table(str(path), None, [])
    name = _choose_sheet(path, filled, content, options.sheet)
    # Empty rows stay, so that messages give the sheet's own row numbers.
    rows, first, text = filled[name].to_python(skip_empty_area=False), filled[name].start[1], io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_text, row[first:]) for row in rows)
    found = parse_delimited(path, text.getvalue().encode(), content, options._replace(sep=","), known)
    return replace(found, notes=[f"sheet {name!r}", *found.notes[1:]])


def _choose_sheet(path: FilePath, sheets: dict[str, Any], content: Content, given: str | None) -> str:
    """The one option `sheet` reaches all tables of a job, so a sheet of edges is not taken for the nodes."""
    of_edges = [name for name, sheet in sheets.items() if _holds_edges(sheet)]
    named = [name for name in sheets if given and key(name) == key(given)]
    usual = [
        name
        for each in _USUAL_SHEETS.get(content, ("features", "nodes"))
        for name in sheets
        if key(name) == each
    ]
    if content == "edges":
        evidence = [named] if given else [usual[:1], of_edges, list(sheets)]
    else:
        others = [name for name in sheets if name not in of_edges]
        evidence = [[name for name in named if name in others], usual[:1], others, named, list(sheets)]
    if len(supported := next(filter(None, evidence), [])) == 1:
        return supported[0]
    problem = "has several sheets" if supported else f"has no sheet {given!r}"
    raise Question(f"{path} {problem}", {"the sheet": [{"sheet": name} for name in supported or sheets]})


def _holds_edges(sheet: Any) -> bool:
    header = [str(cell) for cell in sheet.to_python(nrows=1)[0][:20]]
    return any(are_ends(*pair) and not stem(pair[0]) for pair in permutations(header, 2) if len(pair[0]) > 2)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        # A workbook holds 15 digits. Longer ids are shown as Excel shows them, and so are refused.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
