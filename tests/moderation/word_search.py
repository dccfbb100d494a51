"""Looking for a word everywhere that the product stores anything."""

import lzma
import subprocess
import sys
import zlib

from django.conf import settings
from django.db import connection

UNPACKERS = {"packed": zlib.decompress, "compressed": lzma.decompress}
_SEARCH = """
import pathlib, sys
folder, pattern, word = sys.argv[1:]
for path in pathlib.Path(folder).rglob(pattern):
    if path.is_file() and word.encode() in path.read_bytes().lower():
        print(path.name)
"""


def find_in_tables(word):
    """Return each `table.column` that holds the word, in any letter case."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            columns = [column[0] for column in cursor.description]
            for row in cursor.fetchall():
                for column, value in zip(columns, row, strict=True):
                    text = UNPACKERS[column](value) if value and column in UNPACKERS else value
                    if word.lower() in str(text).lower():
                        found.add(f"{table}.{column}")
    return found


def find_in_files(word, pattern="*"):
    """Return the files of the data folder, SQLite's own included, that hold the word."""
    # Closing a handle on the database would drop this process's locks, so another one reads.
    command = [sys.executable, "-ISc", _SEARCH, str(settings.DATA_DIR), pattern, word.lower()]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
