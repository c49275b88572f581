"""What users keep: run files and encoded files. Every later release must open them."""
