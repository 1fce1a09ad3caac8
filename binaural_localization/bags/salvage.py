"""Reads a bag file that is cut off, from its start, where `rosbags` needs the index at its end."""

import bz2
import io
import os
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from importlib import import_module
from sys import version_info
from typing import Any, BinaryIO

import lz4.frame
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader

from binaural_localization.bags.topic import Record, Topic

zstd = import_module("compression.zstd" if version_info >= (3, 14) else "backports.zstd")

MAX_RECORD_BYTES = 128 * 2**20
_TABLE_LEAF = b"\x0d"
_NEXT_MESSAGE = """SELECT id, topic_id, timestamp, data FROM messages
    WHERE id > ? AND typeof(data) = 'blob' ORDER BY id LIMIT 1"""
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}


def scan_mcap(file: BinaryIO) -> Iterator[Record]:
    schemas: dict[int, tuple[str, str]] = {}
    topics: dict[int, Topic] = {}
    for record in _mcap_records(file):
        if isinstance(record, Schema):
            text = record.data.decode() if record.encoding == "ros2msg" else ""
            schemas[record.id] = record.name, text
        elif isinstance(record, Channel):
            topics[record.id] = Topic(record.topic, *schemas.get(record.schema_id, ("", "")))
        elif isinstance(record, Message):
            yield topics[record.channel_id], record.log_time, record.data


def _mcap_records(file: BinaryIO) -> Iterator[McapRecord]:
    def unpacked(chunk: Chunk) -> Iterator[McapRecord]:
        with suppress(EndOfFile):
            inflated = _inflated(chunk.data, chunk.compression.encode())
            yield from StreamReader(inflated, skip_magic=True, emit_chunks=True).records

    start = 0
    try:
        for record in StreamReader(
            file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES
        ).records:
            yield from unpacked(record) if isinstance(record, Chunk) else [record]
            start = file.tell()
    except EndOfFile:
        # The reader drops a chunk that is cut, which may hold many seconds.
        file.seek(start)
        stream = ReadDataStream(file)
        if stream.read1() == Opcode.CHUNK and stream.read8() <= MAX_RECORD_BYTES:
            yield from unpacked(Chunk.read(stream))


def scan_sqlite(file: BinaryIO) -> Iterator[Record]:
    """`file` must be a copy, for it is changed.

    SQLite reaches rows through inner pages that may lie beyond the cut, so each leaf page is read
    as a table of its own (https://www.sqlite.org/fileformat.html).
    """
    with closing(sqlite3.connect(file.name)) as database:
        database.executescript("PRAGMA writable_schema=ON; PRAGMA locking_mode=EXCLUSIVE")
        (size,) = database.execute("PRAGMA page_size").fetchone()
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {number: Topic(name, type_name) for number, name, type_name in rows}
        # SQLite would fill a part of a page with zeros.
        pages = file.seek(0, io.SEEK_END) // size
        os.truncate(file.name, pages * size)
        last = 0
        for page in range(1, pages + 1):
            if os.pread(file.fileno(), 1, (page - 1) * size) != _TABLE_LEAF:
                continue
            database.execute("UPDATE sqlite_master SET rootpage=? WHERE name='messages'", [page])
            database.execute("PRAGMA writable_schema=RESET")
            database.execute("PRAGMA writable_schema=ON")
            with suppress(sqlite3.DatabaseError):
                while row := database.execute(_NEXT_MESSAGE, [last]).fetchone():
                    last, topic, recorded, data = row
                    yield topics[topic], recorded, data


def scan_ros1(file: BinaryIO) -> Iterator[Record]:
    topics: dict[bytes, Topic] = {}
    file.seek(len("#ROSBAG V2.0\n"))
    for header, data in _ros1_records(file):
        if header[b"op"] == b"\x07":
            fields = _ros1_fields(data)
            topics[header[b"conn"]] = Topic(
                header[b"topic"].decode(),
                fields[b"type"].decode().replace("/", "/msg/"),
                fields[b"message_definition"].decode(),
            )
        elif header[b"op"] == b"\x02":
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield topics[header[b"conn"]], seconds * 10**9 + nanoseconds, data


def _ros1_records(
    file: BinaryIO, *, in_chunk: bool = False
) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while header := _ros1_fields(_sized(file)):
        (length,) = struct.unpack("<I", file.read(4))
        data = file.read(min(length, MAX_RECORD_BYTES))
        if header[b"op"] == b"\x05" and not in_chunk:
            yield from _ros1_records(_inflated(data, header[b"compression"]), in_chunk=True)
        elif len(data) == length:
            yield header, data


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream = io.BytesIO(data)
    fields = (each.partition(b"=") for each in iter(lambda: _sized(stream), b""))
    return {name: value for name, _, value in fields}


def _inflated(data: bytes, compression: bytes) -> BinaryIO:
    """As much of a chunk as `data` holds."""
    if compression not in (b"", b"none"):
        data = _DECOMPRESSORS[compression]().decompress(data, MAX_RECORD_BYTES)
    return io.BytesIO(data)


def _sized(file: BinaryIO) -> bytes:
    """Bytes that follow their 32-bit length; none at the file's end."""
    return file.read(min(int.from_bytes(file.read(4), "little"), MAX_RECORD_BYTES))
