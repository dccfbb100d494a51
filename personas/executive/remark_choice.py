"""Track a talk's topics and farewells, and choose what a character says unprompted."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from inference.prompts import Item
from memory.models import Memory
from personas.executive import thoughts
from personas.executive.thought_sources import PRODUCERS
from personas.executive.tick_context import TickContext
from personas.gossip.news import asks_to_forget, has_substance
from personas.models import Character, Talk, Thought
from prose.quoting import quote, quote_name
from turns.models import Player, Turn

Kind = Thought.Kind

LOOKED_BACK_TURNS = 16
# Thoughts about the talk itself outweigh the character's other thoughts.
WEIGHTS = {Kind.PLAN: 1.6, Kind.TOPIC: 0.9, Kind.QUESTION: 0.7}

_PLAN = regex.compile(
    r"(?i)\b(?:tomorrow|tonight|next (?:week|month|year|\w+day)|(?:on|this) \w+day|going to"
    r"|about to|plan(?:ning)? to|hop(?:e|ing) to|I['’]ll|I will|nervous|worried)\b|明天|下周|明日"
)
_FAREWELL = regex.compile(
    r"(?i)(?:^|[.!?,;] *)\W*(?:(?:ok(?:ay)?|well|alright|thanks|anyway),? )?"
    r"(?:(?:good-? ?)?bye(?: bye)?|farewell|good ?night|see (?:you|ya)|so long|take care"
    r"|until next time|talk (?:to you )?(?:later|soon)"
    r"|(?:I (?:have|need|got) to|I must|gotta) (?:go|leave|run))"
    # Then at most a word of time or a name, and a short parting remark that is no question.
    r"(?: (?:now|then|later|soon|around|tomorrow|for now|(?-i:\p{Lu})\p{L}+))?"
    r"(?:[.!,;][^?]{0,60})?\W*(?<!\?)$"
    r"|(?:再见|晚安|さようなら|またね)\W*$"
)


@dataclass(frozen=True)
class Remark:
    """Something that a character has decided to say unprompted."""

    talk: Talk
    # The stage direction that the line is written from.
    direction: Item
    subject: str = ""
    thought: Thought | None = None
    is_goodbye: bool = False


def is_farewell(text: str) -> bool:
    return bool(_FAREWELL.search(text[-200:]))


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
    produced = (thought for produce in PRODUCERS for thought in produce(moment))
    thoughts.add_thoughts(moment, held, [*review_talk(moment, talk), *produced])
    weights = thoughts.weigh_thoughts(held, moment.now)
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
    """Yield the topics, the things to ask after, and a question that is still unanswered."""
    name = moment.character.persona.name
    threads = moment.scope.get_threads().filter(conversation=talk.conversation_id)
    lines = moment.scope.get_memories().filter(thread__in=list(threads)).select_related("thread")
    for age, memory in enumerate(lines.order_by("-position")[:LOOKED_BACK_TURNS]):
        if memory.player_id == talk.player_id:
            if not has_substance(memory.text, [name]) or asks_to_forget(memory.text):
                continue
            kind = Kind.PLAN if _PLAN.search(memory.text) else Kind.TOPIC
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


def dwell_on(thought: Thought, talk: Talk | None) -> None:
    """Attach a picked thought to the talk, to bring up later. With no talk, halve its weight."""
    if talk:
        thought.talk = talk
    else:
        thought.weight /= 2
    thought.save(update_fields=["weight", "talk"])
