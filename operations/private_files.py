"""Write a backup or an export atomically, readable only by its owner."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import IO

from turns.errors import Refused


@contextmanager
def create_private_file(path: Path, *, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """Yield a file that only its owner may read, and that gets its name once it is whole."""
    try:
        if path.exists() and not (overwrite and path.is_file()):
            advice = ", or add --overwrite" if path.is_file() else ""
            raise Refused(f"{path} already exists. Choose another name{advice}.")
        descriptor, partial = mkstemp(prefix=".hearsay-", suffix=".partial", dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(file)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"Can't write {path}: {error.strerror}.") from error
