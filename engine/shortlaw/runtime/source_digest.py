"""Tells apart any two copies of shortlaw that might search differently."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGES = ("search", "fit", "machine", "language", "data", "coding", "information")


@cache
def engine_digest() -> str:
    """Of the sources that a search runs. A version number would miss a change between releases."""
    root = Path(__file__).parents[1]
    paths = sorted(
        path.relative_to(root).parts for name in _PACKAGES for path in root.glob(f"{name}/**/*.py")
    )
    sources = "".join(root.joinpath(*parts).read_text("utf-8") for parts in paths)
    return hashlib.sha256(sources.encode()).hexdigest()[:16]
