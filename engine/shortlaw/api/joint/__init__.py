"""Joint laws of whole tables, as users hold them."""
