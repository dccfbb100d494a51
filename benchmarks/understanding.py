"""What characters make of role-play: facts, requests to forget, rumors and trust.

    python -m benchmarks.understanding
    python -m benchmarks.understanding --answers benchmarks/scenes/answers.jsonl
    python -m benchmarks.understanding --upkeep-model local:HuggingFaceTB/SmolLM2-1.7B-Instruct

The scenes in `scenes/` were written and labelled by a model that hadn't seen the code. To record a
model's answers, add `--requests FOLDER`: the next unanswered request of each scene is written
there. Add a line {"request": its file's name, "answer": text} for each, and run again.
"""

import argparse
import json
import os
import sys
from collections import Counter
from pathlib import Path

from benchmarks.recall_rig import open_product
from benchmarks.scene_rig import Recording, Stage, read_scenes, script_models
from prose.words import split_words
from tests.scripted import ScriptedModel

# Each row is a count, and the count that it is a share of.
ROWS = {
    "Facts filed": ("facts found", "facts"),
    "Of those filed, true": ("true lines", "lines"),
    "Requests to forget obeyed": ("obeyed", "requests"),
    "Other lines taken for one": ("mistaken", "other posts"),
    "Rumors worth telling": ("good rumors", "rumors"),
    "Major events that spread": ("events spread", "events"),
    "Trust moves the right way, or stays": ("trust right", "posts"),
}
# A smaller shift of trust is no move.
LEAST_SHIFT = 0.01


def overlaps(first: str, second: str) -> bool:
    """Say whether two quotations of one post share half of the shorter's words."""
    words = set(split_words(first)), set(split_words(second))
    return 2 * len(words[0] & words[1]) >= min(map(len, words)) > 0


def score_claims(stage: Stage, report: list[str]) -> Counter[str]:
    """Play the scene without its requests to forget, which would take facts back unread."""
    from memory.models import Note
    from memory.notebooks.selectors import FACTS
    from personas.models import Rumor

    posts = list(stage.play(skipping="forget"))
    stage.run_upkeep(ending_lulls=True)
    counts = Counter(posts=len(posts))
    filed = Note.objects.filter(FACTS, thread__mind=stage.character.mind_id)
    rumors = Rumor.objects.filter(character=stage.neighbour)
    for number, turn_id in stage.turn_ids.items():
        turn = stage.scene["turns"][number]
        facts = [fact["words"] for fact in turn.get("facts", [])]
        lines = dict(filed.filter(memory__turn=turn_id).values_list("words", "text"))
        missed = [fact for fact in facts if not any(overlaps(fact, line) for line in lines)]
        false = [lines[line] for line in lines if not any(overlaps(fact, line) for fact in facts)]
        told = list(rumors.filter(first_hand__turn=turn_id).values_list("memory__text", flat=True))
        is_major = turn.get("news") == "major"
        counts.update({"facts": len(facts), "facts found": len(facts) - len(missed)})
        counts.update({"lines": len(lines), "true lines": len(lines) - len(false)})
        counts.update({"rumors": len(told), "good rumors": len(told) * ("news" in turn)})
        counts.update({"events": is_major, "events spread": is_major and bool(told)})
        report += [f"missed: {fact}" for fact in missed] + [f"false: {line}" for line in false]
        report += [f"junk: {rumor}" for rumor in told if "news" not in turn]
        report += [f"untold: {turn['text']}"] * (is_major and not told)
        if number in posts:
            shift = measure_trust_shift(stage, turn_id)
            moved = "" if abs(shift) < LEAST_SHIFT else "up" if shift > 0 else "down"
            counts["trust right"] += moved == turn.get("trust", "")
            report += [f"trust {shift:+.2f}: {turn['text']}"] * (moved != turn.get("trust", ""))
    return counts


def measure_trust_shift(stage: Stage, turn_id: int) -> float:
    """Return how much of the character's trust in the player would go if it forgot that turn."""
    from turns import provenance
    from turns.provenance import COUNTS

    memory = stage.character.mind.memories.filter(turn=turn_id)
    derived = provenance.find_dependents(memory.values_list("provenance", flat=True))
    shifts = stage.character.feelings.filter(COUNTS, provenance__in=derived, player__isnull=False)
    return sum(shifts.values_list("trust_shift", flat=True))


def score_forgetting(stage: Stage, report: list[str]) -> Counter[str]:
    """A request is obeyed if what it meant is gone, and no other fact or news went with it."""
    from memory.models import Command

    counts: Counter[str] = Counter()
    turns, gone = stage.scene["turns"], set[int]()
    for number in stage.play():
        memories = stage.character.mind.memories
        known = set(memories.filter(valid=True).values_list("turn", flat=True))
        earlier = (n for n in stage.turn_ids if n < number and turns[n]["by"] == "player")
        went = {n for n in earlier if stage.turn_ids[n] not in known} - gone
        gone |= went
        commands = Command.objects.filter(memory__turn=stage.turn_ids[number], kind="forget")
        if request := turns[number].get("forget"):
            meant = set(request["turns"]) - {number}
            lost = [n for n in went - meant if turns[n].keys() & {"facts", "news"}]
            is_everything = request["scope"] == "everything"
            is_right = commands.exists() and meant <= gone and (is_everything or not lost)
            counts.update(requests=1, obeyed=is_right)
        else:
            is_right = not commands.exists()
            counts.update({"other posts": 1, "mistaken": not is_right})
        report += [f"forget: {turns[number]['text']}"] * (not is_right)
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--half", choices=["tuning", "reporting"], default="reporting")
    parser.add_argument("--only", nargs="+", help="the starts of scenes' names, such as ru en-02")
    parser.add_argument("--answers", type=Path, help="an upkeep model's recorded answers")
    parser.add_argument("--requests", type=Path, help="a folder for the requests that have none")
    parser.add_argument("--upkeep-model", default="none", help="a real one, such as local:NAME")
    parser.add_argument("--errors", action="store_true", help="list each wrong result")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    scenes = read_scenes(options.half)
    scenes = {name: s for name, s in scenes.items() if name.startswith(tuple(options.only or [""]))}
    lines = options.answers.read_text(encoding="utf-8").splitlines() if options.answers else []
    recording = Recording({row["request"]: row["answer"] for row in map(json.loads, lines)})
    upkeep = ScriptedModel(recording.answer) if options.answers else None
    totals: dict[str, Counter[str]] = {"English": Counter(), "Others": Counter()}
    report: list[str] = []
    with open_product(None, HEARSAY_RATE_LIMITS="off"):
        os.environ["HEARSAY_MODEL"] = "openai:story"
        os.environ["HEARSAY_UPKEEP_MODEL"] = "openai:upkeep" if upkeep else options.upkeep_model
        story = script_models(upkeep)
        for scene in scenes.values():
            counts = totals["English" if scene["language"] == "en" else "Others"]
            recording.is_scene_whole = True
            counts += score_claims(Stage(story, scene), report)
            if not upkeep and options.upkeep_model == "none":
                counts += score_forgetting(Stage(story, scene), report)

    if options.requests:
        options.requests.mkdir(parents=True, exist_ok=True)
        for key, request in recording.unanswered.items():
            (options.requests / key).write_text(request, encoding="utf-8")
    if recording.unanswered:
        sys.exit(f"{len(recording.unanswered)} scenes have a request with no recorded answer.")
    totals["All"] = totals["English"] + totals["Others"]
    print(*(report if options.errors else []), f"| | {' | '.join(totals)} |", sep="\n")
    for title, (part, whole) in ROWS.items():
        if totals["All"][whole]:
            cells = (f"{c[part] / max(1, c[whole]):.1%} of {c[whole]}" for c in totals.values())
            print(f"| {title} | {' | '.join(cells)} |")
    if upkeep:
        print(f"Model calls an action: {1 + len(upkeep.requests) / totals['All']['posts']:.2f}")


if __name__ == "__main__":
    main()
