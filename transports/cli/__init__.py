"""The command `intent-runtime`."""
