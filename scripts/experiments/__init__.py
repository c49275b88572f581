"""One experiment a module. `measure` yields rows, `draw` plots them, and `QUICK` shrinks it."""
