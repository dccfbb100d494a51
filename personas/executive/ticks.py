"""Run one tick of a character. It may choose a remark, but calls no model to write it."""

from dataclasses import dataclass
from random import Random

from django.db import transaction
from django.db.models import F

from memory.scope import Scope
from personas.conversations import is_group_chat
from personas.executive import remark_choice, talks, thoughts, tick_choice
from personas.executive.activities import runner
from personas.executive.talks import RemarkPermit
from personas.executive.thought_sources import PRODUCERS
from personas.executive.tick_choice import AWAY_SECONDS, Move, Option, Outlook, TalkOutlook
from personas.executive.tick_context import Surroundings, TickContext
from personas.models import Character, Executive, Goal, Talk, Thought
from turns import events
from turns.audience import EVERYONE
from turns.models import Conversation

CONVERSATION = "conversation"
KEPT_DECISIONS = 12
SHOWN_OPTIONS = 6
# After a gap between ticks, take one activity step for each such period, up to a limit.
CATCH_UP_SECONDS = 10 * 60
MOST_CATCH_UP_STEPS = 5


@dataclass(frozen=True)
class Outcome:
    activity: str
    # Set if the character has something to say, and may say it.
    floor: RemarkPermit | None = None
    # It picked a thought in the middle of a talk, and is quiet for this tick.
    musing: bool = False


@transaction.atomic
def tick(
    character: Character, surroundings: Surroundings, *, elapsed_seconds: float = 0
) -> Outcome:
    executive, _ = Executive.objects.select_for_update().get_or_create(character=character)
    if elapsed_seconds:
        skipped = F("skipped_seconds") + elapsed_seconds
        Character.objects.filter(pk=character.pk).update(skipped_seconds=skipped)
        character.skipped_seconds += elapsed_seconds
    moment = _observe(character, surroundings, executive)
    talk = moment.talk
    # The player was present for the seconds that this tick adds, but not for any before them.
    was_absent = talk is not None and moment.now - elapsed_seconds - talk.met_at >= AWAY_SECONDS
    if talk and talk.is_open and was_absent:
        talks.close(talk)
    is_talking = bool(talk and talk.is_open) or talks.is_talking_to_others(moment)
    goals = runner.list_activity_goals(character.pk)
    if not is_talking:
        goals = runner.catch_up(moment, goals, _count_missed_steps(executive, moment.now))

    held = thoughts.read_thoughts(moment)
    thoughts.add_thoughts(moment, held, PRODUCERS[executive.ticks % len(PRODUCERS)](moment))
    weights = thoughts.weigh_thoughts((each for each in held if each.talk_id is None), moment.now)
    outlook = Outlook(
        {thought.pk: weight for thought, weight in weights.items()},
        _view_talk(moment, talk, was_absent=was_absent) if talk else None,
        max((goal.priority for goal in goals), default=0),
    )
    options = tick_choice.list_options(outlook)
    chosen = tick_choice.choose(options, moment.rng)

    outcome = _act(moment, chosen, outlook, held, goals, is_talking=is_talking)
    _note_decision(executive, moment, options, chosen, outcome)
    return outcome


def _observe(character: Character, surroundings: Surroundings, executive: Executive) -> TickContext:
    player = surroundings.player
    talks = Talk.objects.filter(character=character).select_related("conversation")
    talk = talks.filter(player=player).first() if player else None
    audiences: tuple[str, ...] = (EVERYONE,)
    if player and talk:
        talk.character, talk.player = character, player
        # What is said aloud in the story is heard by all, so nothing private may prompt it.
        audiences = tuple(dict.fromkeys([EVERYONE, talk.conversation.audience]))
    rng = Random(f"{character.adventure_id}/{character.persona.slug}/{executive.ticks}")
    scope = Scope(character.mind_id, audiences)
    return TickContext(character, surroundings, character.read_clock(), rng, scope, talk)


def _view_talk(moment: TickContext, talk: Talk, *, was_absent: bool) -> TalkOutlook:
    around = moment.surroundings
    in_story = talk.conversation.kind == Conversation.Kind.STORY
    return TalkOutlook(
        talk.is_open,
        silent_seconds=moment.now - talk.heard_at,
        away_seconds=moment.now - talk.met_at,
        farewell=talk.farewell,
        was_absent=was_absent,
        parted=around.viewing_id not in (None, talk.conversation_id)
        or (in_story and not around.is_in_scene())
        # Players in a group chat may be talking to each other, so ticks don't speak there.
        or is_group_chat(talk.conversation),
    )


def _count_missed_steps(executive: Executive, now: float) -> int:
    away_seconds = 0 if executive.ticked_at is None else now - executive.ticked_at
    return min(MOST_CATCH_UP_STEPS, int(max(0, away_seconds) // CATCH_UP_SECONDS))


def _act(
    moment: TickContext,
    chosen: Option,
    outlook: Outlook,
    held: list[Thought],
    goals: list[Goal],
    *,
    is_talking: bool,
) -> Outcome:
    floor, talk = None, moment.talk
    if talk and outlook.talk:
        floor = talks.apply_choice(moment, talk, chosen, outlook.talk, held)
    with_player = bool(talk and talk.is_open)
    if chosen.move in (Move.LEAVE, Move.WELCOME):
        is_talking = with_player or talks.is_talking_to_others(moment)

    if chosen.move == Move.THINK:
        thought = next(each for each in held if each.pk == chosen.thought_id)
        goals = runner.respond(moment, thought, goals)
        remark_choice.dwell_on(thought, talk if with_player else None)
        if talk and with_player:
            _announce_musing(moment.character, talk)
    if is_talking:
        runner.suspend(goals)
        return Outcome(CONVERSATION, floor, musing=with_player and chosen.move == Move.THINK)
    if chosen.move == Move.CARRY_ON:
        goals = runner.carry_on(moment, goals)
    return Outcome(runner.resume(goals, switch=chosen.move != Move.THINK), floor)


def _announce_musing(character: Character, talk: Talk) -> None:
    persona = character.persona
    event = {
        "type": "musing",
        "conversation": talk.conversation_id,
        "npc": persona.slug,
        "name": persona.name,
    }
    transaction.on_commit(
        lambda: events.publish(character.adventure_id, talk.player.audience, event), robust=True
    )


def _note_decision(
    executive: Executive,
    moment: TickContext,
    options: list[Option],
    chosen: Option,
    outcome: Outcome,
) -> None:
    weightiest = sorted(options, key=lambda option: (option != chosen, -option.weight))
    decision = {
        "tick": executive.ticks,
        "at": moment.now,
        "activity": outcome.activity,
        "spoke": outcome.floor is not None,
        # The chosen one comes first.
        "options": [
            option._replace(weight=round(option.weight, 4))._asdict()
            for option in weightiest[:SHOWN_OPTIONS]
        ],
    }
    executive.decisions = [decision, *executive.decisions[: KEPT_DECISIONS - 1]]
    executive.ticks += 1
    executive.ticked_at = moment.now
    executive.save()
