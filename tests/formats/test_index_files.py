"""A project's page in JSON, and the files that it names."""

import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.tags import parse_tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from envgen.formats import simple_index
from envgen.formats.release_files import ProjectFiles, files_of
from envgen.formats.simple_index import Link

FILE = {"filename": "a-1.zip", "url": "a-1.zip#x"}


def page(*files):
    return json.dumps({"files": files}).encode()


@pytest.mark.parametrize(
    ("given_fields", "expected"),
    [
        ({"hashes": {"sha256": "AB" * 32}}, {"sha256": "ab" * 32, "href": "a-1.zip"}),
        ({"hashes": {"sha256": "ab"}}, {"sha256": ""}),
        ({"hashes": []}, {"sha256": ""}),
        ({"hashes": None, "size": None, "requires-python": None}, {"sha256": "", "size": 0, "requires_python": ""}),
        ({"size": "12", "yanked": "broken", "unknown": [{}]}, {"size": 12, "yanked": True}),
        ({"yanked": "half an emoji: \ud83d", "score": float("nan")}, {"yanked": True}),
        ({"dist-info-metadata": {"sha256": "ab"}}, {"has_metadata": True}),
    ],
)
@pytest.mark.parametrize("start", [b"", codecs.BOM_UTF8])
def test_fields_as_servers_spell_them(given_fields, expected, start):
    (link,) = simple_index.parse(start + page(FILE | given_fields), "application/json").links
    assert {name: getattr(link, name) for name in expected} == expected


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b"\xff", page({}), page(1), page(FILE | {"hashes": "a"})])
def test_json_that_is_no_list_of_files(body):
    with pytest.raises(ValueError):
        simple_index.parse(body, "application/json")


def test_an_empty_list_that_is_written_as_a_mapping():
    assert simple_index.parse(b'{"files": {}}', "application/json").links == []


@given(
    st.sampled_from(["my_lib", "My.Lib", "my", "other"]),
    st.sampled_from(["1", "1.0rc1", "2!3.0+cu118", "0.1.post2"]),
    st.sampled_from(["", "-1", "-20_x"]),
    st.sampled_from(["py2.py3-none-any", "cp312-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64"]),
)
def test_a_wheels_name_is_read_as_packaging_reads_it(spelled, version, build, tag):
    file = f"{spelled}-{version}{build}-{tag}.whl"
    name, its_version, its_build, tags = parse_wheel_filename(file)
    found = [(each[0], parse_tag(each[2]), each[3]) for each in files_of("my-lib", [Link(file, file)])]
    assert found == ([(its_version, tags, its_build[0] if its_build else 0)] if name == "my-lib" else [])


@pytest.mark.parametrize(
    "file", ["a-1-py3-none-an y.whl", "a-1-py3-none-../x.whl", "a-x-py3-none-any.whl", "a-1-x-py3-none-any.whl", "a-1"]
)
def test_other_names_are_left_out(file):
    assert list(files_of("a", [Link(file, file)])) == []


def test_what_holds_for_a_release_whatever_the_order_of_its_files():
    links = [
        Link("a-1-py3-none-win_amd64.whl", "", uploaded="2020-02", yanked=True),
        Link("a-2.tar.gz", "", yanked=True),
        Link("a-1.0.tar.gz", "", uploaded="2020-01"),
    ]
    listed, one, two = ProjectFiles(files_of("a", links)), Version("1"), Version("2")
    assert listed.uploads == {one: "2020-01", two: ""}
    assert listed.with_wheels == listed.with_library == listed.not_yanked == {one}
    assert listed.is_compiled
