"""Read a table as people save them, into typed columns."""

from keenmeans._tables.reading.frames import load_frame
from keenmeans._tables.reading.table import Table, load_table, read_table

__all__ = ["Table", "load_frame", "load_table", "read_table"]
