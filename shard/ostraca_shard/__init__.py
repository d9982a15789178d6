"""The shard server: inverted indexes, their logs, and the kernels that search them."""
