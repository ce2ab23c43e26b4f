"""Whole metadata maps as JSON objects, in which each value keeps its type."""

import numpy as np
import pyarrow as pa

from nutch_bridge.hadoop.writable import read_text, read_vint
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, wide
from nutch_bridge.kernels.jsontext import Json, grouped, joined, objects
from nutch_bridge.kernels.memory import i32
from nutch_bridge.kernels.strings import Positions, gather, layout_of, offsets_of, texts
from nutch_bridge.nutch import metadata as kinds
from nutch_bridge.nutch.metadata import Stack, next_entry, open_map

PROTOCOL_STATUSES = {
    1: "success",
    2: "failed",
    10: "proto_not_found",
    11: "gone",
    12: "moved",
    13: "temp_moved",
    14: "notfound",
    15: "retry",
    16: "exception",
    17: "access_denied",
    18: "robots_denied",
    19: "redir_exceeded",
    20: "notfetching",
    21: "notmodified",
    22: "wouldblock",
    23: "blocked",
}
_PROTOCOL_NAMES = pa.array([PROTOCOL_STATUSES.get(code, "unknown") for code in range(256)])

_NUMBERS = {kinds.BOOLEAN: "?", kinds.BYTE: "i1", kinds.SHORT: "i2", kinds.INT: "i4", kinds.LONG: "i8"}
_NUMBERS |= {kinds.FLOAT: "f4", kinds.DOUBLE: "f8"}

_ENTRY = np.dtype(
    [("number", np.int64), *((name, np.int32) for name in ("key_start", "key_end", "kind", "start", "end"))]
)
_RANGE = np.dtype([("start", np.int32), ("end", np.int32)])


def metadata_json(buf: Bytes, starts: Positions, ends: Positions) -> Json:
    """A JSON object for each map. A decoder must have checked the maps. An empty range is an empty map.

    Bytes, and values of a plugin's own class, are given in hex. If the end of a plugin's value cannot
    be found, its hex includes the entries that follow.
    """
    starts, ends = np.ascontiguousarray(starts), np.ascontiguousarray(ends)
    entries, offsets = scratch(int((ends - starts).sum()) // 2, _ENTRY), scratch(len(starts) + 1, np.int32)
    _list_entries(buf, starts, ends, entries, offsets, kinds.new_stack())
    entries = entries[: offsets[-1]]
    order = np.argsort(entries["kind"].astype(np.uint8), kind="stable")
    by_kind = np.split(entries.take(order), np.flatnonzero(np.diff(entries["kind"][order])) + 1)
    members = [joined(texts(buf, some, "key"), ":", _values(buf, some)) for some in by_kind]
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return grouped(pa.concat_arrays(members).take(places), offsets, "{}")


def properties_json(buf: Bytes, properties: Rows, count: int) -> Json:
    """For each of `count` records, an object that has a list of values for each name."""
    firsts = np.flatnonzero(np.diff(properties["name_start"], prepend=-1))
    values = pa.ListArray.from_arrays(np.append(firsts, len(properties)).astype(np.int32), texts(buf, properties))
    names = properties[firsts]
    return grouped(joined(texts(buf, names, "name"), ":", values), offsets_of(names["record"], count), "{}")


def _values(buf: Bytes, entries: Rows) -> pa.Array:
    """The values of entries that are all of one kind."""
    kind, starts, ends = int(entries["kind"].max(initial=0)), entries["start"], entries["end"]
    if kind in _NUMBERS:
        return _numbers(buf, starts, _NUMBERS[kind])
    match kind:
        case kinds.TEXT:
            return texts(buf, entries)
        case kinds.VINT | kinds.VLONG:
            return pa.array(entries["number"])
        case kinds.NULL:
            return pa.nulls(len(entries))
        case kinds.MAP:
            return metadata_json(buf, starts, ends)
        case kinds.PROTOCOL_STATUS:
            return _protocol_statuses(buf, starts, ends)
    return gather(buf, starts + 4 if kind == kinds.BYTES else starts, ends)  # BYTES starts with its length


def _numbers(buf: Bytes, starts: Positions, code: str) -> pa.Array:
    stored = np.dtype(">" + code)
    return pa.array(layout_of(gather(buf, starts, starts + stored.itemsize))[0].view(stored).astype(code))


def string_arrays(buf: Bytes, starts: Positions, ends: Positions) -> pa.ListArray:
    """The string array in each range. A decoder must have checked them."""
    args, offsets = scratch(int((ends - starts).sum()) // 4, _RANGE), scratch(len(starts) + 1, np.int32)
    _list_args(buf, np.ascontiguousarray(starts), args, offsets)
    return pa.ListArray.from_arrays(offsets, texts(buf, args[: offsets[-1]]))


def _protocol_statuses(buf: Bytes, starts: Positions, ends: Positions) -> Json:
    return objects(
        pa.record_batch(
            {
                "code": pa.array(buf[starts + 1]),
                "name": _PROTOCOL_NAMES.take(buf[starts + 1]),
                "last_modified": _numbers(buf, starts + 2, "i8"),
                "args": string_arrays(buf, starts + kinds.STATUS_ARGS_AT, ends),
            }
        )
    )


@kernel
def _list_entries(
    buf: Bytes, starts: Positions, ends: Positions, entries: Rows, offsets: Positions, stack: Stack
) -> None:
    count = offsets[0] = 0
    for index in range(len(starts)):
        map_at, end = wide(starts[index]), wide(ends[index])
        left, pos = open_map(buf, map_at, end)
        while left and pos < end:
            left -= 1
            entry = entries[count]
            entry.key_start, entry.key_end, kind, start, after = next_entry(buf, map_at, pos, end, left, stack)
            if after > end:
                kind, start, after = kinds.FOREIGN, start or pos, end
            if kind == kinds.TEXT:
                start = read_text(buf, start, after)[0]
            entry.kind, entry.start, entry.end, entry.number = kind, start, after, read_vint(buf, start, after)[0]
            count += 1
            pos = after
        offsets[index + 1] = count


@kernel
def _list_args(buf: Bytes, starts: Positions, args: Rows, offsets: Positions) -> None:
    count = offsets[0] = 0
    for index in range(len(starts)):
        pos = starts[index] + 4
        for _ in range(i32(buf, pos - 4)):
            args[count].start = pos + 4
            args[count].end = pos = pos + 4 + max(i32(buf, pos), 0)
            count += 1
        offsets[index + 1] = count
