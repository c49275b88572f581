"""Source text to a syntax tree, and errors that point at their place in the text."""

import re
from difflib import get_close_matches
from functools import cache
from importlib.util import cache_from_source
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from shortlaw.errors import ProgramError
from shortlaw.language.terms import MAX_DEPTH

MAX_CHARACTERS, MAX_JOINT_CHARACTERS = 100_000, 2_000_000
"""Of source text. They are checked before parsing, to bound its time and memory."""

Syntax = Tree[Any]

_NOT_CODE = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|`[^`\n]*+`?|#.*""")
_WORTH_SUGGESTING = {
    "THEN": "then",
    "ELSE": "else",
    "IN": "in",
    "RPAR": ")",
    "EQUAL": "=",
    "TILDE": "~",
    "COMPARISON": "<",
}


def error_at(text: str, offset: int, message: str) -> ProgramError:
    start = text.rfind("\n", 0, offset) + 1
    number, column = text.count("\n", 0, start) + 1, offset - start
    skipped = max(0, column - 60)
    line = text[start:].partition("\n")[0][skipped : skipped + 100]
    shown = "".join(character if character.isprintable() else " " for character in line)
    caret = " " * (column - skipped) + "^"
    return ProgramError(f"line {number}, column {column + 1}: {message}\n    {shown}\n    {caret}")


def suggestion(word: str, known: list[str]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


@cache
def _grammar() -> Lark:
    """Its tables are kept beside the bytecode. Lark builds them again if they are stale or damaged."""
    options = {"parser": "lalr", "lexer": "basic", "propagate_positions": True, "start": ["start", "joint"]}
    return Lark.open("grammar.lark", __file__, cache=cache_from_source(__file__) + ".lark", **options)


def is_joint_text(text: str) -> bool:
    """Whether a `~` stands outside its labels, names and comments."""
    return "~" in _NOT_CODE.sub("", text[: MAX_JOINT_CHARACTERS + 1])


def read_syntax(text: str, is_joint: bool = False) -> Syntax:
    if not is_joint and is_joint_text(text):
        raise ProgramError("this is a joint law, which explains a whole table. Say --all or --columns.")
    if len(text) > (most := MAX_JOINT_CHARACTERS if is_joint else MAX_CHARACTERS):
        raise ProgramError(f"a program may have at most {most:,} characters")
    try:
        tree = _grammar().parse(text, start="joint" if is_joint else "start")
    except UnexpectedCharacters as error:
        raise error_at(text, error.pos_in_stream or 0, f"{error.char!r} has no meaning here.") from None
    except UnexpectedToken as error:
        raise _unexpected(text, error.token, error.accepts or error.expected) from None
    level, depth = [tree], -3 * is_joint  # Its lines lie so deep.
    while level:
        if depth > MAX_DEPTH:
            raise error_at(
                text, level[0].meta.start_pos, f"a program may be nested at most {MAX_DEPTH} deep."
            )
        level = [child for node in level for child in _nested(node)]
        depth += 1
    return tree


def is_fraction(top: Syntax, bottom: Syntax) -> bool:
    """Whether a stroke between the two makes one literal: both are bare integers, and the second is not 0."""
    return _digits(top).isdigit() and _digits(bottom).strip("0").isdigit()


def _digits(node: Syntax) -> str:
    """The text of a number, less its sign; nothing if the node is not a number."""
    if node.data == "operation" and len(node.children) == 2:
        node = node.children[1]
    return str(node.children[0]) if node.data == "number" else ""


def _nested(node: Syntax) -> list[Syntax]:
    """The expressions one level down. The parts of a literal do not count, since its term has none."""
    while node.data == "group":
        node = node.children[0]
    inner = [child for child in node.children if isinstance(child, Tree) and child.data != "parameters"]
    return [] if _digits(node) or ("/" in node.children and is_fraction(*inner)) else inner


def _unexpected(text: str, token: Token, accepted: set[str]) -> ProgramError:
    words = [word for name, word in _WORTH_SUGGESTING.items() if name in accepted]
    if "$END" in accepted:
        wanted = "an operator or the end"
    elif words:
        wanted = f"`{words[0]}`"
    else:
        wanted = "a value" if "NUMBER" in accepted else "a name"
    if token.type == "$END":
        return error_at(text, token.end_pos or 0, f"the program ends where {wanted} should come.")
    hint = suggestion(token, words)
    if token.type in ("IF", "LET") and "NUMBER" in accepted:
        hint = f" Put the whole `{token}` in brackets."
    return error_at(text, token.start_pos or 0, f"found `{token[:30]}` where {wanted} should come.{hint}")
