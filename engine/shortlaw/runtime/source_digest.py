"""Tells apart any two copies of shortlaw that might search differently."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def engine_digest() -> str:
    """Of all the sources. A version number would miss a change between releases."""
    root = Path(__file__).parents[1]
    files = [*root.rglob("*.py"), root / "language" / "grammar.lark"]
    paths = sorted(path.relative_to(root).parts for path in files)
    sources = "".join(root.joinpath(*parts).read_text("utf-8") for parts in paths)
    return hashlib.sha256(sources.encode()).hexdigest()[:16]
