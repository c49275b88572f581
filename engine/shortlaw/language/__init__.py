"""Programs as terms, source text and codewords."""
