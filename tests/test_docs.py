"""The manual's Python runs, its links hold, and `help()` and --help describe every parameter."""

import inspect
import pydoc
import re
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from typer.main import get_command

import keenmeans
from keenmeans._choice import KChoice
from keenmeans._cli import commands, main
from keenmeans._tables.model import Model
from keenmeans._tables.result import Segmentation

ROOT = Path(__file__).parent.parent
_BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if "```python" in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    blocks = list(_BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is not closed"
    try:
        for block in blocks:
            padding = "\n" * text.count("\n", 0, block.start(2))  # tracebacks give the page's lines
            exec(compile(padding + dedent(block[2]), page, "exec"), namespace)
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    broken = []
    for file, anchor in links:
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append((file, anchor))
    assert broken == []


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_model_file_in_the_manual_labels_rows(tmp_path):
    text = (ROOT / "docs/model-file.md").read_text(encoding="utf-8")
    (tmp_path / "model.json").write_text(text.split("```json")[1].split("```")[0], encoding="utf-8")
    (tmp_path / "new.csv").write_text("Country,Spend\nUK,10\nFR,200\nIE,900\nUK,200\n")
    assert keenmeans.load_model(tmp_path).predict(tmp_path / "new.csv").tolist() == [1, 2, 1]


def public_callables():
    named = [getattr(keenmeans, name) for name in keenmeans.__all__]
    found = [*named, *(getattr(keenmeans.plot, name) for name in keenmeans.plot.__all__)]
    for owner in [*filter(inspect.isclass, named), KChoice, Segmentation]:
        found += [
            method
            for name, method in inspect.getmembers(owner, callable)
            if not name.startswith("_") and method.__module__.startswith("keenmeans")
        ]
    found += [Model.predict, Model.apply, Model.export, Model.to_json, Model.save]
    return list(dict.fromkeys(found))


def undescribed(names, thing):
    """The names that help() neither quotes nor lists with words on them. A signature is neither."""
    text = pydoc.render_doc(thing, renderer=pydoc.plaintext)
    text = re.sub(r"(?m)^ \|", "", text.partition("Method resolution order:")[0])
    # An entry has its words indented below it, or on its own line as a sentence.
    entries = re.findall(r"(?m)^( +)(\w+(?:, \w+)*)(?: : .*\.$|(?: : .*)?\n\1 +\S)", text)
    described = {name for _, listed in entries for name in listed.split(", ")}
    described |= {*re.findall(r"`(\w+)`", text), *re.findall(r"\bX\b", inspect.getdoc(thing))}
    return set(names) - described


@pytest.mark.parametrize("thing", public_callables(), ids=lambda thing: thing.__qualname__)
def test_help_describes_every_parameter(thing):
    assert inspect.getdoc(thing)
    assert not undescribed(inspect.signature(thing).parameters.keys() - {"self"}, thing)


def test_a_parameter_without_words_is_noticed():
    def function(bare, typed, explained, quoted):
        """Use `quoted`.

        typed : int
        explained : int
            Words.
        """

    assert undescribed(["bare", "typed", "explained", "quoted"], function) == {"bare", "typed"}


COMMANDS = get_command(commands.app).commands


@pytest.mark.parametrize(
    ("command", "function"),
    [("segment", keenmeans.segment), ("rfm", keenmeans.rfm), ("apply", Model.apply)],
)
def test_help_describes_the_keywords_that_a_command_passes_on(command, function):
    options = {option.name for option in COMMANDS[command].params} - commands._OWN_OPTIONS
    assert "time_zone" in options
    assert not undescribed(options, function)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_explains_every_option(command, capsys):
    assert main([command, "--help"]) == 0
    shown = "".join(capsys.readouterr().out.split())
    for option in COMMANDS[command].params:
        assert option.help and "".join(option.help.split()) in shown, option.name


def test_help_on_the_package_needs_no_extra(run_python):
    code = """
        import pydoc, sys
        sys.modules.update(dict.fromkeys(["matplotlib", "PIL", "chardet", "jinja2", "typer"]))
        import keenmeans
        print(pydoc.render_doc(keenmeans, renderer=pydoc.plaintext).count("class KMeans("))
    """
    assert run_python(code).split() == ["1"]
