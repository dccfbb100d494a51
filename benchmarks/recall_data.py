"""Read the public data sets on which recall is measured."""

import csv
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from benchmarks.recall_rig import Line

# Questions of category 5 have no answer in the conversation.
CATEGORIES = (1, 2, 3, 4)
CUES_PER_CONVERSATION = 20
# Of LoCoMo-Plus, every fourth pair is kept out of tuning. Of XQuAD, the later articles are.
HELD_OUT_EVERY = 4
TUNING_ARTICLES = 24

_SENTENCE_BREAK = re.compile(r"(?<=[.!?؟])\s+|(?<=[。！？])")


@dataclass(frozen=True)
class Case:
    """A conversation, and for each query the numbers of the lines that it needs."""

    name: str
    lines: list[Line]
    queries: list[tuple[str, set[int]]]


def read_locomo(path: Path) -> Iterator[Case]:
    for sample in json.loads(path.read_bytes()):
        talk, lines, numbers = sample["conversation"], [], {}
        for session in filter(re.compile(r"session_\d+").fullmatch, talk):
            date = talk[f"{session}_date_time"]
            at = datetime.strptime(date, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn in talk[session]:
                picture = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                numbers[turn["dia_id"]] = len(lines)
                lines.append(Line(turn["speaker"], turn["text"] + picture, at))
        queries = [
            (qa["question"], {numbers[each] for each in qa["evidence"]})
            for qa in sample["qa"]
            if qa["category"] in CATEGORIES and qa["evidence"] and {*qa["evidence"]} <= {*numbers}
        ]
        yield Case(sample["sample_id"], lines, queries)


def hide_reminders(cases: Sequence[Case], path: Path) -> Iterator[Case]:
    """Deal the pairs out among the conversations, each memory at a random place."""
    with path.open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    rng = Random(0)
    for number, case in enumerate(cases):
        lines, hidden = list(case.lines), {}
        for pair in pairs[number :: len(cases)]:
            place = rng.randrange(len(lines))
            hidden[pair["line"]] = lines[place]._replace(text=pair["memory"])
            lines.insert(place, hidden[pair["line"]])
        yield Case(case.name, lines, [(text, {lines.index(each)}) for text, each in hidden.items()])


def hide_cues(cases: Sequence[Case], path: Path, *, tuning: bool) -> Iterator[Case]:
    """Hide LoCoMo-Plus's cues in the conversations. A trigger needs its cue's first line."""
    numbered = enumerate(json.loads(path.read_bytes()))
    pairs = [pair for number, pair in numbered if bool(number % HELD_OUT_EVERY) == tuning]
    rng, count = Random(0), len(pairs) // CUES_PER_CONVERSATION
    for number in range(count):
        case, own = cases[number % len(cases)], pairs[number::count]
        speakers = dict(zip("AB", dict.fromkeys(line.speaker for line in case.lines), strict=True))
        lines, hidden = [], []
        places = dict(zip(rng.sample(range(len(case.lines)), len(own)), own, strict=True))
        for place, line in enumerate(case.lines):
            if pair := places.get(place):
                hidden.append((pair["trigger_query"].removeprefix("A:").strip(), {len(lines)}))
                said = re.findall(r"(?m)^\s*([AB]): *(.+)", pair["cue_dialogue"])
                lines += [Line(speakers[who], text, line.at) for who, text in said]
            lines.append(line)
        yield Case(case.name, lines, hidden)


def read_xquad(folder: Path, language: str, asked_in: str, *, tuning: bool) -> Case:
    """Make a line of each sentence. A question needs the one in which its answer starts."""

    def read_paragraphs(code: str) -> list[dict]:
        articles = json.loads((folder / f"xquad.{code}.json").read_bytes())["data"]
        part = articles[:TUNING_ARTICLES] if tuning else articles[TUNING_ARTICLES:]
        return [paragraph for article in part for paragraph in article["paragraphs"]]

    asked = {qa["id"]: qa["question"] for each in read_paragraphs(asked_in) for qa in each["qas"]}
    lines: list[Line] = []
    queries = []
    for paragraph in read_paragraphs(language):
        text = paragraph["context"].rstrip()
        breaks = (found.end() for found in _SENTENCE_BREAK.finditer(text))
        starts = [0, *(start for start in breaks if start < len(text))]
        for qa in paragraph["qas"]:
            sentence = bisect_right(starts, qa["answers"][0]["answer_start"]) - 1
            queries.append((asked[qa["id"]], {len(lines) + sentence}))
        spans = zip(starts, [*starts[1:], None], strict=True)
        lines += [Line("Narrator", text[start:end].strip()) for start, end in spans]
    return Case(language if asked_in == language else f"{language} in {asked_in}", lines, queries)
