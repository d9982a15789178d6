"""A package, so that its shared cluster stops when its last test ends."""
