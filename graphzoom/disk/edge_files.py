"""Stores an edge table that is read in pieces. What depends on all rows is settled as for a whole one."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from graphzoom import progress
from graphzoom.convert.edges import (
    Columns,
    choose_columns,
    interpret,
    read_weights,
    relation_rows,
    without_index,
)
from graphzoom.convert.numbering import Numberer, Numbering
from graphzoom.convert.relations import are_relations, part_edges
from graphzoom.disk.sorting import Edges, EdgeSpool, SortedEdges, check_room
from graphzoom.disk.writing import write_edges, write_matrix, write_nodes
from graphzoom.graph import Graph, edge_remarks
from graphzoom.io.atomic import FilePath
from graphzoom.io.folder import Draft
from graphzoom.io.formats import Options
from graphzoom.io.graphs import Reading
from graphzoom.io.source import STANDARD_INPUT
from graphzoom.names import as_names
from graphzoom.tables import headings
from graphzoom.tables.arrow import from_numpy, to_numpy
from graphzoom.tables.table import Table
from graphzoom.workspace import Spool, check_disk, current

# Reads the file from its start. With each piece comes the share of the file that has been read.
Pieces: TypeAlias = Callable[[], Iterator[tuple[Table, float]]]

_MOST_KINDS = 10_000  # of cells in one column; more than any check lets pass


class _Listed(NamedTuple):
    ends: Numbering
    weights: np.ndarray | None
    relations: dict[str, list[slice]]  # the stretches of `grouped` that hold each
    grouped: np.ndarray  # row numbers
    notes: list[str]


def store_edge_file(draft: Draft, plan: Reading) -> None:
    path, size = _rereadable(plan.path, draft), min(max(current().budget // 128, 1 << 12), 1 << 25)

    def pieces() -> Iterator[tuple[Table, float]]:
        for table, share in plan.reader.tables(path, plan.options, size):
            yield without_index(table), share

    head = next(pieces())[0]
    options = getattr(plan.reader, "stated_options", lambda _, options: options)(head, plan.options)
    columns = choose_columns(
        head, options.source, options.target, options.weight, _relation(pieces, head, options)
    )
    listed = next(filter(None, (_list(draft, pieces, columns, attempt) for attempt in count())))
    guessed = (options.source, options.target, options.weight) == (None, None, None)
    head = replace(head, notes=listed.notes)
    meaning = interpret(
        head, columns, listed.ends, listed.weights, options.bipartite, options.weight is None, guessed
    )
    # Features can add nodes, so they are joined first, to a graph without the edges.
    n = len(meaning.nodes)
    bare = Graph.unchecked(sp.csr_array((n, n)), as_names(meaning.nodes))
    bare.node_types = None if meaning.types is None else np.array(meaning.types, str)
    meaning.nodes.clear()
    bare = plan.with_features(bare, True)
    edges = Edges(listed.ends.sources, listed.ends.targets, listed.weights)
    rows = SortedEdges(edges, bare.nodes)
    n_edges = write_edges(draft, rows, bare.n_nodes, rows.dtype)
    remarks = edge_remarks(head.origin, len(edges.sources), n_edges, rows.changes)
    del rows  # and with them the scratch files
    bare.notes = ("; ".join(meaning.reading), "; ".join(remarks + meaning.remarks), *bare.notes)
    write_nodes(draft, bare)
    _write_relations(draft, edges, listed, bare.nodes)


@dataclass
class _Copy(os.PathLike):
    """A file that messages call by another name."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.name


def _rereadable(path: FilePath, draft: Draft) -> FilePath:
    """A pipe can be read only once, so it is copied. The copy goes when the draft is done."""
    if path is not STANDARD_INPUT and Path(path).is_file():
        return path
    copy = _Copy(draft.path.with_name(f"input{Path(path).suffix}"), str(path))
    with copy.path.open("wb") as file:
        if path is STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, file)
        else:
            with Path(path).open("rb") as pipe:
                shutil.copyfileobj(pipe, file)
    return copy


def _relation(pieces: Pieces, head: Table, options: Options) -> str | int | None:
    """Return the `relation` option that chooses the column which the whole table would."""
    if options.relation is False or len(head.columns) < 3:
        return options.relation
    if options.relation is None:
        given = {"source": options.source, "target": options.target, "weight": options.weight}
        taken = [
            head.find(at, f"--{name} ({name}=)") for name, at in given.items() if at not in (None, False)
        ]
        if (column := headings.find(head.keys, headings.RELATION, taken)) is None:
            return False
    else:
        column = head.find(options.relation, "--relation (relation=)")
    kinds: set[str] = set()
    for table, _ in pieces():
        kinds.update(table.texts(column).unique().to_pylist())
        if len(kinds) > _MOST_KINDS:
            break
    if options.relation is None:
        return column + 1 if are_relations(kinds) else False
    # Parting no edges only checks the number of kinds.
    origin = f"{head.origin}: column {head.title(column)}"
    part_edges(sp.coo_array((1, 1)), sorted(kinds), np.empty(0, np.intp), origin)
    return options.relation


def _list(draft: Draft, pieces: Pieces, columns: Columns, attempt: int) -> _Listed | None:
    """Number the edges into scratch files. None means that the names need another attempt."""
    numberer, plain, done, notes = Numberer(attempt), True, 0.0, []
    relations: dict[str, list[slice]] = defaultdict(list)
    with (
        closing(EdgeSpool()) as spool,
        Spool(np.int64) as grouped,
        progress.task("reading the edges", 1) as advance,
    ):
        for table, share in pieces():
            if not spool.count:
                weighted = columns.weight is not None
                check_room(draft.path, len(table) / share * (1 + (columns.relation is not None)), weighted)
            numbers = numberer.number(table.names(columns.source), table.names(columns.target))
            if numbers is None:
                return None
            weights = None
            if columns.weight is not None:
                plain = plain and _is_plain(table, columns.weight)
                weights = read_weights(table, columns) if plain else np.zeros(len(table))
            if columns.relation is not None:
                at = spool.count
                for name, rows in relation_rows(table, columns.relation).items():
                    grouped.append(rows.astype(np.int64) + spool.count)
                    relations[name].append(slice(at, at := at + len(rows)))
            spool.append(Edges(numbers[0], numbers[1], weights))
            advance(share - done)
            done, notes = share, table.notes
        edges, rows = spool.mapped(), grouped.mapped()
    if not plain and edges.weights is not None:
        _respell(pieces, columns, edges.weights)
    ends = Numbering(numberer.names(), edges.sources, edges.targets, numberer.integers)
    return _Listed(ends, edges.weights, relations, rows, notes)


def _is_plain(table: Table, column: int) -> bool:
    """Whether these numbers mean the same whatever the other pieces hold, as long as those are plain too."""
    values = table.columns[column]
    if not pa.types.is_string(values.type):
        return True
    if table.sep == ";" and pc.any(pc.match_substring(values, ".")).as_py():
        return False
    try:
        values.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _respell(pieces: Pieces, columns: Columns, weights: np.ndarray) -> None:
    """Read weights such as 1.234, whose meaning any other row can settle.

    Only the pattern of a cell's digits and marks matters for that. So each piece is read together with
    one row of each pattern that the file has.
    """
    seen: set[str] = set()
    places: list[tuple[int, int]] = []
    examples: list[list[pa.Array]] = []
    for number, (table, _) in enumerate(pieces()):
        patterns = table.texts(columns.weight or 0)
        for old, new in ((r"^([-+]?)0", r"\1o"), (r"\d", "1"), ("1{5,}", "11111")):
            patterns = pc.replace_substring_regex(patterns, old, new)
        cells = patterns.combine_chunks().dictionary_encode()
        firsts = np.unique(to_numpy(cells.indices), return_index=True)[1]
        names = cells.dictionary.to_pylist()
        rows = firsts[[name not in seen for name in names]]
        seen.update(names)
        places += [(number, row) for row in rows.tolist()]
        examples.append([column.take(from_numpy(rows)).combine_chunks() for column in table.columns])
        if len(seen) > _MOST_KINDS:  # they are not numbers
            break

    def place(example: int) -> str:
        number, row = places[example]
        return next(islice(pieces(), number, None))[0].place(row)

    start = 0
    for table, _ in pieces():
        joined = [
            pa.chunked_array([*column.chunks, *others])
            for column, *others in zip(table.columns, *examples, strict=True)
        ]
        whole = _WithExamples(table.origin, table.header, joined, sep=table.sep)
        whole.own, whole.elsewhere = table, place
        weights[start : start + len(table)] = read_weights(whole, columns)[: len(table)]
        start += len(table)


class _WithExamples(Table):
    own: Table
    elsewhere: Callable[[int], str]

    def place(self, row: int) -> str:
        return self.own.place(row) if row < len(self.own) else self.elsewhere(row - len(self.own))


def _write_relations(draft: Draft, edges: Edges, listed: _Listed, nodes: np.ndarray) -> None:
    size = 4 * len(nodes) * len(listed.relations)
    check_disk(draft.path.parents[1], size, f"storing {len(listed.relations):,} relations")
    entries = draft.state["relations"] = {}
    for name, stretches in sorted(listed.relations.items()):
        with closing(EdgeSpool()) as spool:
            for stretch in stretches:
                spool.append(edges.cut(listed.grouped[stretch]))
            rows = SortedEdges(spool.mapped(), nodes)
        entries[name] = write_matrix(draft, "relations", rows, len(nodes), rows.dtype)
