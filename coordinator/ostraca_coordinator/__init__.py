"""The coordinator: routes writes, gathers statistics, fans out queries and merges hits."""
