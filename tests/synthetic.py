"""Writes Hadoop and Nutch files that no sample crawl has: odd values, odd shapes and damage."""

import shutil
import struct
import zlib

from tests.truth import CRAWLS, NOW

CRAWL_DATUM = "org.apache.nutch.crawl.CrawlDatum"
HOST_DATUM = "org.apache.nutch.hostdb.HostDatum"
ZLIB = "org.apache.hadoop.io.compress.DefaultCodec"
SYNC = bytes(range(101, 117))
MARKER = b"\xff" * 4 + SYNC
NOW_MS = int(NOW.timestamp() * 1000)
MONTH = 2_592_000


def vint(number):
    if -112 <= number <= 127:
        return struct.pack("b", number)
    magnitude, base = (number, -112) if number > 0 else (~number, -120)
    size = (magnitude.bit_length() + 7) // 8
    return struct.pack("b", base - size) + magnitude.to_bytes(size)


def text(value):
    data = value if isinstance(value, bytes) else value.encode()
    return vint(len(data)) + data


def protocol_status(code):
    return "org.apache.nutch.protocol.ProtocolStatus", struct.pack(">bbqi", 2, code, 0, -1)


def map_writable(entries):
    """Values are str, int, float, dict, or a class name with its bytes."""
    classes, body = {}, b""
    for key, value in entries.items():
        body += b"\x8c" + text(key)
        match value:
            case str():
                body += b"\x8c" + text(value)
            case int():
                body += b"\x85" + struct.pack(">i", value)
            case float():
                body += b"\x84" + struct.pack(">f", value)
            case dict():
                body += b"\x87" + map_writable(value)
            case (int(class_id), payload):
                body += bytes([class_id]) + payload
            case (name, payload):
                body += bytes([classes.setdefault(name, len(classes) + 1)]) + payload
    table = b"".join(struct.pack(">bH", number, len(name)) + name.encode() for name, number in classes.items())
    return bytes([len(classes)]) + table + struct.pack(">i", len(entries)) + body


def datum(status=2, *, fetched=NOW_MS - 1000, interval=MONTH, retries=0, score=1.0, metadata=None, version=7):
    fixed = struct.pack(">bbqbifqb", version, status, fetched + 1000 * interval, retries, interval, score, 0, 0)
    return fixed + (b"\1" + map_writable(metadata) if metadata else b"\0")


def host_datum(*, fetched=0, unfetched=0, dns=0, homepage="", width="q", metadata=None):
    counters = struct.pack(f">8{width}", dns, 0, unfetched, fetched, 0, 0, 0, 0)
    return struct.pack(">fq", 0, 0) + text(homepage) + counters + map_writable(metadata or {})


def properties(entries):
    """Nutch's Metadata. Each name has a value or a list of values."""
    lists = {name: [values] if isinstance(values, str) else values for name, values in entries.items()}
    return counted(text(name) + counted(map(text, values)) for name, values in lists.items())


def counted(items):
    items = list(items)
    return struct.pack(">i", len(items)) + b"".join(items)


def links(pairs, flag=b"\0"):
    """`flag` follows each link. It is empty in old releases."""
    return counted(text(url) + text(anchor) + flag for url, anchor in pairs)


def parse_data(*, major=1, outlinks=(), headers=None, tags=None, flag=b"\0"):
    status = struct.pack(">bbbhi", 5, 2, major, 0, -1)
    return status + text("A title") + links(outlinks, flag) + properties(headers or {}) + properties(tags or {})


def content(url, body=b"some body"):
    return struct.pack(">i", -1) + text(url) * 2 + struct.pack(">i", len(body)) + body + text("text/html") + bytes(4)


def header(value_class=CRAWL_DATUM, codec=None, blocks=False):
    classes = text("org.apache.hadoop.io.Text") + text(value_class)
    return b"SEQ\6" + classes + bytes([bool(codec), blocks]) + (text(codec) if codec else b"") + bytes(4) + SYNC


def sequence_file(records, value_class=CRAWL_DATUM, codec=None, compress=zlib.compress):
    pieces = [header(value_class, codec)]
    for number, (url, value) in enumerate(records, 1):
        key, stored = text(url), compress(value) if codec else value
        pieces += [struct.pack(">ii", len(key) + len(stored), len(key)), key, stored, MARKER * (number % 7 == 0)]
    return b"".join(pieces)


def block(records, compress=zlib.compress):
    keys, values = [text(url) for url, _ in records], [value for _, value in records]
    buffers = [b"".join(vint(len(k)) for k in keys), b"".join(keys), b"".join(vint(len(v)) for v in values)]
    return MARKER + vint(len(records)) + b"".join(text(compress(buffer)) for buffer in [*buffers, b"".join(values)])


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_crawldb(crawl, records):
    """`records` maps URLs to datums."""
    write(crawl / "crawldb/current/part-r-00000/data", sequence_file(records.items()))
    return crawl


def write_hostdb(crawl, records):
    write(crawl / "hostdb/current/part-r-00000", sequence_file(records.items(), HOST_DATUM))
    return crawl


def write_segment(folder, pages, listed, parses=None, part="part-r-00000"):
    """`pages` maps the URLs that were fetched to their times. `listed` is the fetch list."""
    parses = dict.fromkeys(pages, parse_data()) if parses is None else parses
    outputs = {
        f"crawl_generate/{part}": sequence_file([(url, datum(1)) for url in listed]),
        f"crawl_fetch/{part}/data": sequence_file([(u, datum(0x21, fetched=t, interval=0)) for u, t in pages.items()]),
        f"content/{part}/data": sequence_file([(u, content(u)) for u in pages], "org.apache.nutch.protocol.Content"),
        f"parse_data/{part}/data": sequence_file(parses.items(), "org.apache.nutch.parse.ParseData"),
    }
    for name, data in outputs.items():
        write(folder / name, data)


def copy_crawl(name, folder, *, checksums=True):
    """A sample crawl that a test may damage."""
    ignore = shutil.ignore_patterns("truth", *([] if checksums else [".*.crc"]))
    return shutil.copytree(CRAWLS / name, folder / "crawl", ignore=ignore)
