"""The compiled machine: it bounds the scores of many programs in floating point."""
