"""What a recall starts from."""

from dataclasses import dataclass
from functools import cached_property

from memory.recall.catalog import tag_addressee, tag_place, tag_speaker
from memory.recall.terms import find_keywords, find_name_terms, split_passages, stem

# Bounds the time that a very long action takes.
MAX_KEYWORDS = 200


@dataclass(frozen=True)
class Cue:
    # The action or the question.
    text: str
    # The latest story text before it.
    context: str = ""
    # Where the scene is.
    place: str = ""
    # The names of those present or addressed.
    people: tuple[str, ...] = ()

    @cached_property
    def keywords(self) -> dict[str, str]:
        """The text's terms, each with the word that it came from."""
        return _read_keywords(self.text)

    @cached_property
    def scene_keywords(self) -> dict[str, str]:
        """Likewise for the place, the people and the context, less what the text has."""
        latest = split_passages(self.context)[-2:]
        found = _read_keywords(" . ".join([*latest, self.place, *self.people]))
        return {term: word for term, word in found.items() if term not in self.keywords}

    @cached_property
    def speaker_tags(self) -> set[str]:
        return set(map(tag_speaker, self.keywords))

    @cached_property
    def company_tags(self) -> list[set[str]]:
        """For each of the people, the tags of what they said and were told."""
        names = map(find_name_terms, self.people)
        return [{*map(tag_speaker, terms), *map(tag_addressee, terms)} for terms in names]

    @cached_property
    def place_tags(self) -> set[str]:
        return {tag_place(self.place)} if self.place else set()

    @property
    def terms(self) -> set[str]:
        """All that ranking looks up."""
        tags = self.speaker_tags.union(self.place_tags, *self.company_tags)
        return {*self.keywords, *self.scene_keywords, *tags}


def _read_keywords(text: str) -> dict[str, str]:
    found = {stem(word): word for word in find_keywords(text)}
    return dict(list(found.items())[-MAX_KEYWORDS:])
