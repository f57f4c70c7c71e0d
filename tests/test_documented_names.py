"""Every command, option, setting, Python name and SQL name that the user docs mention exists."""

import pkgutil
import re
import tomllib
from collections import defaultdict
from inspect import get_annotations, signature

import pytest
from typer.main import get_command

import patstore
from patstore.alignment.statements import TRANSFORMATIONS
from patstore.cli.main import app
from patstore.ingest.formats import notelist, volpiano
from patstore.ingest.tables.labels import ANNOTATION_COLUMNS
from patstore.stages.evaluate.protocols import _KINDS
from tests.references import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "warehouse" / "README.md",
    *sorted(
        set((ROOT / "docs").glob("*.md")) - {ROOT / "docs" / "architecture.md"}
    ),  # That is for maintainers.
]
COMMANDS = {
    name: {"--help", *(flag for option in command.params for flag in option.opts)}
    for name, command in get_command(app).commands.items()
}
# Values and examples, which look like names.
NOT_NAMES = (
    r"abc|bach|bundled|dask|file|n|reading|reels|rejected|unrelated|rest|whole_\w+|abc_against_abc2midi|stability|strains|trivial|significance\d|\w+_loss|\w+\d{4}|[cg]pu"
    r"|chant_id|node_id|id|incipit|region|year_collected|own_"
)
# What users' files call things, and what examples call their columns.
OF_OTHER_FORMATS = "dur copyof sameas oct.ges tonic volpiano chant_id id node_id incipit "
OF_OTHER_FORMATS += "polyphonic year_collected region own_"
OF_OTHER_LIBRARIES = {
    *OF_OTHER_FORMATS.split(),
    "config",
    "query",
    "forward",
    "network.distance",
    "weights_only",
    "KeyboardInterrupt",
    "SystemExit",
    *("transpose", "sound", "shift", "octave", "middle"),  # ABC's.
}


def mentions(page):
    """What stands in backticks, and each line of code, outside the parts that are generated."""
    text = re.sub(r"<!-- (.+?) -->\n.*?<!-- end of \1 -->", "", page.read_text("utf-8"), flags=re.DOTALL)
    fenced = re.compile(r"^```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
    prose = fenced.sub("", text)
    lines = [*"".join(fenced.findall(text)).splitlines(), *re.findall(r"^    (\S.*)", prose, re.MULTILINE)]
    return re.findall(r"`([^`]+)`", prose), lines


def sql_names(warehouse):
    """The columns of each table and view, and the macros."""
    columns = defaultdict(set)
    for relation, column in warehouse.sql("select table_name, column_name from duckdb_columns()").rows():
        columns[relation].add(column)
    macros = warehouse.sql("from duckdb_functions() where not internal")["function_name"]
    return dict(columns), set(macros)


def python_names():
    """What the package exports, and its classes' attributes."""
    classes = [getattr(patstore, name) for name in patstore.__all__]
    return {*patstore.__all__, *(name for one in classes for name in [*vars(one), *get_annotations(one)])}


def unknown_in_command(words):
    """Of the words after `patstore`, the first if it is no command, else the options that it doesn't take."""
    if words[0] not in COMMANDS:
        return words[:1]
    flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words).split(" #")[0])
    return sorted(set(flags) - COMMANDS[words[0]])


def resolves(name):
    try:
        pkgutil.resolve_name(re.sub(r"^[Ww]arehouse\.", "patstore.Warehouse.", name))
    except AttributeError:
        return False
    return True


@pytest.fixture(scope="module")
def unknown_names(_built):
    """A function from a page to the names on it that don't exist."""
    warehouse = patstore.Warehouse(_built)
    columns, macros = sql_names(warehouse)
    recipe = tomllib.loads((ROOT / "pipelines" / "default.toml").read_text("utf-8"))
    words = {
        "patstore",
        *COMMANDS,
        *columns,
        *macros,
        *python_names(),
        *signature(patstore.Warehouse).parameters,
        *ANNOTATION_COLUMNS,
        *notelist.COLUMNS,
        *volpiano.COLUMNS,
        "attached",
        *TRANSFORMATIONS,
        *_KINDS,
    }.union(
        *columns.values(),
        *recipe.values(),
        *_KINDS.values(),
        *warehouse.sql("select feature_set, category from feature_catalog"),
    )
    options = set().union(*COMMANDS.values())
    keywords = {name for command in COMMANDS for name in signature(getattr(warehouse, command)).parameters}
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    # A pattern that captures a name, and whether that name exists.
    in_backticks = {
        r"^([a-z][a-z0-9_]*)$": lambda name: name in words or re.fullmatch(NOT_NAMES, name),
        r"^(\w+)\(": words.__contains__,
        r"^(\w+)=": {*keywords, *words}.__contains__,
        r"^(--[\w-]+)": options.__contains__,
        r"^\[(\w+)\]$": recipe.__contains__,
        r"^(\w+) (?:--|\[)": {*COMMANDS, "patstore"}.__contains__,
        r"^([a-z_]+\.[a-z_]+)$": lambda name: name.split(".")[1] in columns.get(name.split(".")[0], name),
    }
    anywhere = {
        r"(?<![\w/.])((?:patstore|[Ww]arehouse)\.(?!duckdb)\w+)": resolves,
        r"^make ([\w-]+)": targets.__contains__,
    }

    def unknown(page):
        spans, lines = mentions(page)
        found = [
            name
            for texts, rules in ((spans, in_backticks), (spans + lines, anywhere))
            for pattern, exists in rules.items()
            for text in texts
            for name in re.findall(pattern, text)
            if not exists(name) and name not in OF_OTHER_LIBRARIES
        ]
        commands = [text.split()[1:] for text in spans + lines if text.startswith("patstore ")]
        commands += [span.split() for span in spans if span.split()[0] in COMMANDS]
        return found + [name for command in commands for name in unknown_in_command(command)]

    return unknown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_names_on_a_page_exist(unknown_names, page):
    assert unknown_names(page) == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("`patstore dig`", "dig"),
        ("`dig --top 3`", "dig"),
        ("`--deep`", "--deep"),
        ("`check [--top N]`", "--top"),
        ("    patstore status --top 3", "--top"),
        ("```sh\nmake tea\n```", "tea"),
        ("```python\nwarehouse.dig()\n```", "warehouse.dig"),
        ("`patstore.Shed`", "patstore.Shed"),
        ("`dig(segment_id)`", "dig"),
        ("`depth=3`", "depth"),
        ("`tunes`", "tunes"),
        ("`songs.pitch`", "songs.pitch"),
        ("`[digging]`", "digging"),
    ],
)
def test_each_kind_of_wrong_name_is_noticed(unknown_names, tmp_path, text, name):
    (tmp_path / "page.md").write_text(text)
    assert unknown_names(tmp_path / "page.md") == [name]
