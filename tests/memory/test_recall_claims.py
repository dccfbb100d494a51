import pytest
from django.db import transaction

from memory import manual_edits
from memory.models import Embedding, Memory, Note, Notebook
from memory.notebooks.storage import delete_notes
from memory.recall.search import Cue, recall
from memory.scope import Scope
from memory.signals import claims_filed
from tests.memory.recalling import Listener
from turns import provenance
from turns.provenance import Citation

ACCIDENT = "It happened when I was six."
OAKFORD, SALTMERE = "I live in Oakford.", "I moved to Saltmere."
WHERE = "Where do I live?"


@pytest.fixture
def mara(game, embedder):
    return Listener(game)


@transaction.atomic
def file_claim(memory, text=None, **fields):
    adventure_id = memory.mind.adventure_id
    source = Citation(memory.provenance_id, memory.provenance.revision)
    note = Note.objects.create(
        thread=memory.thread,
        provenance=provenance.derive(adventure_id, [source]),
        memory=memory,
        text=text or memory.text,
        **{"notebook": Notebook.LONG_TERM, "kind": "fact", "by_model": bool(text)} | fields,
    )
    claims_filed.send(Note, adventure_id=adventure_id, notes=[note])
    return note


def tell(mara, text, claim=None, **fields):
    return file_claim(Memory.objects.get(turn=mara.hear_apart(text)), claim, **fields)


@pytest.fixture
def accident(mara):
    memory = Memory.objects.get(turn=mara.hear_apart(ACCIDENT))
    mara.game.run_upkeep()
    assert mara.recall("weir ferry", for_prompt=True) == []
    note = file_claim(memory, "Tom fell off a weir.", situations="A lake\nSomeone drowned")
    mara.game.run_upkeep()
    return note


def test_a_claim_leads_to_its_turn_by_keywords_and_by_meaning(mara, accident):
    by_word, by_meaning = mara.find("Any lakes?")[0], mara.find("The ferry?")[0]

    assert by_word.memory.text == by_meaning.memory.text == ACCIDENT
    assert by_word.why.startswith('keyword "lakes"')
    assert by_meaning.why.startswith("close in meaning")
    assert Listener(mara.game.fork()).recall("The ferry?")[0] == ACCIDENT


def test_a_forgotten_claim_leads_nowhere_until_it_is_restored(mara, accident):
    assert mara.recall("weir ferry")[0] == ACCIDENT

    manual_edits.set_note_forgotten(accident, True)
    assert mara.recall("weir ferry", for_prompt=True) == []
    mara.game.run_upkeep()

    manual_edits.set_note_forgotten(accident, False)
    assert mara.recall("weir")[0] == ACCIDENT
    mara.game.run_upkeep()
    assert mara.recall("ferry")[0] == ACCIDENT


def test_a_deleted_claim_leads_nowhere_and_takes_its_vectors(mara, accident):
    assert mara.recall("weir ferry")[0] == ACCIDENT

    delete_notes(Note.objects.filter(pk=accident.pk))

    assert mara.recall("weir ferry", for_prompt=True) == []
    assert Embedding.objects.filter(memory=accident.memory).count() == 1


@pytest.mark.parametrize("text", ["", "It snowed."])
def test_erasing_or_editing_a_turn_leaves_nothing_of_its_claims(mara, accident, text):
    assert mara.recall("weir ferry")[0] == ACCIDENT

    mara.reword(accident.memory.turn, text)

    assert mara.recall("weir ferry", for_prompt=True) == []
    mara.game.run_upkeep()
    assert Embedding.objects.filter(memory=accident.memory).count() == bool(text)


def test_a_quoted_claim_gets_a_vector_only_if_its_turn_is_long(mara):
    rambling = "Carts, mules, dust, tolls, inns, flies and mud all day. " * 10 + "I drowned."
    notes = [tell(mara, rambling, words="I drowned."), tell(mara, OAKFORD, words=OAKFORD)]
    mara.game.run_upkeep()

    assert [Embedding.objects.filter(note=note).count() for note in notes] == [1, 0]


def ask(game):
    found = game.call("npcs/marta/recall", player_id="ana", query=WHERE)["memories"]
    return [(each["text"], each["past"]) for each in found]


def say(game, text, player_id="ana", **fields):
    reply = game.chat("marta", text, player_id=player_id)
    memory = Memory.objects.filter(text=text).latest("pk")
    file_claim(memory, player=memory.player, **{"topic": "home"} | fields)
    return reply


def test_a_newer_fact_comes_first_and_the_older_is_past_until_an_undo(inn):
    say(inn, OAKFORD)
    reply = say(inn, SALTMERE)

    assert ask(inn)[:2] == [(SALTMERE, False), (OAKFORD, True)]

    inn.undo(conversation=reply["conversation"], player_id="ana")
    assert ask(inn)[0] == (OAKFORD, False)
    assert SALTMERE not in dict(ask(inn))


def test_another_players_fact_replaces_nothing(inn):
    say(inn, OAKFORD)
    say(inn, SALTMERE, "bob")

    assert ask(inn)[0] == (OAKFORD, False)


def test_a_whispered_fact_replaces_nothing_in_public(inn):
    inn.act("say", OAKFORD)
    inn.whisper("marta", SALTMERE)
    secret = Memory.objects.get(text=SALTMERE)
    for memory in (Memory.objects.get(text=OAKFORD, mind=secret.mind), secret):
        file_claim(memory, player=memory.player, topic="home")

    def find(scope):
        return [(hit.memory.text, hit.past) for hit in recall(scope, Cue(WHERE), limit=1)]

    assert find(Scope.in_public(secret.mind)) == [(OAKFORD, False)]
    assert find(Scope.alone_with(secret.mind, secret.player)) == [(SALTMERE, False)]


@pytest.mark.parametrize(
    ("fields", "later", "is_past"),
    [
        ({"kind": "secret"}, SALTMERE, True),
        ({"kind": ""}, SALTMERE, True),
        ({"kind": "", "notebook": Notebook.SELF}, SALTMERE, False),
        ({"kind": "promise"}, SALTMERE, False),
        ({"topic": ""}, SALTMERE, False),
        ({"topic": "said 1f2e"}, SALTMERE, False),
        ({"topic": "claim 1f2e"}, SALTMERE, True),
        ({}, OAKFORD, False),
    ],
)
def test_only_a_fact_that_changed_is_past(mara, fields, later, is_past):
    for text in (OAKFORD, later):
        tell(mara, text, **{"topic": "home"} | fields)

    assert any(hit.past for hit in mara.find(WHERE)) == is_past


def test_a_prompt_marks_the_past_fact(inn, model):
    inn.configure(context_tokens=1_500)
    say(inn, OAKFORD)
    say(inn, SALTMERE)
    events = [
        {"speaker": "Tom", "text": f"Cart {n} rolls by, loaded with hay."} for n in range(200)
    ]
    inn.call("npcs/marta/observe", player_id="ana", events=events)

    inn.chat("marta", WHERE)

    lines = [line for line in model.last_prompt.splitlines() if line.startswith("- (")]
    assert [OAKFORD in line for line in lines if "(past" in line] == [True]
    assert any(SALTMERE in line for line in lines)
