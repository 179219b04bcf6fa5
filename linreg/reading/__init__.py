"""Tables as people really save them, turned into typed columns and notes."""

from linreg.reading.names import label_key, match_name
from linreg.reading.options import SEPARATORS, DateOrder, Kind, ReadOptions
from linreg.reading.reader import (
    default_inputs,
    default_target,
    describe,
    open_source,
    read,
    read_for_scoring,
    scan,
    to_frame,
)
from linreg.reading.table import Column, LeftOut, Part, Source, Style, Table

__all__ = [
    "SEPARATORS",
    "Column",
    "DateOrder",
    "Kind",
    "LeftOut",
    "Part",
    "ReadOptions",
    "Source",
    "Style",
    "Table",
    "default_inputs",
    "default_target",
    "describe",
    "label_key",
    "match_name",
    "open_source",
    "read",
    "read_for_scoring",
    "scan",
    "to_frame",
]
