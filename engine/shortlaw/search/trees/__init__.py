"""Markov chains, context trees and decision trees, for data with few distinct values."""
