"""Cells that list several names, such as "red|old" or "['red', 'old']"."""

import re

import pyarrow as pa

_SAMPLE = 1000


def items_of(cell: str) -> list[str]:
    """The names in a cell, without the brackets and quotes of a printed list."""
    return [item.strip(" '\"") for item in re.split("[,;|]", cell.strip("[]{}"))]


def listing_cell(distinct: pa.Array) -> str | None:
    """A cell that lists others of these cells, if most with a separator do. "Smith, Ann" lists none."""
    if pa.types.is_integer(distinct.type):
        return None
    cells = distinct[:_SAMPLE].to_pylist()
    if not re.search("[,;|]", "".join(cells)):
        return None
    items = dict(zip(cells, map(items_of, cells), strict=True))
    alone = {names[0] for names in items.values() if len(names) == 1} - {""}
    several = [cell for cell, names in items.items() if len(names) > 1]
    lists = [cell for cell in several if alone.intersection(items[cell])]
    return lists[0] if 2 * len(lists) > max(len(several), 2) else None
