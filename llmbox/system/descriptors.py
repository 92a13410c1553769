"""How many files a process may have open."""

import resource
from contextlib import suppress


def allow_many_open_files() -> None:
    """The usual 1,024 is too few for a table of many Parquet files, which are open at once."""
    with suppress(OSError, ValueError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
