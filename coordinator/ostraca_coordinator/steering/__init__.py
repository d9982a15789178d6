"""How the cluster map changes by itself. Decisions only: nothing here does I/O or reads a clock."""
