"""What a character answers with: its place, company, cards, and the memories it may use."""

from functools import partial

from adventures.cards.cache import get_deck
from adventures.cards.kept import find_kept_lore
from adventures.cards.triggers import find_lore
from adventures.models import Adventure
from adventures.play.character_talks import find_meeting_place
from adventures.play.model_settings import choose_tuning
from adventures.play.scenes import StoryState, read_scene
from adventures.state.selectors import get_readers_view, get_shared, get_sheet
from adventures.state.values import Shared
from adventures.state.visible import describe_visible
from memory.scope import Scope
from personas.conversations import is_group_chat, list_chat_characters
from personas.dialogue.reply_inputs import Occasion, SpeakerContext
from personas.models import Character
from turns import players
from turns.audience import EVERYONE
from turns.clock import Clock
from turns.models import Conversation, Player, Turn

# How many of a group's members a character is told about.
NAMED_MEMBERS = 20
# The shared fields of the game state that everyone in the story can tell.
TIME_FIELDS = ("time", "time of day", "hour", "day", "date", "month", "season", "year")


def find_scope(character: Character, occasion: Occasion, readers: list[Player]) -> Scope:
    """Return what a character may draw on: only what every reader of its line may know."""
    if occasion.conversation.kind == Conversation.Kind.GROUP:
        return Scope(character.mind_id, (EVERYONE, occasion.audience))
    # Alone in a story, a player may ask about a secret aloud, but nobody blurts one out unasked.
    action = occasion.action
    is_called_on = action and action.mode == Turn.Mode.CONTINUE and action.character_id
    is_asked = action is not None and occasion.partner is None and not is_called_on
    is_asked_alone = is_asked and readers == [occasion.player]
    if occasion.audience != EVERYONE or is_asked_alone:
        return Scope.alone_with(character.mind, occasion.player)
    return Scope.in_public(character.mind)


def set_stage(
    adventure: Adventure, character: Character, occasion: Occasion, story: StoryState | None = None
) -> SpeakerContext:
    """Gather what a character speaks from. `story` is given if it has just been loaded."""
    cast_names, story_time, shared = [], "", None
    place, company, witnesses = character.place, [], [character.mind]
    if occasion.conversation.kind == Conversation.Kind.STORY:
        shared = story.shared if story else get_shared(adventure)
        scene, story_time = read_scene(adventure, shared.location), _describe_time(shared)
        cast_names = [each.persona.name for each in adventure.cast]
        place, company = scene.place, [each for each in scene.present if each != character]
        if occasion.audience == EVERYONE:
            witnesses += [scene.narrator, *(each.mind for each in company)]
    elif is_group_chat(occasion.conversation):
        company = [
            each for each in list_chat_characters(occasion.conversation.pk) if each != character
        ]
        witnesses += [each.mind for each in company]
    elif occasion.partner:
        place, present = find_meeting_place(adventure, character, occasion.partner)
        company = [each for each in present if each != character]
        witnesses += [each.mind for each in company]
    readers = _find_readers(occasion.player, occasion.audience, story)
    # Whoever joins a group later reads what was said there.
    alone = readers == [occasion.player] and occasion.conversation.kind != Conversation.Kind.GROUP
    visible_state = ""
    # In a browser the story tells who saw what, and a pocketed thing must not give a player away.
    if (player := occasion.player).external_id or player.called:
        known = shared or get_shared(adventure)
        is_seen = not occasion.is_offstage and (alone or player.in_story)
        sheet = get_sheet(adventure, player.pk) if is_seen else None
        visible_state = describe_visible(known, sheet, str(player))
        story_time = _describe_time(known)
    read_state = partial(get_readers_view, adventure, occasion.player, alone=alone)
    deck = get_deck(adventure, reader=character.persona.slug, read_state=read_state)
    return SpeakerContext(
        character,
        find_scope(character, occasion, readers),
        choose_tuning(adventure),
        partial(find_lore, deck, answers=adventure.quoted_answers),
        deck.max_scan_depth,
        readers,
        witnesses,
        place,
        company,
        adventure.get_prompt_text("authors_note") if adventure.is_chat_with(character) else "",
        cast_names,
        clock=adventure.world.clock if adventure.world else Clock.STORY,
        story_time=story_time,
        visible_state=visible_state,
        seed=adventure.seed,
        story_fields=shared.fields if shared else None,
        find_kept_lore=partial(find_kept_lore, adventure, but=[str(character), *map(str, readers)]),
    )


def _describe_time(shared: Shared) -> str:
    fields = shared.fields.items()
    return ", ".join(f"{name} {value}" for name, value in fields if name.lower() in TIME_FIELDS)


def _find_readers(player: Player, audience: str, story: StoryState | None) -> list[Player]:
    if audience == player.audience:
        return [player]
    if audience == EVERYONE:
        others = story.readers if story else players.get_story_players(player.adventure_id)
    else:
        others = list(players.get_members(audience)[:NAMED_MEMBERS])
    return [player, *(other for other in others if other != player)]
