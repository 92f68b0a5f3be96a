"""Sequences of events from a file."""

from typing import Unpack

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array
from adsum_miners.sequential import Sequences
from adsum_miners.tables import Source, Table

from .formats import list_rows
from .opening import Lists, Tabular, Text, basket_columns, open_file
from .options import BASKET, OWNER, ROW_NUMBER, TIME, Options
from .rows import Rows
from .tabular import item_column, item_rows, number_groups, numbers_in, regroup, table_rows


def read_sequences(source: Source, **options: Unpack[Options]) -> Sequences:
    """The sequences of an SPMF file, of a long table, or of a file with one in each row.

    In a long table `basket` names the sequence's column, and rows of equal `time` are one event;
    without a time, each row is an event, in the file's order. In a row, each cell is an event.
    """
    file = open_file(source, options)
    events: Array | None
    if isinstance(file, Lists):
        rows, events = _nested(file)
    elif isinstance(file, Text):
        rows, events = (
            _spmf(file) if file.spaced and "-1" in file.rows.labels else (file.rows, None)
        )
        rows = file.named(rows)
    elif file.shape.layout == "long":
        rows, events = _long(file, options)
    else:
        rows, events = table_rows(file, options), None
    filled = rows.codes >= 0
    events = (np.arange(len(filled)) if events is None else events)[filled]
    rows = rows.keep(filled).respelled()
    starts = np.ones(len(events), bool)
    starts[1:] = (np.diff(events) != 0) | (np.diff(rows.owners()) != 0)
    first = np.flatnonzero(starts)
    return Sequences(
        items=rows.codes,
        event_offsets=np.append(first, len(events)),
        sequence_offsets=np.searchsorted(first, rows.offsets),
        labels=rows.labels,
    )


def _spmf(file: Text) -> tuple[Rows, Array]:
    """Events end in -1 and sequences in -2; `<3>` is a time, which the order makes needless."""
    rows = file.rows
    ends = rows.cells_of("-2")
    ends[rows.offsets[1:] - 1] = False
    rows.refuse(ends, "must end its line")
    marks = [label in ("-1", "-2") or label[0] + label[-1] == "<>" for label in rows.labels]
    items = rows.renamed(
        "" if mark else text for mark, text in zip(marks, rows.labels, strict=True)
    )
    return items, np.cumsum(rows.cells_of("-1"))


def _nested(file: Lists) -> tuple[Rows, Array]:
    sequences = [value if isinstance(value, list) else [value] for value in file.values]
    events = [e if isinstance(e, list) else [e] for sequence in sequences for e in sequence]
    rows = list_rows(Lists(events, file.name))
    offsets = rows.offsets[offsets_of(np.array(list(map(len, sequences)), np.int64))]
    return Rows(offsets, rows.codes, rows.labels, rows.where), rows.owners()


def _long(file: Tabular, options: Options) -> tuple[Rows, Array]:
    table = file.table
    time = options.get("time") or (table.find(TIME) if TIME in table else None)
    usual = (*OWNER, *BASKET, *ROW_NUMBER)
    keys = basket_columns(options) or ([table.find(usual)] if time or usual in table else [])
    event_keys = [*keys, time] if time else keys
    rows = item_rows(table, item_column(table, options, event_keys), event_keys)
    if not keys:
        return rows, np.arange(len(rows.codes))
    groups, total = number_groups(table, keys, rows, options)
    owners = groups[rows.owners()]
    times = _times(table, time)[rows.owners()] if time else np.arange(len(owners))
    if not time and np.bincount(groups + 1)[1:].max(initial=0) > 1:
        times = rows.owners()  # a list in a row is one event, unless it is the whole sequence
    order = np.lexsort((times, owners))
    return regroup(rows, owners, total, order), times[order[np.count_nonzero(owners < 0) :]]


def _times(table: Table, column: str) -> Array:
    if table.is_numeric(column):
        return numbers_in(table, column, required=True)
    moments = table.dates(column, required=True)
    seconds = {moment: moment.timestamp() for moment in set(moments) if moment}
    return np.array([seconds[moment] for moment in moments if moment])
