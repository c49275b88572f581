"""The machines that run programs."""
