"""Seeded property tests: each parser gives a value or a clear error, and reads back what was written."""

import contextlib
import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from envgen.backends.rattler import specs as conda_specs
from envgen.errors import InputError
from envgen.formats import requirements, simple_index, yamldoc
from envgen.formats.metadata import Metadata
from envgen.formats.text import decode, tidy
from envgen.lock import file
from envgen.project import Project
from envgen.solve.target import Target


def soup(*words):
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=9).map("".join)


SPECS = soup(
    "numpy",
    "a_b",
    "1.2",
    "=",
    "==",
    ">=",
    "<",
    ",",
    " ",
    "*",
    "[x]",
    "::",
    "|",
    ";",
    ' os_name == "nt"',
    "-r",
    "-e ",
    "git+https://example.org/r",
    "@",
    "#egg=z",
    "./",
    ".whl",
    "--pre",
    "+cu1",
    "file:",
    "${A}",
    "(",
    ")",
)
KEYS = st.sampled_from(
    [
        "python",
        "cuda",
        "conda",
        "pip",
        "groups",
        "variables",
        "channels",
        "extends",
        "build",
        "source",
        "tensorflow",
        "platforms",
        "sel(win)",
        "dependencies",
        "package",
        "metadata",
        "as-of",
    ]
)
TREES = st.recursive(
    SPECS | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
LOCK = Project.builtin().lock_file("tf22-system-cuda").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "word", ["plain", "café", "Größe", "°C", "5 €", "“so”…", "окружение", "深度学习", "🚀", "─" * 60]
)
@pytest.mark.parametrize(
    "form",
    ["description: {}\npip: [numpy]\n", "# {}\nnumpy>=1.16,<1.19\nscipy\n", LOCK + "# {}\n"],
    ids=["value", "comment", "large"],
)
def test_text_survives_each_encoding(form, word, encoding):
    text = form.replace("{}", word).encode(encoding, "ignore").decode(encoding)
    assert tidy(decode(text.replace("\n", "\r\n").encode(encoding), "file")) == text


@pytest.mark.parametrize("sign", "→✅\u00ad\u200b\u200e\u2060")
@pytest.mark.parametrize(
    "form", ["six{}\n", "idna\nsix==1.16 # a{}\n", "description: a{}b\npip: [numpy, scipy<1.13]\n"]
)
@pytest.mark.parametrize("ending", ["", "\n"])
def test_utf8_with_one_unusual_sign_is_not_taken_for_another_encoding(form, sign, ending):
    text = form.format(sign) + ending
    assert decode(text.encode(), "file") == text


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("数値計算のため、古い版に固定", "shift_jis"),
        ("Ťažké: neměnit, ať to běží", "cp1250"),
        ("固定版本請勿更改", "gbk"),
    ],
)
def test_a_comment_in_another_encoding_does_no_harm(project, comment, encoding):
    recipe = project.recipe("conda: [numpy=1.18]\npip: [tqdm==4.66.0, requests]\n")
    project("generate")
    clean = project.files()
    recipe.write_bytes(f"# {comment}\n{recipe.read_text()}".encode(encoding))
    project("generate")
    assert project.files() == clean


@given(st.dictionaries(st.text(min_size=1).filter(lambda key: key != "<<"), st.lists(st.text() | SPECS)))
@example({"-\xa0": ["note:\xa0a"]})
def test_yaml_reads_back(data):
    assert yamldoc.parse(yamldoc.dump(data), "file") == data


@given(
    soup("a", ": ", "- ", "\n", "  ", "[", "]", "{", "}", "&a ", "*a", '"', "? ", "<<", "!x ", "---", "\t", "|", "%")
)
def test_any_yaml_gives_a_value_or_a_located_error(text):
    try:
        yamldoc.parse(text, "file")
    except InputError as error:
        assert error.where.startswith("file")


def test_sound_input_is_not_refused():
    """The properties here accept a refusal, so they would all hold of a parser that refused everything."""
    assert yamldoc.parse("a: [b]", "file") == {"a": ["b"]}
    assert [str(parse("numpy>=1.2")) for parse in (conda_specs.parse_strictly, requirements.parse_spec)] == [
        "numpy>=1.2"
    ] * 2
    needs = Metadata("Name: a\nRequires-Dist: numpy\n").needs(Target("win-64", "3.9.0").markers)
    assert [spec.name for spec in needs.requires] == ["numpy"]
    assert len(simple_index.parse(b'<a href="a-1.tar.gz">', "text/html").links) == 1
    assert file.loads(LOCK, "lock").platforms


@settings(max_examples=1500)
@given(SPECS)
@example('lib == "1"::numpy')
@example("lib_")
@example("file:a%1fb")
@example("file:a%0fb")
def test_a_spec_reads_back_as_one_line(text):
    for parse in (conda_specs.parse_strictly, requirements.parse_spec):
        try:
            spec = parse(text)
        except InputError:
            continue
        assert parse(str(spec)) == spec
        assert "\n" not in str(spec)


@given(st.lists(SPECS), SPECS)
def test_any_metadata_and_index_page_can_be_read(lines, extra):
    text = "Name: a\n" + "".join(f"Requires-Dist: {line}\n" for line in lines)
    needs = Metadata(text).with_egg_requirements(f"[{extra}]\n{extra}").needs(Target("win-64", "3.9.0").markers)
    assert all(spec.name and not spec.marker for spec in needs.requires)
    assert len(simple_index.parse("".join(f'<a href="{line}">' for line in lines).encode(), "text/html").links) <= len(
        lines
    )


@settings(max_examples=150)
@given(st.integers(0, LOCK.count("\n") - 1), SPECS | st.sampled_from(["[]", "{}", "-1", "[[a]]", "{a: b}"]))
def test_a_mangled_lock_is_refused_or_reads_back(number, value):
    lines = LOCK.split("\n")
    lines[number] = lines[number].rpartition(" ")[0] + f" {value}"
    with contextlib.suppress(InputError):
        lock = file.loads("\n".join(lines), "lock")
        assert file.loads(file.dumps(lock), "lock") == lock


@settings(max_examples=200)
@given(document=st.dictionaries(KEYS, TREES, max_size=4))
def test_any_recipe_or_import_ends_in_a_result_or_an_error(project, document):
    shutil.rmtree(project.root / "locks", ignore_errors=True)
    shutil.rmtree(project.root / "recipes", ignore_errors=True)
    (path := project.recipe("")).write_text(yamldoc.dump(document))
    for command, made in (
        (["generate", "app"], "locks/app"),
        (["import", path, "--name", "other"], "recipes/other.yml"),
    ):
        result = project(*command, code=None)
        outcome = (result.code, "error: " in result.err, (project.root / made).exists())
        assert outcome in ((0, False, True), (2, True, False)), result.err


@given(lines=st.lists(SPECS, max_size=5), first=st.sampled_from(["", "@EXPLICIT", "# conda create --name"]))
def test_any_list_imports_to_a_valid_recipe_or_is_refused(project, lines, first):
    shutil.rmtree(project.root / "recipes", ignore_errors=True)
    (project.root / "source").write_text("\n".join([first, *lines]))
    result = project("import", "source", "--name", "app", code=None)
    if result.code == 0:
        project("generate", "app")
    else:
        assert (result.code, project.files("recipes")) == (2, {})
        assert "no package could be read" in result.err or "is not a kind of file" in result.err


@given(soup("a", "a_b", "[x]", " ", "(", ")", ">=1", "<2", "==1.*", ",", "-", ".zip"), st.sampled_from(["x", "A_b.c"]))
def test_a_requirement_of_one_extra_means_the_same_however_its_marker_is_spelled(spec, extra):
    markers = Target("linux-64", "3.12.0", "2.28").markers
    plain, other = (f"Requires-Dist: a{spec}; {marker}\n" for marker in (f"extra == '{extra}'", f"'{extra}' == extra"))
    assert Metadata(plain).needs(markers) == Metadata(other).needs(markers)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a" * 2001, "2,000 characters"),
        ("a; " + "(" * 31 + "os_name == 'nt'" + ")" * 31, "30 pairs"),
        ("num\u00adpy", "U+00AD"),
    ],
)
def test_a_pip_line_that_is_refused_unread_says_why(line, said):
    with pytest.raises(InputError, match="this line") as refusal:
        requirements.parse_line(line)
    assert said in refusal.value.hint
