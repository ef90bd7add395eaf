"""A record in conda-meta gives the same answers whether it is read in part or whole."""

import json

import pytest

from envgen.install.contents import Contents

RECORD = {
    "name": "lib",
    "sha256": "ab",
    "license": "MIT",
    "files": ["bin/lib"],
    "paths_data": {"paths": [{"_path": "share/é", "path_type": "hardlink", "sha256": "cd", "size_in_bytes": 1}]},
}
TEXT = json.dumps(RECORD)


def read(prefix, data):
    (prefix / "conda-meta").mkdir()
    (prefix / "conda-meta/lib-1-0.json").write_bytes(data)
    return Contents(prefix)


@pytest.mark.parametrize(
    "data",
    [TEXT.encode(), TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), json.dumps(RECORD | {"x": "/\udc80"}).encode()],
)
def test_a_record_is_whole_even_after_its_file_has_gone(tmp_path, data):
    record = read(tmp_path, data).conda["lib"]
    record.path.unlink()
    assert record.paths == {"bin/lib", "share/é"}
    assert record.files == {"bin/lib": "", "share/é": "cd"}
    assert record.data.items() >= RECORD.items()


@pytest.mark.parametrize(
    "data",
    [
        *(b"", b"[]", b"{}", TEXT[:-1].encode(), TEXT.encode().replace(b"MIT", b"M\xffT")),
        TEXT.replace("_path", "path").encode(),
        json.dumps(RECORD | {"files": [1]}).encode(),
        json.dumps(RECORD | {"paths_data": [1]}).encode(),
    ],
)
def test_damage_is_noticed_in_any_part_of_a_record(tmp_path, data):
    contents = read(tmp_path, data)
    assert (contents.conda, contents.unreadable) == ({}, [tmp_path / "conda-meta/lib-1-0.json"])
