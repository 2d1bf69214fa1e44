"""Excel and OpenDocument workbooks. A sheet is read as its CSV export would be."""

import csv
import datetime
import io
from dataclasses import replace

import pyarrow as pa
from python_calamine import CalamineWorkbook

from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.errors import Question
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
    names = [name for name, sheet in sheets.items() if sheet.height]
    usual = () if options.sheet and content == "edges" else _USUAL_SHEETS.get(content, ("features", "nodes"))
    names = [name for each in (options.sheet or "", *usual) for name in names if key(name) == key(each)][
        :1
    ] or names
    if len(names) > 1:
        raise Question(f"{path} has several sheets", {"the sheet": [{"sheet": name} for name in names]})
    # Empty rows stay, so that messages give the sheet's own row numbers.
    rows = sheets[names[0]].to_python(skip_empty_area=False) if names else []
    first, text = (sheets[names[0]].start or (0, 0))[1] if names else 0, io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_text, row[first:]) for row in rows)
    found = parse_delimited(path, text.getvalue().encode(), content, options._replace(sep=","), known)
    return replace(found, notes=[f"sheet {name!r}" for name in names] + found.notes[1:])


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        # A workbook holds 15 digits. Longer ids are shown as Excel shows them, and so are refused.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
