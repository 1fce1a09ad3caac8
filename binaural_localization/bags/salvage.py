"""Reads a bag file that is cut off, from its start, where `rosbags` needs the index at its end."""

import bz2
import io
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from sys import version_info
from typing import Any, BinaryIO

import lz4.frame

zstd = import_module("compression.zstd" if version_info >= (3, 14) else "backports.zstd")

MAX_RECORD_BYTES = 128 * 2**20
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}


@dataclass(frozen=True)
class Topic:
    name: str
    type_name: str
    definition: str = field(default="", compare=False)
    """The embedded `.msg` text, if there is one."""


Record = tuple[Topic, int, bytes]
"""A message's topic, its time of recording in nanoseconds, and its serialized form."""


def scan_mcap(file: BinaryIO) -> Iterator[Record]:
    schemas: dict[int, tuple[str, str]] = {}
    topics: dict[int, Topic] = {}
    file.seek(8)
    for opcode, content in _mcap_records(file):
        if opcode == 3:
            (number,) = _unpack("<H", content)
            name, encoding, text = (_sized(content).decode() for _ in range(3))
            schemas[number] = name, text if encoding == "ros2msg" else ""
        elif opcode == 4:
            number, schema = _unpack("<HH", content)
            topics[number] = Topic(_sized(content).decode(), *schemas.get(schema, ("", "")))
        elif opcode == 5:
            number, _, recorded, _ = _unpack("<HIQQ", content)
            yield topics[number], recorded, content.read()


def _mcap_records(file: BinaryIO, *, in_chunk: bool = False) -> Iterator[tuple[int, BinaryIO]]:
    while len(head := file.read(9)) == 9:
        opcode, length = struct.unpack("<BQ", head)
        data = file.read(min(length, MAX_RECORD_BYTES))
        content = io.BytesIO(data)
        if opcode == 6 and not in_chunk:
            content.seek(28)
            compression = _sized(content)
            content.seek(8, io.SEEK_CUR)
            yield from _mcap_records(_inflated(content.read(), compression), in_chunk=True)
        elif opcode and len(data) == length:
            yield opcode, content
        else:
            return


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
        (length,) = _unpack("<I", file)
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


def _unpack(layout: str, file: BinaryIO) -> tuple[Any, ...]:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def _sized(file: BinaryIO) -> bytes:
    """Bytes that follow their 32-bit length; none at the file's end."""
    return file.read(min(int.from_bytes(file.read(4), "little"), MAX_RECORD_BYTES))
