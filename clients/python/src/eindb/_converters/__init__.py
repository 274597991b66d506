"""Files that the server does not read or write, converted by the libraries that define them.

Each format turns a file into a tree of arrays that are read by region, and such a tree into a file.
"""

from eindb._converters.exporting import export_file
from eindb._converters.importing import import_file
from eindb._converters.table import FORMATS, format_to_read, format_to_write

__all__ = ["FORMATS", "export_file", "format_to_read", "format_to_write", "import_file"]
