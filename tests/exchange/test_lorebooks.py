import pytest

from tests.exchange.files import make_character, make_chunk, make_png, read


def check(card, **expected):
    assert {name: getattr(card, name) for name in expected} == expected


def read_world_info(**entry):
    return read({"entries": {"7": {"uid": 7, "key": ["eel"], "content": "Eels run."} | entry}})


def read_embedded(book=None, **entry):
    entries = [{"keys": ["eel"], "content": "Eels run."} | entry]
    return read(make_character(character_book={"entries": entries} | (book or {})))


def test_story_cards_match_inside_words_and_keep_deliberate_spaces():
    entry = {"keys": "eel, weir,, ox ,net", "value": "Eels run.", "title": "Eels", "type": "fauna"}

    [card] = read([entry | {"description": "Check this.", "metadata": {"a": 1}}]).cards

    check(card, keys=["eel", "weir", " ox ", "net"], match_inside_words=True)
    check(card, title="Eels", text="Eels run.", type="fauna", notes="Check this.")
    assert card.extras["metadata"] == {"a": 1}


def test_a_script_calls_a_story_card_s_text_its_entry():
    check(read([{"id": 3, "keys": "eel", "entry": "Eels run."}]).cards[0], text="Eels run.")


def test_world_info_brings_every_option():
    bundle = read_world_info(
        keysecondary=["dusk"], selectiveLogic=3, order=7, probability=40, disable=True, sticky=2,
        cooldown=3, delay=4, scanDepth=9, caseSensitive=True, matchWholeWords=False, role=None,
        excludeRecursion=True, preventRecursion=True, delayUntilRecursion=True, constant=True,
    )  # fmt: skip

    [card] = bundle.cards
    check(card, secondary_keys=["dusk"], secondary_logic="all", order=7, priority=7, probability=40)
    check(card, enabled=False, always_on=True, sticky=2, cooldown=3, delay=4, scan_depth=9)
    check(card, case_sensitive=True, match_inside_words=True, fires_others=False)
    check(card, exclude_recursion=True, delay_until_recursion=1)
    assert not bundle.kept


@pytest.mark.parametrize(("number", "logic"), [*enumerate(["any", "not_all", "not_any", "all"])])
def test_secondary_logic_goes_by_sillytavern_s_numbers(number, logic):
    check(read_world_info(selectiveLogic=str(number)).cards[0], secondary_logic=logic)


def test_options_that_are_switched_off_have_no_effect():
    bundle = read_world_info(
        keysecondary=["x"], selective=False, probability=5, useProbability=False
    )

    check(bundle.cards[0], secondary_keys=[], probability=100)


def test_strings_stand_for_numbers_and_booleans_and_nulls_for_lists():
    bundle = read_world_info(disable="false", constant="TRUE", order="1,200", keysecondary=None)

    check(bundle.cards[0], enabled=True, always_on=True, order=1200, secondary_keys=[])
    assert bundle.warnings == []


def test_a_value_that_makes_no_sense_is_named_with_its_place():
    assert read_world_info(sticky="often").warnings == [
        "The field sticky should be a number, so “often” is ignored (entry 1)."
    ]


def test_a_regular_expression_keeps_its_commas():
    [card] = read_world_info(key="eel, /e{2,3}l/i, weir").cards

    assert card.keys == ["eel", "/e{2,3}l/i", "weir"]


def test_only_settings_that_differ_from_the_default_are_named_as_kept():
    bundle = read_world_info(
        position=4, depth=4, group="fish", automationId="bell", vectorized=False
    )

    assert set(bundle.kept) == {"automationId"}


def test_inside_a_card_the_options_are_in_extensions():
    extensions = {"selectiveLogic": 2, "sticky": 3, "exclude_recursion": False, "position": 0}

    bundle = read_embedded(secondary_keys=["x"], position="after_char", extensions=extensions)

    check(bundle.cards[0], secondary_logic="not_any", sticky=3, fires_others=True)
    assert not bundle.kept


def test_use_regex_makes_a_pattern_only_of_a_key_that_looks_like_one():
    [card] = read_embedded(keys=["Mr. Eel", "eels?|elver"], use_regex=True, constant=True).cards

    check(card, keys=["Mr. Eel", "/eels?|elver/i"], always_on=True)


def test_a_book_s_settings_reach_its_entries():
    bundle = read_embedded({"scan_depth": 3, "recursive_scanning": True, "token_budget": 500})

    check(bundle.cards[0], scan_depth=3, fires_others=True)
    assert set(bundle.kept) == {"token_budget"}


def test_decorators_become_options_and_never_text():
    content = "@@is_greeting 2\n@@@scan_depth 7\n@@exclude_keys a,b\n@@@activate\nEels run. @@home"

    bundle = read_embedded(content=content)

    check(bundle.cards[0], text="Eels run. @@home", scan_depth=7, always_on=False)
    check(bundle.cards[0], secondary_keys=["a", "b"], secondary_logic="not_any")
    assert set(bundle.kept) == {"@@is_greeting"}


@pytest.mark.parametrize("wrap", [dict, lambda book: {"spec": "lorebook_v3", "data": book}])
def test_a_bare_book_may_be_in_camel_case(wrap):
    entry = {"keys": ["eel"], "content": "Eels run.", "insertionOrder": 3, "secondaryKeys": ["x"]}

    bundle = read(wrap({"name": "Fens", "entries": [entry, {"keys": [], "content": " "}]}))

    [card] = bundle.cards
    check(card, order=3, secondary_keys=["x"])
    assert bundle.world["name"] == "Fens"
    assert bundle.warnings == ["Left out for having no text: entry 2."]


@pytest.mark.parametrize("wrap", [dict, lambda book: make_png(make_chunk(book, "naidata"))])
def test_a_novelai_lorebook_keeps_forced_entries_and_its_search_range(wrap):
    entry = {"displayName": "Eels", "text": "Eels run.", "keys": [], "forceActivation": True}
    entry |= {"searchRange": 250, "contextConfig": {"budgetPriority": 9}, "category": "c"}
    categories = [{"id": "c", "name": "Fauna", "enabled": False}]

    [card] = read(wrap({"lorebookVersion": 5, "entries": [entry], "categories": categories})).cards

    check(card, title="Eels", always_on=True, scan_characters=250, priority=9)
    check(card, type="Fauna", enabled=False, exclude_recursion=True)


def test_a_scenario_s_placeholders_become_questions():
    scenario = {
        "scenarioVersion": 0,
        "title": "The Weir",
        "prompt": "%{\n2#boat[Wren]Your boat:Any name\n}\n${1#me[Ada]Your name:Who?} rows ${boat}.",
        "context": [{"text": "${me} owes ${debt}."}, {"text": "Slow, in ${month}."}],
        "placeholders": [{"key": "debt", "description": "What do you owe?"}],
    }

    world = read(scenario).world

    assert world["opening"] == "${Your name} rows ${Your boat}."
    assert world["plot_essentials"] == "${Your name} owes ${What do you owe?}."
    assert world["authors_note"] == "Slow, in ${month}."


def test_an_agnai_book_needs_no_kind_and_keeps_its_wildcards():
    entry = {
        "name": "Eels",
        "entry": "Eels run.",
        "keywords": ["eel*"],
        "priority": "4",
        "weight": 2,
    }

    bundle = read({"entries": [entry | {"constant": True}]})

    check(bundle.cards[0], wildcards=True, enabled=True, priority=4, order=2, always_on=False)
    assert set(bundle.kept) == {"constant"}


def test_a_risu_book_splits_its_keys():
    entry = {"key": "eel, weir", "secondkey": "dusk", "selective": True, "content": "Eels run."}

    [card] = read({"type": "risu", "ver": 1, "data": [entry | {"insertorder": 5}]}).cards

    check(card, keys=["eel", "weir"], secondary_keys=["dusk"], order=5)


@pytest.mark.parametrize(
    "sheet",
    [
        'title,keys,text\nCafé,"eel, weir","Eels; ""big"", too."\n',
        'TEXT;Keys;Title\r\n"Eels; ""big"", too.";eel, weir;Café\r\n;;\r\n',
        'My lore\n\nName\tTriggers\tEntry\n\nCafé\teel; weir\tEels; "big", too.',
        'sep=;\n title ; keywords ; description ;\nCafé;"eel,weir";"Eels; ""big"", too.";\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_spreadsheet_reads_the_same_however_it_was_saved(sheet, encoding):
    [card] = read(sheet.encode(encoding), name="lore.TXT").cards

    check(card, title="Café", keys=["eel", "weir"], text='Eels; "big", too.')


def test_a_spreadsheet_may_set_options_and_guard_formulas():
    [card] = read("keys,text,Always on,Probability\neel,'=1+1 eels,yes,40%").cards

    check(card, text="=1+1 eels", always_on=True, probability=40, scan_depth=None)


def test_a_quotation_between_tabs_stays_in_the_text():
    check(read('keys\ttext\neel\t"Run," say eels.').cards[0], text='"Run," say eels.')
