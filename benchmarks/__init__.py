"""Ostraca's benchmarks. Run each as `python -m benchmarks.NAME`; `--help` lists its rows."""
