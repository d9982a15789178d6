"""Making a shard out of the ones that it was split or joined from, without copying a document."""

import os
from collections.abc import Sequence

from ostraca_core import files
from ostraca_core.hashing import Span
from ostraca_protos.storage_pb2 import Manifest
from ostraca_shard.shard import Shard
from ostraca_shard.storage.data_folder import remove_folder
from ostraca_shard.storage.receipts import join_receipts
from ostraca_shard.storage.shard_files import ShardFiles, manifest_entry
from ostraca_shard.writer import Writer


async def finish_parent(writer: Writer, last_sequence: int) -> None:
    """The map names a sealed shard's last commit, which a backup may still hold as pending."""

    def finish() -> None:
        shard = writer.shard
        if shard.pending and shard.pending.sequence == last_sequence:
            shard.publish()
        shard.flush()

    await writer.in_turn(lambda: writer.run(finish))


def derive_shard(child: ShardFiles, parents: Sequence[Shard], span: Span) -> None:
    """Hard-link the parents' segments, with every id outside the range marked as deleted."""
    remove_folder(child.folder)
    files.make_folder(child.folder)
    # Not 0, which is an empty shard's.
    manifest, receipts = Manifest(sequence=1), []
    for parent in parents:
        with parent.files_held():
            theirs, segments = parent.image()
            receipts.append(theirs.receipts)
            for live in segments:
                if live.segment.path and live.is_live(live.segment.docs_in(span)).any():
                    manifest.segments.append(manifest_entry(live, span))
                    manifest.segments[-1].number = number = len(manifest.segments)
                    os.link(live.segment.path, child.segment_path(number))
    manifest.receipts = join_receipts(receipts)
    child.create(manifest)
