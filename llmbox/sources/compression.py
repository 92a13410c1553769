"""Recognises gzip, zstd, bzip2 and xz by their first bytes, and unpacks them a piece at a time.

The standard file classes are not used: bz2's and lzma's take a damaged second stream for trailing
rubbish, and end early without a word.
"""

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

SIGNATURE_SIZE = 10


class DamageError(Exception):
    pass


def _gzip() -> Any:
    from isal import igzip_lib

    return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    # As for `zstd --long=31`. The reader's own cap bounds the memory.
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


def _bzip2() -> Any:
    import bz2

    return bz2.BZ2Decompressor()


def _xz() -> Any:
    import lzma

    return lzma.LZMADecompressor(memlimit=1 << 28)


_FORMATS: dict[str, tuple[bytes, Callable[[], Any]]] = {
    "gzip": (rb"\x1f\x8b", _gzip),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstd),
    "bzip2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", _bzip2),
    "xz": (rb"\xfd7zXZ\x00", _xz),
}
_SIGNATURES = re.compile(b"|".join(b"(?P<%b>%b)" % (k.encode(), v[0]) for k, v in _FORMATS.items()))


def format_of(head: bytes) -> str | None:
    found = _SIGNATURES.match(head)
    return found.lastgroup if found else None


def unpack(kind: str, pieces: Iterator[bytes], size: int) -> Iterator[bytes]:
    """No unpacked piece is longer than `size`."""
    stream: Any = None  # an archive can be several streams, with zeros between them
    for data in pieces:
        while stream or (data := data.lstrip(b"\0")):
            stream = stream or _FORMATS[kind][1]()
            try:
                unpacked = stream.decompress(data, size)
            except Exception as error:  # each library has a class of its own
                if re.search("(?i)memory|allocation", repr(error)):
                    reason = "needs more memory to unpack, as after `zstd --long` (--max-memory)"
                    raise DamageError(f"its {kind} data {reason}") from error
                raise DamageError(f"its {kind} data is damaged ({error})") from error
            yield unpacked
            data = b""
            if stream.eof:
                stream, data = None, stream.unused_data
            elif stream.needs_input and not unpacked:
                break
    if stream:
        raise DamageError(f"its {kind} data is cut short")
