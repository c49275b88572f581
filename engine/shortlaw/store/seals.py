"""A digest inside a picture or a page. It shows that shortlaw wrote the file, and that nobody changed it."""

import hashlib
import zlib

from shortlaw.store.files import PathLike, read_bytes

_PNG, _PDF = b"\x89PNG", b"%PDF"
_LAST_CHUNK_BYTES = 12
"""IEND, which closes every PNG."""


def sealed(content: bytes) -> bytes:
    """The content of a PNG, PDF, SVG or HTML file, with its digest as a comment."""
    place = _place(content)
    return content[:place] + _comment(content) + content[place:]


def is_sealed(path: PathLike) -> bool:
    content = read_bytes(path)
    place = _place(content)
    return sealed(content[: place - len(_comment(content))] + content[place:]) == content


def _place(content: bytes) -> int:
    """The last place where the format allows a comment, so that no offset in the file moves."""
    if content.startswith(_PNG):
        return len(content) - _LAST_CHUNK_BYTES
    return content.rfind(b"startxref") if content.startswith(_PDF) else len(content)


def _comment(content: bytes) -> bytes:
    text = b"Written by shortlaw. SHA-256 of the rest: " + hashlib.sha256(content).hexdigest().encode()
    if content.startswith(_PNG):
        body = b"Comment\0" + text
        return len(body).to_bytes(4) + b"tEXt" + body + zlib.crc32(b"tEXt" + body).to_bytes(4)
    return b"%" + text + b"\n" if content.startswith(_PDF) else b"<!-- " + text + b" -->\n"
