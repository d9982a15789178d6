"""The load tester, and the corpus generator that feeds it. Start reading at `run.py`."""
