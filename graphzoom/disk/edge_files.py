"""Stores an edge table that is read in pieces. What depends on all rows is settled as for a whole one."""

import os
import shutil
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom import progress
from graphzoom.convert.edge_columns import Columns, choose_columns, relation_column, without_index
from graphzoom.convert.edges import interpret, list_edges, relation_rows
from graphzoom.convert.numbering import Numberer, Numbering
from graphzoom.convert.options import Column, Options
from graphzoom.convert.relations import are_relations, part_edges
from graphzoom.disk.sorting import Edges, EdgeSpool, SortedEdges, check_room
from graphzoom.disk.spellings import MOST_KINDS, Pieces, plain_weights, respell_weights
from graphzoom.disk.writing import write_edges, write_graph, write_matrix, write_nodes
from graphzoom.io.atomic import FilePath
from graphzoom.io.folder import Draft
from graphzoom.io.graphs import Reading
from graphzoom.io.source import STANDARD_INPUT
from graphzoom.tables.table import Table
from graphzoom.workspace import Spool, check_disk, current


class _Listed(NamedTuple):
    ends: Numbering
    weights: np.ndarray | None
    plain: bool  # or else the weights are still to be read
    relations: dict[str, list[slice]]  # the stretches of `grouped` that hold each
    grouped: np.ndarray  # row numbers
    notes: list[str]


def store_edge_file(draft: Draft, plan: Reading) -> None:
    """Write the graph of a file whose reader has `tables`."""
    path, size = _rereadable(plan.path, draft), min(max(current().budget // 128, 1 << 12), 1 << 25)

    def pieces() -> Iterator[tuple[Table, float]]:
        for table, share in plan.reader.tables(path, plan.options, size):
            yield without_index(table), share

    rest = pieces()
    first = deque(islice(rest, 2))
    head = first[0][0]
    options = getattr(plan.reader, "stated_options", lambda _, options: options)(head, plan.options)
    if len(first) == 1:
        write_graph(draft, plan.with_features(list_edges(head, options).graph(), True))
        return
    options = options._replace(relation=_relation(pieces, head, options))
    columns = choose_columns(head, options)
    # The first attempt goes on from the pieces that have been read, and frees them as it does.
    turns = chain([chain((first.popleft() for _ in range(2)), rest)], iter(pieces, None))
    listed = next(filter(None, (_list(draft, turn, columns, attempt) for attempt, turn in enumerate(turns))))
    if not listed.plain and listed.weights is not None:
        respell_weights(pieces, columns, listed.weights)
    meaning = interpret(replace(head, notes=listed.notes), columns, listed.ends, listed.weights, options)
    # Features can add nodes, so they are joined first, to a graph without the edges.
    bare = plan.with_features(meaning.graph(sp.csr_array((len(meaning.nodes),) * 2)), True)
    edges = Edges(listed.ends.sources, listed.ends.targets, listed.weights)
    rows = SortedEdges(edges, bare.nodes)
    n_edges = write_edges(draft, rows, bare.n_nodes, rows.dtype)
    bare.notes = (*meaning.notes(len(edges.sources), n_edges, rows.changes), *bare.notes)
    del rows  # and with them the scratch files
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


def _relation(pieces: Pieces, head: Table, options: Options) -> Column:
    """Return the `relation` option that chooses the column which the whole table would."""
    if (column := relation_column(head, options)) is None:
        return False
    kinds: set[str] = set()
    for table, _ in pieces():
        kinds.update(table.texts(column).unique().to_pylist())
        if len(kinds) > MOST_KINDS:
            break
    if options.relation is None:
        return column + 1 if are_relations(kinds) else False
    # Parting no edges only checks the number of kinds.
    origin = f"{head.origin}: column {head.title(column)}"
    part_edges(sp.coo_array((1, 1)), sorted(kinds), np.empty(0, np.intp), origin)
    return options.relation


def _list(
    draft: Draft, pieces: Iterator[tuple[Table, float]], columns: Columns, attempt: int
) -> _Listed | None:
    """Number the edges into scratch files. None means that the names need another attempt."""
    numberer, plain, done, notes = Numberer(attempt), True, 0.0, []
    relations: dict[str, list[slice]] = defaultdict(list)
    with (
        closing(EdgeSpool()) as spool,
        Spool(np.int64) as grouped,
        progress.task("reading the edges", 1) as advance,
    ):
        for table, share in pieces:
            if not spool.count:
                weighted = columns.weight is not None
                check_room(draft.path, len(table) / share * (1 + (columns.relation is not None)), weighted)
            numbers = numberer.number(table.names(columns.source), table.names(columns.target))
            if numbers is None:
                return None
            weights = None
            if columns.weight is not None:
                weights = plain_weights(table, columns) if plain else None
                if weights is None:
                    plain, weights = False, np.zeros(len(table))
            if columns.relation is not None:
                at = spool.count
                for name, rows in relation_rows(table, columns.relation).items():
                    grouped.append(rows.astype(np.int64) + spool.count)
                    relations[name].append(slice(at, at := at + len(rows)))
            spool.append(Edges(numbers[0], numbers[1], weights))
            advance(share - done)
            done, notes = share, table.notes
        edges, rows = spool.mapped(), grouped.mapped()
    ends = Numbering(numberer.names(), edges.sources, edges.targets, numberer.integers)
    return _Listed(ends, edges.weights, plain, relations, rows, notes)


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
