"""The `textdet` command."""
