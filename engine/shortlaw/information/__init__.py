"""Information theory, in bits."""

from shortlaw.information.universal import ctw_bits, kt_bits, markov_mixture_bits

__all__ = ["ctw_bits", "kt_bits", "markov_mixture_bits"]
