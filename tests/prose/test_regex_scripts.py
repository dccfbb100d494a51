import pytest

from prose.macros import Macros
from prose.regex_scripts import ScriptRunner, Source, Stage, find_faults, read_scripts
from prose.variables import Key, Variables


def run(text, find, replacement, *, stage=Stage.STORE, depth=None, macros=None, **more):
    script = {"findRegex": find, "replaceString": replacement, "placement": [2]} | more
    macros = macros or Macros("Mei", "A.a")
    runner = ScriptRunner(read_scripts([script]))
    return runner.run(text, macros, Source.CHARACTER, stage, limit=20_000, depth=depth)


@pytest.mark.parametrize(
    ("text", "find", "replacement", "more", "wanted"),
    [
        ("a A a", "a", "b", {}, "b A a"),
        ("a A a", "/a/gi", "b", {}, "b b b"),
        ("hp 7", r"/(\w+) (?<n>\d)(x)?/", "$2 $<n> {$1}$3$9 {{MATCH}}", {}, "7 7 {hp} hp 7"),
        ("(Mei: hi)", r"/\(.*\)/", "$0", {"trimStrings": ["{{char}}: ", "(", ")"]}, "hi"),
        ("Axa A.a", "/{{user}}/g", "you", {"substituteRegex": 1}, "Axa you"),
        ("say {{char}}", "/say (.*)/", "{{char}}: $1", {}, "Mei: {{char}}"),
        ("a", "a", "b", {"disabled": True}, "a"),
        ("a", "a", "b", {"placement": [1]}, "a"),
        ("a", "a", "b", {"markdownOnly": True}, "a"),
        ("a", "a", "b", {"minDepth": None, "maxDepth": -1, "trimStrings": None}, "b"),
    ],
)
def test_a_script_replaces_what_it_finds(text, find, replacement, more, wanted):
    assert run(text, find, replacement, **more) == wanted


def test_a_script_keeps_to_its_depths():
    limits = {"promptOnly": True, "minDepth": 1, "maxDepth": 2, "stage": Stage.PROMPT}
    assert [run("a", "a", "b", depth=depth, **limits) for depth in range(4)] == list("abba")


def test_found_words_are_quoted_on_their_way_into_a_variable():
    macros = Macros(variables=Variables())
    assert run("mood=[sad]", "/mood=(.*)/", "{{setvar::mood::$1}}", macros=macros) == ""
    assert macros.changes == {Key("mood"): "(sad)"}


@pytest.mark.parametrize(
    ("find", "replacement", "why"),
    [
        ("/(a|aa)+$/", "", "is too slow"),
        ("/a/g", "{{incvar::n}}" + "x" * 1000, "would make a text longer than 20,000 characters"),
        ("/(a/", "", "can't be used: missing )"),
    ],
)
def test_a_script_that_fails_changes_nothing_and_says_why(find, replacement, why):
    macros, text = Macros(variables=Variables(), warnings=[]), "a" * 60 + "!"
    assert run(text, find, replacement, macros=macros, scriptName="Bad") == text
    assert macros.warnings == [f"The regex script “Bad” {why}, so it was skipped."]
    assert not macros.changes


def test_a_broken_script_is_a_fault_unless_it_is_off():
    assert list(find_faults([{"findRegex": "(", "disabled": True}, {"minDepth": "x"}, 3])) == [
        "Regex script 2 can't be used: its minDepth isn't valid.",
        "Regex script 3 can't be used: its form isn't valid.",
    ]
