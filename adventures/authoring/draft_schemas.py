"""The shapes of drafts. They validate both the model's output and the creator's edits."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from personas.models.personas import TRAIT_LENGTH
from prose.cleaning import clean_text
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

MOST_PARTS = 30


def _tidy(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    return clean_text(value).strip() if isinstance(value, str) else value


Name = Annotated[str, Field(min_length=1, max_length=NAME_LENGTH), BeforeValidator(_tidy)]
Label = Annotated[str, Field(max_length=NAME_LENGTH), BeforeValidator(_tidy)]
Trait = Annotated[str, Field(max_length=TRAIT_LENGTH), BeforeValidator(_tidy)]
Text = Annotated[str, Field(max_length=TURN_TEXT_LIMIT), BeforeValidator(_tidy)]


class CardDraft(BaseModel):
    title: Name
    type: Label = Field(default="", description="character, location, item, faction or lore")
    keys: list[Name] = Field(
        min_length=1, max_length=MOST_PARTS, description="Distinctive words that bring it to mind"
    )
    text: Text = Field(min_length=1, description="Two to four sentences that name the subject")


class PersonaDraft(BaseModel):
    name: Name
    archetype: Trait = Field(min_length=1, description="A few words, such as: wary innkeeper")
    description: Text = Field(default="", description="Who they are, as anyone could tell")
    tone: Trait = Field(default="", description="How they speak")
    greeting: Text = ""
    goals: Text = Field(default="", description="One to a line")
    private_knowledge: Text = Field(default="", description="Their secrets, one to a line")
    place: Label = Field(default="", description="Where they are found")


class LinkDraft(BaseModel):
    teller: Name = Field(description="A persona's name")
    hearer: Name = Field(description="Another persona's name")
    relationship: Trait = ""
    leak_chance: float = Field(ge=0, le=1, description="How likely news is passed on, from 0 to 1")


class WorldDraft(BaseModel):
    name: Name
    description: Text = Field(default="", description="A blurb that gives nothing away")
    opening: Text = Field(min_length=1, description="The first scene, in the second person")
    plot_essentials: Text = Field(default="", description="What the narrator must always know")
    authors_note: Text = Field(default="", description="A line on genre and style")
    places: Text = Field(default="", description="One to a line")


class CardsDraft(BaseModel):
    cards: list[CardDraft] = Field(min_length=1, max_length=MOST_PARTS)


class StarterDraft(BaseModel):
    world: WorldDraft
    cards: list[CardDraft] = Field(max_length=MOST_PARTS)
    personas: list[PersonaDraft] = Field(max_length=MOST_PARTS)
    links: list[LinkDraft] = Field(max_length=MOST_PARTS)


class Proposal(BaseModel):
    """A new world with its parts, or parts for a world that exists."""

    world: WorldDraft | None = None
    cards: list[CardDraft] = Field(default=[], max_length=MOST_PARTS)
    personas: list[PersonaDraft] = Field(default=[], max_length=MOST_PARTS)
    links: list[LinkDraft] = Field(default=[], max_length=MOST_PARTS)
