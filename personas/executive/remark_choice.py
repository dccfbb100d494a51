"""Track a talk's topics and farewells, and choose what a character says unprompted."""

from collections.abc import Iterator
from dataclasses import dataclass

from inference.prompts import Item
from memory.classifier.labels import Label, label_post, tells_something
from memory.models import ClaimKind, Memory
from personas.executive import thoughts
from personas.executive.thought_sources import PRODUCERS, read_open_claims
from personas.executive.tick_context import TickContext
from personas.models import Character, Talk, Thought
from prose.quoting import quote, quote_name
from turns.models import Player, Turn

Kind = Thought.Kind

LOOKED_BACK_TURNS = 16
# Thoughts about the talk itself outweigh the character's others, but for what is left open.
WEIGHTS = {Kind.TOPIC: 0.9, Kind.QUESTION: 0.7}
OPEN_WEIGHT = 1.5
SURE_OF_FAREWELL = 0.6
# A farewell is among a post's last sentences.
PARTING_SENTENCES = 2


@dataclass(frozen=True)
class Remark:
    """Something that a character has decided to say unprompted."""

    talk: Talk
    # The stage direction that the line is written from.
    direction: Item
    subject: str = ""
    thought: Thought | None = None
    is_goodbye: bool = False
    # The character whom it is said to, if it isn't said to the player.
    partner: Character | None = None


def is_farewell(text: str) -> bool:
    last = label_post(text, looking_for=[Label.FAREWELL])[-PARTING_SENTENCES:]
    goes_on = text.rstrip('"”* ').endswith(("?", "？"))
    return not goes_on and any(each.chance(Label.FAREWELL) >= SURE_OF_FAREWELL for each in last)


def open_talk(character: Character, player: Player, memory: Memory) -> None:
    """Open or renew the talk with this player, which makes it the active goal. No reply starts."""
    now = character.read_clock()
    talk = Talk(
        character=character,
        player=player,
        conversation_id=memory.thread.conversation_id,
        heard_at=now,
        met_at=now,
        farewell=is_farewell(memory.text),
    )
    Talk.objects.bulk_create(
        [talk],
        update_conflicts=True,
        unique_fields=["character", "player"],
        update_fields=["conversation", "is_open", "heard_at", "met_at", "farewell"],
    )


def choose_remark(
    moment: TickContext, talk: Talk, held: list[Thought], *, occasion: str, or_small_talk: bool
) -> Remark | None:
    """Pick the heaviest thought as the subject of a remark, or else small talk if allowed."""
    left_open = list(list_open(moment, talk))
    produced = (thought for produce in PRODUCERS for thought in produce(moment))
    thoughts.add_thoughts(moment, held, [*review_talk(moment, talk), *produced, *left_open])
    weights = thoughts.weigh_thoughts(held, moment.now)
    # What is still open doesn't fade, however long the player was away, and what is settled goes.
    still_open = {thought.memory_id: thought.weight for thought in left_open}
    for thought in held:
        if thought.memory_id in still_open and not thought.spent:
            weights[thought] = still_open[thought.memory_id]
        elif thought.kind in (Kind.PLAN, Kind.LEFT_OPEN):
            weights.pop(thought, None)
    name = quote_name(talk.player)
    ask = f"{name} {occasion}. Say one short thing of your own accord, and nothing twice."
    if sayable := [thought for thought in weights if thought.kind != Kind.ARRIVAL]:
        thought = max(sayable, key=lambda each: (weights[each], each.pk))
        words = thoughts.put_in_words(thought)
        text = f"[{ask} On your mind is {thought.get_kind_display()}: {quote(words)}]"
        item = Item(text, "On their mind", thought.kind, thought.memory_id, secret=thought.secret)
        return Remark(talk, item, words, thought)
    return Remark(talk, Item(f"[{ask}]", "Small talk")) if or_small_talk else None


def choose_goodbye(talk: Talk, why: str) -> Remark:
    name = quote_name(talk.player)
    text = f"[The talk is over, because of {why}. Take your leave of {name} in one short line.]"
    return Remark(talk, Item(text, "Taking leave", why), is_goodbye=True)


def review_talk(moment: TickContext, talk: Talk) -> Iterator[Thought]:
    """Yield the topics, and a question that is still unanswered."""
    name = moment.character.persona.name
    threads = moment.scope.get_threads().filter(conversation=talk.conversation_id)
    lines = moment.scope.get_memories().filter(thread__in=list(threads)).select_related("thread")
    for age, memory in enumerate(lines.order_by("-position")[:LOOKED_BACK_TURNS]):
        if memory.player_id == talk.player_id:
            if not tells_something(memory.text):
                continue
            kind = Kind.TOPIC
        elif not age and memory.mode == Turn.Mode.REPLY and memory.speaker == name:
            if not memory.text.rstrip('"”* ').endswith(("?", "？")):
                continue
            kind = Kind.QUESTION
        else:
            continue
        weight = WEIGHTS[kind] + memory.importance / 2
        yield Thought(
            talk=talk, kind=kind, weight=weight, memory=memory, audience=memory.thread.audience
        )


def list_open(moment: TickContext, talk: Talk) -> Iterator[Thought]:
    """Yield the player's promises and plans, and the questions, that nothing has settled."""
    for note in read_open_claims(moment, talk.player_id):
        yield Thought(
            talk=talk,
            kind=Kind.PLAN if note.kind == ClaimKind.PROMISE else Kind.LEFT_OPEN,
            weight=OPEN_WEIGHT + note.importance,
            memory_id=note.memory_id,
            audience=note.thread.audience,
            secret=note.secret,
        )


def dwell_on(thought: Thought, talk: Talk | None) -> None:
    """Attach a picked thought to the talk, to bring up later. With no talk, halve its weight."""
    if talk:
        thought.talk = talk
    else:
        thought.weight /= 2
    thought.save(update_fields=["weight", "talk"])
