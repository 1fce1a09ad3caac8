"""The topics and messages of a ROS 2 or ROS 1 bag, however it was split, compressed or cut off."""

import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from binaural_localization.bags import salvage
from binaural_localization.bags.files import bag_files, missing_files
from binaural_localization.bags.message_types import typestore_for
from binaural_localization.bags.salvage import zstd
from binaural_localization.bags.topic import Record, Topic
from binaural_localization.errors import BinauralError

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MOST_SPARE_BYTES = 64
_FIRST_SKIP_NS = 10_000_000
"""Past damage: a quarter of the usual audio message. It doubles until reading succeeds."""
_FORMATS: dict[bytes, tuple[Any, Callable[[BinaryIO], Iterator[Record]]]] = {
    b"\x89MCAP0\r\n": (rosbag2.Reader, salvage.scan_mcap),
    b"SQLite f": (rosbag2.Reader, salvage.scan_sqlite),
    b"#ROSBAG ": (rosbag1.Reader, salvage.scan_ros1),
}


class Bag(ExitStack):
    """An open bag: a folder or a single file. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self._missing = missing_files(path)
        self._store = cache(_typestore)
        with ExitStack() as stack:
            self._files = [_File(file, stack) for file in bag_files(path)]
            self.counts: Counter[Topic] = sum((file.counts for file in self._files), Counter())
            """Messages per topic, for the topics that have any."""
            if not self.counts:
                reason = "is not a bag, or is cut off before its first message"
                raise BinauralError(
                    f"{path} {reason if self.damaged else 'holds no messages'}. Record it again."
                )
            self._ros1 = any(file.ros1 for file in self._files)
            self.push(stack.pop_all())

    @property
    def damaged(self) -> list[str]:
        """The names of the files found so far to be cut off or corrupt."""
        names = [file.name for file in self._files if file.damaged]
        return [*names, f"{self._missing} file(s) missing"] if self._missing else names

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        """The serialized messages of these topics, in the order of recording."""
        for file in self._files:
            yield from file.records(topics)

    def deserialize(self, topic: Topic, data: bytes) -> Any | None:
        """The message, or None if the bytes are not one."""
        store = self._store(topic)
        try:
            if self._ros1:
                return store.deserialize_ros1(data, topic.type_name)
            if data[:4] == _ZSTD_MAGIC:  # CDR begins with a zero.
                data = zstd.ZstdDecompressor().decompress(data, salvage.MAX_RECORD_BYTES)
            return store.deserialize_cdr(data, topic.type_name)
        except Exception:  # Generated code raises whatever the wrong bytes lead it to.
            if self._ros1:
                return None
        # Fast DDS leaves 4 spare bytes for some empty arrays, and `rosbags` allows only 3 in all.
        for spare in range(4, min(_MOST_SPARE_BYTES, len(data)), 4):
            with suppress(Exception):
                return store.deserialize_cdr(data[: len(data) - spare], topic.type_name)
        return None

    def listing(self) -> str:
        """One line per topic, for a message to the user."""
        return "\n".join(
            f"  {topic.name}  ({topic.type_name}, {count} messages)"
            for topic, count in sorted(self.counts.items(), key=lambda item: item[0].name)
        )


def _typestore(topic: Topic) -> Any:
    if topic.definition:
        with suppress(Exception):
            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(topic.definition, topic.type_name))
            store.get_msgdef(topic.type_name)
            return store
    return typestore_for(topic.type_name)


class _File:
    """One storage file: through `rosbags` if it is whole, and salvaged if not.

    On damage, `rosbags` and the decompressors raise nearly any kind of exception.
    """

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.name = path.name
        self.damaged = False
        self.counts: Counter[Topic] = Counter()
        self._path = self._unpacked(path, stack) if path.suffix == ".zstd" else path
        if (log := Path(f"{path}-wal")).is_file() and log.stat().st_size:
            self._path = _checkpointed(path, log, stack)
        with self._path.open("rb") as file:
            reader_type, self._scan = _FORMATS.get(file.read(8), (None, lambda _: iter(())))
        self.ros1 = reader_type is rosbag1.Reader
        self._topics: dict[int, Topic] = {}
        try:
            self._reader = stack.enter_context(reader_type(_plainly_named(self._path, stack)))
        except Exception:
            self._reader, self.damaged = None, True
            if self._scan is salvage.scan_sqlite and self._path == path:
                self._path = shutil.copyfile(path, _scratch(stack) / path.name)
            self.counts.update(topic for topic, _, _ in self._salvaged())
            return
        for each in self._reader.connections:
            definition = each.msgdef.data if each.msgdef.format.name == "MSG" else ""
            self._topics[each.id] = Topic(each.topic, each.msgtype, definition)
            self.counts[self._topics[each.id]] += each.msgcount

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        if self._reader is None:
            yield from (record for record in self._salvaged() if record[0] in topics)
        elif chosen := [one for one in self._reader.connections if self._topics[one.id] in topics]:
            yield from self._indexed(chosen)

    def _indexed(self, connections: list[Any]) -> Iterator[Record]:
        """After damage, it tries again from ever further on."""
        start, skip = None, _FIRST_SKIP_NS
        last, missing = self._reader.start_time, sum(one.msgcount for one in connections)
        while start is None or start < self._reader.end_time:
            try:
                for connection, recorded, data in self._reader.messages(connections, start):
                    if recorded > last:  # Damage may have set a time back.
                        last, skip = recorded, _FIRST_SKIP_NS
                    missing -= 1
                    yield self._topics[connection.id], recorded, data
                break
            except Exception:
                self.damaged = True
                start, skip = last + skip, 2 * skip
        self.damaged |= missing > 0

    def _salvaged(self) -> Iterator[Record]:
        with self._path.open("rb") as file, suppress(Exception):
            yield from self._scan(file)

    def _unpacked(self, path: Path, stack: ExitStack) -> Path:
        unpacked = _scratch(stack) / path.stem
        with zstd.open(path) as source, unpacked.open("wb") as target:
            try:
                while data := source.read1(2**20):
                    target.write(data)
            except (EOFError, zstd.ZstdError):
                self.damaged = True
        return unpacked


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory()))


def _checkpointed(path: Path, log: Path, stack: ExitStack) -> Path:
    """A copy of a killed recorder's database, with the last messages from its write-ahead log."""
    folder = _scratch(stack)
    shutil.copyfile(log, folder / "bag.db3-wal")
    copy = shutil.copyfile(path, folder / "bag.db3")
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA journal_mode=DELETE")
    return copy


def _plainly_named(path: Path, stack: ExitStack) -> Path:
    """`rosbags` puts a database's path into a URI as it is, where ?, # and % mean other things."""
    if not re.search("[?#%]", str(path)):
        return path
    link = _scratch(stack) / f"bag{path.suffix}"
    link.symlink_to(path.resolve())
    return link
