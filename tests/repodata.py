"""One subdir of a Conda channel, in each form that channels publish. `records` maps a file's name to its record."""

import hashlib
import json

import msgpack
import zstandard

PLAIN, ZST, SHARD_INDEX = "repodata.json", "repodata.json.zst", "repodata_shards.msgpack.zst"
# A channel that has a newer form keeps the older ones, as conda-forge does.
FORMS = {"json": (PLAIN,), "zst": (PLAIN, ZST), "shards": (PLAIN, ZST, SHARD_INDEX)}


def _by_format(records):
    return {
        "packages": {file: record for file, record in records.items() if not file.endswith(".conda")},
        "packages.conda": {file: record for file, record in records.items() if file.endswith(".conda")},
    }


def _packed(data):
    return zstandard.compress(msgpack.packb(data))


def plain(subdir, records):
    return json.dumps({"info": {"subdir": subdir}, **_by_format(records)}).encode()


def compressed(subdir, records):
    return zstandard.compress(plain(subdir, records))


def shards(records):
    """Each package name's shard, as CEP 16 has it: digests are bytes there, and not text."""
    named = {}
    for file, record in records.items():
        digests = {key: bytes.fromhex(record[key]) for key in ("sha256", "md5") if key in record}
        named.setdefault(record["name"], {})[file] = record | digests
    return {name: _packed({**_by_format(own), "removed": []}) for name, own in named.items()}


def shard_file(shard):
    return f"{hashlib.sha256(shard).hexdigest()}.msgpack.zst"


def shard_index(subdir, records, shards_base_url):
    info = {"subdir": subdir, "base_url": "", "shards_base_url": shards_base_url}
    digests = {name: hashlib.sha256(shard).digest() for name, shard in shards(records).items()}
    return _packed({"version": 1, "info": info, "shards": digests})
