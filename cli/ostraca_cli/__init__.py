"""The `ostraca` command."""
