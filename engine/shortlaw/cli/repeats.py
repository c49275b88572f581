"""Refuses an option that is given twice with two values, where the parser would keep the last."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from shortlaw.data.messages import listed
from shortlaw.errors import InputError


class Command(TyperCommand):
    """Options that take a list add up. Any other may be repeated only with the same value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = [p for p in self.params if isinstance(p, TyperOption) and not p.multiple]
        keeps_all = copy(self)
        keeps_all.params = [_repeatable(p) if p in single else p for p in self.params]
        given = keeps_all.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(values := list(dict.fromkeys(given.get(option.name or "") or ()))) < 2:
                continue
            if option.secondary_opts:
                raise InputError(f"Give {option.opts[-1]} or {option.secondary_opts[-1]}, not both.")
            raise InputError(f"{option.opts[-1]} takes one value, but was given {listed(values)}. Keep one.")
        return super().parse_args(ctx, args)


def _repeatable(option: Any) -> Any:
    option = copy(option)
    option.multiple = True
    return option
