"""A disk that remembers only what was synced, and the folders that a power cut could leave.

A tree is {inode: content}: bytes for a file, and {name: inode} for a folder.
"""

import contextlib
import os
import random
import sys
import threading
from pathlib import Path

SECTOR = 512


class Disk:
    def __init__(self, root, skipped=None):
        """Syncs of the `skipped` kind do nothing, as if the code lacked them."""
        self._root, self._skipped = root, skipped
        self._top = root.stat().st_ino
        self._synced = {}
        self._handles = {}  # Held open, so that no inode's number is used twice.
        self._lock = threading.RLock()
        self.allowed = []  # What the cluster may hold if the power fails now.
        self.moments = []

    def sync(self, descriptor):
        with self._lock:
            tree, paths = self.note_moment()
            inode = os.fstat(descriptor).st_ino
            if inode in tree and _kind(paths[inode]) != self._skipped:
                self._synced[inode] = tree[inode]

    def note_moment(self):
        with self._lock:
            tree, paths = {}, {}
            self._read(self._root, tree, paths)
            self.moments.append((dict(self._synced), tree, self.allowed))
            return tree, paths

    def close(self):
        for handle in self._handles.values():
            os.close(handle)

    def images(self):
        """Yield each distinct ({path: content}, allowed states)."""
        draw, seen = random.Random(1), set()
        for synced, current, allowed in self.moments:
            for tree in _survivors(synced, current, draw):
                image = dict(_walk(tree, self._top, Path()))
                if (key := (frozenset(image.items()), repr(allowed))) not in seen:
                    seen.add(key)
                    yield image, allowed

    def _read(self, path, tree, paths):
        inode = path.stat().st_ino
        if inode not in self._handles:
            self._handles[inode] = os.open(path, os.O_RDONLY)
        paths[inode] = path
        if path.is_dir():
            tree[inode] = {}
            for child in sorted(path.iterdir()):
                with contextlib.suppress(FileNotFoundError):
                    tree[inode][child.name] = self._read(child, tree, paths)
        else:
            tree[inode] = path.read_bytes()
        return inode


def _kind(path):
    """A file's name; for a folder, the function that asked for the sync."""
    if not path.is_dir():
        return "segment" if path.suffix == ".segment" else path.name
    frame = sys._getframe()
    while frame.f_code.co_name != "sync_folder":
        frame = frame.f_back
    return frame.f_back.f_code.co_name


def _survivors(synced, current, draw):
    """Only what was synced; that and each one change to a folder; torn files; everything."""
    bare = {inode: type(content)() for inode, content in current.items()} | synced
    yield bare
    folders = {inode: each for inode, each in current.items() if isinstance(each, dict)}
    for inode, listing in folders.items():
        for name in sorted(listing.keys() | bare[inode].keys()):
            if listing.get(name) != bare[inode].get(name):
                yield bare | {inode: bare[inode] | {name: listing.get(name)}}
    for _ in range(3):
        files = {n: _torn(bare[n], new, draw) for n, new in current.items() if n not in folders}
        yield bare | folders | files
    yield bare | current


def _torn(old, new, draw):
    size = draw.choice([len(new), draw.randint(*sorted([len(old), len(new)]))])
    versions = [each.ljust(size, b"\0") for each in (old, new)]
    sectors = [draw.choice(versions)[at : at + SECTOR] for at in range(0, size, SECTOR)]
    return b"".join(sectors)[:size]


def _walk(tree, inode, path):
    content = tree.get(inode, b"")
    yield path, content if isinstance(content, bytes) else None
    for name, child in () if isinstance(content, bytes) else content.items():
        if child is not None:
            yield from _walk(tree, child, path / name)


def restore(image, root):
    for path, content in image.items():
        if content is None:
            (root / path).mkdir()
        else:
            (root / path).write_bytes(content)
