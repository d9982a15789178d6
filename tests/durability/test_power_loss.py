"""kill -9 leaves the page cache intact. These tests throw away whatever was not synced."""

import contextlib

import pytest

from hand_driven import HandDriven, everything, life_story
from ostraca import Client, OstracaError
from ostraca_core import files
from power_cuts import Disk, restore


def outcomes(monkeypatch, tmp_path, skipped=None):
    """Yield None for each image that recovers rightly, and what went wrong for any other."""
    (root := tmp_path / "disk").mkdir()
    with contextlib.closing(Disk(root, skipped)) as disk:
        monkeypatch.setattr(files, "sync", disk.sync)
        with HandDriven(monkeypatch, root) as cluster:
            before = {}
            for step, after in life_story(cluster):
                disk.allowed = [before, after]
                step()
                disk.allowed, before = [after], after
                disk.note_moment()
    monkeypatch.setattr(files, "sync", lambda descriptor: None)
    for number, (image, allowed) in enumerate(disk.images()):
        restore(image, folder := tmp_path / str(number))
        try:
            with Client.local(folder) as client:
                found = everything(client)
            yield None if found in allowed else f"{folder} holds the wrong documents"
        except OstracaError as error:
            yield f"{folder}: {error}"


def test_a_power_cut_at_any_point_keeps_every_acknowledged_write(monkeypatch, tmp_path):
    found = list(outcomes(monkeypatch, tmp_path))
    assert len(found) > 100
    assert [problem for problem in found if problem] == []


FILES = ["log", "log.tmp", "segment", "manifest.tmp", "server.tmp", "map.tmp"]
FOLDERS = ["replace_file", "new_segment", "make_folder"]


@pytest.mark.parametrize("skipped", FILES + FOLDERS)
def test_without_one_kind_of_sync_some_power_cut_does_harm(monkeypatch, tmp_path, skipped):
    assert any(outcomes(monkeypatch, tmp_path, skipped))


def test_a_folder_whose_maker_was_killed_is_synced_by_the_next(monkeypatch, tmp_path):
    (tmp_path / "unsynced").mkdir()
    with contextlib.closing(Disk(tmp_path)) as disk:
        monkeypatch.setattr(files, "sync", disk.sync)
        files.make_folder(tmp_path / "unsynced" / "shard")
        disk.moments.clear()
        disk.note_moment()
        assert all("shard" in [path.name for path in image] for image, _ in disk.images())
