"""The complete search: every program by length, on the dovetailer and its sieve."""
