"""A recall's query: the action or question, and the scene around it."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import regex

from memory.recall.languages import detect_language, is_grammar_word
from memory.recall.terms import (
    find_terms,
    find_words,
    guess_speaker,
    keep_keywords,
    stem,
    tag_person,
    tag_place,
)

# These bound the time spent on a very long action or reply. Each keeps the end of the text.
MAX_KEYWORDS = 100
CONTEXT_CHARACTERS = 1_000
EMBEDDED_CONTEXT_CHARACTERS = 300

_WORD = regex.compile(r"\w+(?:['’]s\b)?")
_CAPITALIZED = regex.compile(r"\b\p{Lu}\w+")
_NAME = regex.compile(r"(?<=[\p{L},;] )\p{Lu}\w+|\p{Katakana}[\p{Katakana}ー]+")
# "Mara, look!" speaks to Mara and not about her.
_ADDRESS = regex.compile(r"^\W*(?:\w+ )?(\w+)(?=,)|(?<=, )(\w+)(?=\W*$)")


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
    # What "last week" is counted from, in the asker's time zone. None on story time.
    now: datetime | None = None

    @cached_property
    def keywords(self) -> dict[str, str]:
        """The text's terms, each with the word that it came from."""
        return _read_keywords(self.text)

    @cached_property
    def scene_keywords(self) -> dict[str, str]:
        """Likewise for the context, the place and the people."""
        return _read_keywords(self.context[-CONTEXT_CHARACTERS:]) | self.scene_names

    @cached_property
    def scene_names(self) -> dict[str, str]:
        """Those of them that name someone or somewhere."""
        names = [*_NAME.findall(self.context), *self.people, self.place]
        return _read_keywords(" ".join(names))

    @cached_property
    def speaker_tags(self) -> dict[str, set[str]]:
        """For each term of the text, the tags that it would have if it named a speaker."""
        capitalized = set(find_terms(" ".join(_CAPITALIZED.findall(self.text))))
        return {
            term: guess_speaker(term, like_a_name=term in capitalized or not term.islower())
            for term in self.keywords
        }

    @cached_property
    def addressed(self) -> set[str]:
        """The terms that stand where the name of someone spoken to would."""
        return set(find_terms(" ".join(map("".join, _ADDRESS.findall(self.text)))))

    @cached_property
    def company_tags(self) -> list[str]:
        return list(map(tag_person, self.people))

    @cached_property
    def place_tags(self) -> list[str]:
        return [tag_place(self.place)] if self.place else []

    @property
    def terms(self) -> set[str]:
        """All that ranking looks up."""
        own = {*self.keywords, *self.scene_keywords, *self.company_tags, *self.place_tags}
        return own.union(*self.speaker_tags.values())

    @property
    def words(self) -> dict[str, str]:
        """The word behind each of those terms that is no tag."""
        return self.scene_keywords | self.keywords

    def phrase_subject(self, speakers: Set[str]) -> str:
        """Return the text to embed, less speakers' names, which would match all their greetings."""

        def drop_speaker(word: regex.Match[str]) -> str:
            terms = set(find_terms(word[0]))
            return "" if terms and terms <= speakers else word[0]

        text = self.text.strip() or self.context.strip()[-EMBEDDED_CONTEXT_CHARACTERS:]
        if speakers and self.keywords.keys() - speakers:
            return " ".join(_WORD.sub(drop_speaker, text).split())
        return text


def _read_keywords(text: str) -> dict[str, str]:
    words = find_words(text)
    language = detect_language(words)
    found = {stem(w): w for w in keep_keywords(words) if not is_grammar_word(w, language)}
    return dict(list(found.items())[-MAX_KEYWORDS:])
