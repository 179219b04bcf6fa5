"""Tables as people really save them, turned into typed columns and notes."""

from linreg.base.values import DateOrder, Kind, Style
from linreg.reading.defaults import default_inputs, default_target
from linreg.reading.frames import to_frame
from linreg.reading.names import label_key, match_name
from linreg.reading.new_rows import NewRows, read_for_scoring
from linreg.reading.options import SEPARATORS, ReadOptions
from linreg.reading.overview import describe
from linreg.reading.reader import open_source, read, scan
from linreg.reading.table import Column, LeftOut, Part, Scan, Source, Table

__all__ = [
    "SEPARATORS",
    "Column",
    "DateOrder",
    "Kind",
    "LeftOut",
    "NewRows",
    "Part",
    "ReadOptions",
    "Scan",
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
