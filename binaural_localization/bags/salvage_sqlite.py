"""Reads a cut-off sqlite3 bag from its leaf pages (https://www.sqlite.org/fileformat.html).

SQLite reaches rows through inner pages, which it moves towards the end as the file grows, so a
cut can hide every row from it.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

from binaural_localization.bags.salvage import MAX_RECORD_BYTES, Record, Topic

_TABLE_LEAF = b"\x0d"
_NUMBER_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)


def scan_sqlite(file: BinaryIO) -> Iterator[Record]:
    file.seek(16)
    (page_size,) = struct.unpack(">H", file.read(2))
    pages = _Pages(file, 65536 if page_size == 1 else max(page_size, 512))
    topics: dict[int, Topic] = {}
    leaves = []
    for number in range(2, pages.count + 1):
        for place, (row, values) in enumerate(pages.rows(number, whole=False)):
            match values:
                case [_, int(), int(), bytes()]:
                    leaves.append((row, number))
                    break
                case [_, str(name), str(type_name), "cdr", *_]:
                    topics[row] = Topic(name, type_name)
                case _ if not place:
                    break
    for _, number in sorted(leaves):
        for _, values in pages.rows(number, whole=True):
            match values:
                case [_, int(topic), int(recorded), bytes(data)] if topic in topics:
                    yield topics[topic], recorded, data


class _Pages:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self._size = size
        self.count = file.seek(0, io.SEEK_END) // size

    def rows(self, number: int, *, whole: bool) -> Iterator[tuple[int, list[object]]]:
        """The id and values of each row on a leaf page. Unless `whole`, long values are cut."""
        page = self._read(number)
        if page[:1] != _TABLE_LEAF:
            return
        (cells,) = struct.unpack_from(">H", page, 3)
        for cell in struct.unpack_from(f">{cells}H", page, 8):
            length, at = _varint(page, cell)
            row, at = _varint(page, at)
            local = self._local_length(length)
            payload = bytearray(page[at : at + local])
            pointer = page[at + local : at + local + 4]
            while whole and len(payload) < min(length, MAX_RECORD_BYTES):
                following = int.from_bytes(pointer, "big")
                if not 0 < following <= self.count:
                    return
                overflow = self._read(following)
                pointer = overflow[:4]
                payload += overflow[4:]
            yield row, _values(bytes(payload))

    def _local_length(self, length: int) -> int:
        """How much of a row stands on its leaf; the rest is on a chain of overflow pages."""
        most, least = self._size - 35, (self._size - 12) * 32 // 255 - 23
        if length <= most:
            return length
        local = least + (length - least) % (self._size - 4)
        return local if local <= most else least

    def _read(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)


def _values(record: bytes) -> list[object]:
    header_end, at = _varint(record, 0)
    start = header_end
    values: list[object] = []
    while at < header_end:
        kind, at = _varint(record, at)
        size = _NUMBER_SIZES[kind] if kind < 12 else (kind - 12) // 2
        data, start = record[start : start + size], start + size
        if kind < 12:
            values.append(1 if kind == 9 else int.from_bytes(data, "big", signed=True))
        else:
            values.append(data.decode(errors="replace") if kind % 2 else data)
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends. No bag needs the ninth byte."""
    value = 0
    for end in range(at + 1, at + 9):
        value = value << 7 | data[end - 1] & 0x7F
        if data[end - 1] < 0x80:
            break
    return value, end
