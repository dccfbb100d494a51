"""Play a labelled role-play scene through the real API, with its replies scripted."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tests.scripted import ScriptedModel

SCENES = Path(__file__).with_name("scenes")
CHARACTER, NEIGHBOUR = "character", "neighbour"
NO_CLAIMS = '{"claims": []}'

Scene = dict[str, Any]


def read_scenes(half: str) -> dict[str, Scene]:
    """Odd numbers were for tuning, and even ones are for reporting."""
    return {
        file.stem: json.loads(file.read_text(encoding="utf-8"))
        for file in sorted(SCENES.glob("*.json"))
        if (int(file.stem[-1]) % 2 == 1) == (half == "tuning")
    }


@dataclass
class Recording:
    """A model's answers to requests for claims, by a digest of the turns that it was shown."""

    answers: dict[str, str]
    # The first request of each scene that has no answer. Later ones would depend on it.
    unanswered: dict[str, str] = field(default_factory=dict)
    is_scene_whole: bool = True

    def answer(self, prompt: str) -> str:
        if "\nTurns:\n" not in prompt:
            return "UNCHANGED"
        key = blake2b(prompt.partition("\nTurns:\n")[2].encode(), digest_size=6).hexdigest()
        if key not in self.answers and self.is_scene_whole:
            self.unanswered[key], self.is_scene_whole = prompt, False
        return self.answers.get(key, NO_CLAIMS)


def script_models(upkeep: ScriptedModel | None) -> ScriptedModel:
    """Return the story's model. Given none for upkeep, the environment's choice stands."""
    from django.test.utils import setup_test_environment

    from inference import choice
    from turns import jobs

    setup_test_environment()
    story = ScriptedModel()
    story.name = "openai:story"
    scripted = {"openai:story": story, "openai:upkeep": upkeep}
    get_model = choice._get_model  # noqa: SLF001
    patch.object(choice, "_get_model", lambda n, c: scripted.get(n) or get_model(n, c)).start()
    patch.object(jobs, "send_task").start()
    return story


class Stage:
    """The scene's character, who tells everything to a neighbour who is never there."""

    def __init__(self, model: ScriptedModel, scene: Scene) -> None:
        from personas.cast import get_character
        from tests.game import Game

        self.scene, self.game = scene, Game.start(model, opening="")
        self.game.add_npc(CHARACTER, name=scene["character"], archetype=scene["persona"])
        self.game.add_npc(NEIGHBOUR, place="far away")
        self.game.link(CHARACTER, NEIGHBOUR)
        self.character = get_character(self.game.id, CHARACTER)
        self.neighbour = get_character(self.game.id, NEIGHBOUR)
        # The id of each turn that was played, by its number in the scene.
        self.turn_ids: dict[int, int] = {}

    def play(self, *, skipping: str = "") -> Iterator[int]:
        """Play each post that lacks that label, with its reply and upkeep, and yield its number."""
        from turns.models import Turn

        turns, player = self.scene["turns"], self.scene["player"]
        for number, (post, reply) in enumerate(pairwise(turns)):
            if post["by"] != "player" or skipping in post:
                continue
            more = {"reply": reply["text"], "player_id": player}
            if self.scene["kind"] == "chat":
                answer = self.game.chat(CHARACTER, post["text"], **more)
            elif reply["by"] == "narrator":
                answer = self.game.do(post["text"], **more)
            else:
                answer = self.game.act("say", post["text"], to=CHARACTER, **more)
            stored = Turn.objects.get(pk=answer["turn_id"])
            self.turn_ids |= {number: stored.answers_id, number + 1: stored.pk}
            self.run_upkeep(ending_lulls=False)
            yield number

    def run_upkeep(self, *, ending_lulls: bool) -> None:
        from django.utils import timezone

        from memory import upkeep
        from turns import jobs
        from turns.models import Job

        waiting = [upkeep.FILE] if ending_lulls else [upkeep.FILE, upkeep.READ_REST]
        due = Job.objects.filter(adventure=self.game.id, failures=0).exclude(kind__in=waiting)
        # Recall's index isn't scored here, and takes most of the time.
        while job := due.exclude(kind=upkeep.INDEX).first():
            due.filter(pk=job.pk).update(due_at=timezone.now())
            jobs.run(job.pk)
