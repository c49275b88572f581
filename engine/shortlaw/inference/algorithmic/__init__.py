"""Algorithmic probability: the sum of 2^-L(P) P(x) over all programs (Barron, proof of Theorem 4.1)."""
