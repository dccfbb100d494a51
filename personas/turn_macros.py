"""Run a turn's macros and regex scripts, against the adventure's variables and clock.

Nothing is read from the database until a macro asks for it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

from django.utils import timezone

from memory.prompt_context import LoadedHistory, Lore
from personas.dialogue.reply_inputs import Occasion, SpeakerContext
from personas.models import Persona
from personas.prompt_text import build_scene_macros
from prose.macros import Macros, has_macros
from prose.regex_scripts import (
    REPLACEMENT_LIMIT,
    RegexScript,
    ScriptRunner,
    Source,
    Stage,
    read_scripts,
)
from prose.time_macros import Now
from prose.variables import Variables
from turns import variables
from turns.audience import EVERYONE
from turns.clock import find_local_time
from turns.models import Conversation, Player, Turn
from turns.models.log import TURN_TEXT_LIMIT


class Setting(Protocol):
    """Where something is said, and for whom: a turn, or the occasion of a reply."""

    @property
    def conversation(self) -> Conversation: ...
    @property
    def player(self) -> Player | None: ...
    @property
    def audience(self) -> str: ...


def bind_macros(
    macros: Macros,
    setting: Setting,
    action: Turn | None = None,
    *,
    room: int = TURN_TEXT_LIMIT,
    story_fields: Mapping[str, object] | None = None,
) -> Macros:
    """Give macros their variables and clock. Variables may add `room` characters of text."""
    return macros._replace(
        variables=Variables(
            lambda key: variables.read_value(setting.conversation, setting.audience, key), room
        ),
        read_now=cache(partial(_read_now, setting, action, story_fields or {})),
        warnings=list(action.macro_warnings if action else ()),
    )


def apply_prompt_scripts(
    persona: Persona, macros: Macros, reading: LoadedHistory
) -> tuple[Macros, LoadedHistory]:
    """Return macros that rewrite cards, and the recent lines, as a persona's scripts have them."""
    if not (scripts := read_scripts(persona.regex_scripts)):
        return macros, reading
    run = partial(ScriptRunner(scripts).run, stage=Stage.PROMPT, limit=TURN_TEXT_LIMIT)
    rows = []
    for depth, row in enumerate(reversed(reading.recent)):
        source = Source.PLAYER if row.mode in Turn.ACTION_MODES else Source.CHARACTER
        # An old line is read for every prompt, and may be a whisper, so it sets no variable.
        reader = macros.preview(warns=True)._replace(turn_seed=str(row.id))
        if text := run(row.text, reader, source, depth=depth).strip():
            rows.append(row._replace(text=text))
    macros = macros._replace(rewrite_card=partial(run, source=Source.CARD))
    return macros, replace(reading, recent=rows[::-1])


def fire_cards(
    stage: SpeakerContext, occasion: Occasion, reading: LoadedHistory, macros: Macros
) -> Lore:
    """Return a speaker's cards. In a line said aloud, one that a whisper fired sets nothing."""
    private = {t.pk for t in reading.here if t.audience not in (EVERYONE, occasion.audience)}
    if not private:
        return stage.find_lore(reading.recent, macros)
    trial = macros.preview(warns=True)
    lore = stage.find_lore(reading.recent, trial)
    if trial.changes != macros.changes:
        stage.find_lore([row for row in reading.recent if row.thread_id not in private], macros)
    return lore


def run_action(turn: Turn, conversation: Conversation, *, may_reword: bool = True) -> None:
    """Put a player's unsaved turn through the scripts of the character whom it addresses."""
    if turn.text and (has_macros(turn.text) or list_scripts(turn)):
        turn.conversation = conversation
        run_line(turn, build_line_macros(turn), may_reword=may_reword)


def run_line(
    turn: Turn, macros: Macros, *, may_reword: bool = True, continues: Turn | None = None
) -> None:
    """Put an unsaved turn through its character's scripts, and note what it sets.

    For a reply, `macros` are those of its prompt, whose changes become the turn's too. One that
    `continues` another takes over that one's changes instead, and adds those of its new words.
    """
    macros = macros.preview()._replace(warnings=list(macros.warnings or ()))
    if continues and macros.variables:
        macros.variables.replace_changes(variables.read_changes(continues))
    macros.run_setters(turn.text.removeprefix(continues.text if continues else ""))
    runner, source = ScriptRunner(list_scripts(turn)), find_source(turn)
    text = _reword(turn.text, runner, macros, source, Stage.STORE)
    if may_reword:
        turn.text = text
    # Only for its warnings, which a page that shows the turn has no place for.
    shown = macros.preview(warns=True)
    runner.run(turn.text, shown, source, Stage.DISPLAY, limit=REPLACEMENT_LIMIT, depth=0)
    turn.variable_changes = macros.changes
    turn.macro_warnings = tuple(macros.warnings or ())


def run_greetings(turns: Sequence[Turn], macros: Macros) -> list[Turn]:
    """Fill in unsaved greetings, and return those that differ. Each keeps what it sets."""
    by_text: dict[str, Turn] = {}
    runner = ScriptRunner(list_scripts(turns[0]))
    for turn in turns:
        own = macros.preview()
        text = own.expand(turn.text).strip()[:TURN_TEXT_LIMIT]
        turn.text = _reword(text, runner, own, Source.CHARACTER, Stage.STORE)
        turn.variable_changes = own.changes
        by_text.setdefault(turn.text, turn)
    return [turn for text, turn in by_text.items() if text]


def rewrite_edit(turn: Turn, text: str) -> str:
    """Return a turn's new words as the scripts that run on edits leave them. It sets nothing."""
    runner = ScriptRunner(list_scripts(turn))
    if not runner.scripts or len(text) > TURN_TEXT_LIMIT:
        return text
    return _reword(text, runner, build_line_macros(turn), find_source(turn), Stage.EDIT)


def build_line_macros(turn: Turn, player: Player | None = None) -> Macros:
    """Return the macros for scripts that read this turn. `player` stands in if it has none."""
    name, seed = str(turn.player or player or Player()), turn.conversation.adventure.seed
    present = [turn.character] if turn.character else []
    turn_id = turn.pk or turn.conversation.head_id
    return bind_macros(build_scene_macros(present, name, seed, turn_id=turn_id), turn, turn)


def _reword(text: str, runner: ScriptRunner, macros: Macros, source: Source, stage: Stage) -> str:
    """No script leaves a turn without words, which would count as erased."""
    reworded = runner.run(text, macros, source, stage, limit=TURN_TEXT_LIMIT)
    return text if reworded == text else reworded.strip() or text


def list_scripts(turn: Turn) -> list[RegexScript]:
    return read_scripts(turn.character.persona.regex_scripts) if turn.character else []


def find_source(turn: Turn) -> Source:
    return Source.PLAYER if turn.is_action else Source.CHARACTER


def _read_now(setting: Setting, action: Turn | None, story_fields: Mapping[str, object]) -> Now:
    at, player = action.at if action else timezone.now(), setting.player
    local = find_local_time(at, setting.conversation.adventure_id, _find_zone_holder(player))
    if local is None:
        return Now(story_fields=story_fields)
    lines = Turn.objects.filter(
        conversation=setting.conversation,
        active=True,
        player=player,
        mode__in=Turn.PLAYED_MODES,
        audience__in=(setting.conversation.audience, setting.audience),
    )
    earlier = lines.exclude(pk__in=[action.pk] if action else []).order_by("-depth")
    before = earlier.values_list("at", flat=True).first()
    return Now(local, at - before if before else None)


def _find_zone_holder(player: Player | None) -> int | None:
    """A greeting is written before any page has told the player's zone, so use their last."""
    if player is None or player.time_zone or not player.user_id:
        return player.pk if player else None
    known = Player.objects.filter(user=player.user_id).exclude(time_zone="")
    return known.order_by("pk").values_list("pk", flat=True).last()
