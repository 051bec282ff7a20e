"""A result's tables, as DataFrames."""

import ctypes
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._library import CELL_INTEGER, CELL_NULL, CELL_NUMBER, CELL_TEXT, CELL_TIME, Column, decode, encode, library
from ._times import in_utc


def _copy(address: int | None, count: int, dtype: type) -> NDArray[Any]:
    array: NDArray[Any] = np.empty(count, dtype)
    if count:
        ctypes.memmove(array.ctypes.data, address or 0, array.nbytes)
    return array


def _values(column: Column) -> Any:
    kinds, whole = _copy(column.kinds, column.row_count, np.uint8), _copy(column.values, column.row_count, np.int64)
    present = set(np.flatnonzero(np.bincount(kinds)))
    if present == {CELL_INTEGER}:
        return whole
    if present == {CELL_INTEGER, CELL_NULL}:
        return pd.arrays.IntegerArray(whole, kinds == CELL_NULL)
    if CELL_TIME in present:
        return in_utc(np.where(kinds == CELL_TIME, whole, np.iinfo(np.int64).min))
    if CELL_TEXT not in present:
        return np.select([kinds == CELL_NUMBER, kinds == CELL_INTEGER], [whole.view(np.float64), whole], np.nan)
    texts = np.array(decode(ctypes.string_at(column.texts, column.text_bytes)).split("\0"), object)
    cells = np.full(len(kinds), None, object)
    cells[kinds == CELL_TEXT] = texts[whole[kinds == CELL_TEXT]]
    for kind, values in ((CELL_INTEGER, whole), (CELL_NUMBER, whole.view(np.float64))):  # SQL may mix them
        cells[kinds == kind] = values[kinds == kind]
    return cells


def read_table(result: ctypes.c_void_p, name: str) -> pd.DataFrame | None:
    column, names, values = Column(), list[str](), {}
    while library.evotrade_column(result, encode(name), len(names), column):
        values[len(names)] = _values(column)
        names.append(decode(column.name))
    return pd.DataFrame(values).set_axis(names, axis=1) if names else None


def with_timestamps(frame: pd.DataFrame) -> pd.DataFrame:
    """Reads the columns in which SQL or JSON gives times as text."""
    for place, (name, column) in enumerate(frame.items()):
        if not str(name).endswith(("time", "_until", "trained_from", "created")):
            continue
        cells = column.to_numpy(object)
        if all(isinstance(text, str) and text.endswith("Z") for text in pd.unique(cells[pd.notna(cells)])):
            frame.isetitem(place, in_utc(cells).array)
    return frame
