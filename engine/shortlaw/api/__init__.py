"""What `import shortlaw` shows."""
