"""What a joint law says about new rows."""
