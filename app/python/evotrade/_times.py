"""Times as pandas holds them, and as the library takes them."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._errors import UsageError
from ._library import TIMES_NAIVE, TIMES_UTC, TIMES_ZONED

ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]|$)"


class Times(NamedTuple):
    microseconds: NDArray[np.int64]
    kind: int
    offsets: NDArray[np.int32] | None = None  # seconds ahead of UTC


def holds_times(values: "pd.Index[Any]") -> bool:
    """Datetimes, periods, Python's dates, or text in ISO 8601, which alone has one meaning."""
    if values.dtype.kind == "M" or isinstance(values, pd.PeriodIndex):
        return True
    if values.dtype.kind not in "OU" or values.isna().all():
        return False
    return all(re.match(ISO_DATE, str(value)) for value in values.dropna()[:100])


def _count(naive: "pd.Index[Any]") -> NDArray[np.int64]:
    return np.asarray(naive).astype("datetime64[us]").view(np.int64)


def _zoned(utc: NDArray[np.int64], local: NDArray[np.int64]) -> Times:
    offsets = ((local - utc) // 1_000_000).astype(np.int32)
    return Times(utc, TIMES_ZONED, offsets) if offsets.any() else Times(utc, TIMES_UTC)


def _from_objects(values: "pd.Index[Any]") -> Times:
    """Each may have an offset of its own, which a DatetimeIndex cannot hold."""
    codes, distinct = values.factorize()
    stamps = [pd.Timestamp(value) for value in distinct]
    zoned = {stamp.tzinfo is not None for stamp in stamps}
    if len(zoned) > 1:
        raise ValueError("some have a zone and some have none")

    def count(naive: list[pd.Timestamp]) -> NDArray[np.int64]:
        return _count(pd.DatetimeIndex([*naive, None]).take(codes))  # the code of a missing value is -1

    local = count([stamp.tz_localize(None) for stamp in stamps])
    if True not in zoned:
        return Times(local, TIMES_NAIVE)
    return _zoned(count([stamp.tz_convert(None) for stamp in stamps]), local)


def convert_times(values: "pd.Index[Any]", place: str) -> Times:
    try:
        if isinstance(values, pd.PeriodIndex):
            values = values.to_timestamp()
        if values.dtype.kind != "M":
            return _from_objects(values)
        stamps = pd.DatetimeIndex(values)
    except (ValueError, TypeError, OverflowError) as error:
        raise UsageError(f"{place}: cannot read the times: {error}") from None
    if stamps.tz is None:
        return Times(_count(stamps), TIMES_NAIVE)
    return _zoned(_count(stamps.tz_convert(None)), _count(stamps.tz_localize(None)))


def in_utc(values: NDArray[Any]) -> pd.DatetimeIndex:
    """From microseconds, or the library's text."""
    if values.dtype.kind == "O":
        codes, distinct = pd.factorize(values)
        values = np.array([text.removesuffix("Z") for text in distinct] + ["NaT"], "datetime64[us]")[codes]
    return pd.DatetimeIndex(values.astype("datetime64[us]")).tz_localize("UTC")
