"""A coordinator on HTTP: a read-only JSON API, metrics, and the console."""
