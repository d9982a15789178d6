"""Keeping the copies of a shard the same. `duty.py` has the rules; the rest carries them out."""
