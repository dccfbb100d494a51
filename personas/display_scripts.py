"""Show turns as their characters' regex scripts want them shown. Nothing here is stored."""

import re
import time
from collections.abc import Callable
from functools import cache

from personas.turn_macros import build_line_macros, find_source, list_scripts
from prose.regex_scripts import REPLACEMENT_LIMIT, ScriptRunner, Stage
from prose.safe_html import has_html, render_safe_html
from prose.variables import Variables
from turns.models import Conversation, Player, Turn

# Of processor time, for one character's scripts on all the turns of a page.
PAGE_SECONDS = 0.5
# Likewise, for sanitizing what all scripts made.
SANITIZING_SECONDS = 2.0

# An extension of SillyTavern shows HTML in a code block as a page, so cards put their panels there.
_FENCE_AROUND_HTML = re.compile(r"```(?:html)?(?=\s{0,9}<)|(?<=>)\s{0,9}```")
# Styles keep such pieces apart, and the sanitizer removes those.
_BETWEEN_PIECES = re.compile(r"(?<=>)(?=<(?:span|small)\b)")


class DisplayScripts:
    """Runs display scripts for one page of turns, which share their limits and variables."""

    def __init__(self, reader: Player) -> None:
        self._reader = reader
        self._runners: dict[int | None, ScriptRunner] = {}
        self._variables: dict[tuple[int, str], Variables | None] = {}
        self._find_last_depth: Callable[[int], int] = cache(_find_last_depth)
        self._sanitizing_seconds = SANITIZING_SECONDS

    def rewrite(self, turn: Turn) -> str | None:
        """Return the turn as scripts would show it, or None if they have no say in it.

        It may hold any HTML, so `sanitize` it.
        """
        if turn.character_id not in self._runners:
            self._runners[turn.character_id] = ScriptRunner(
                list_scripts(turn), seconds=PAGE_SECONDS
            )
        runner, source = self._runners[turn.character_id], find_source(turn)
        text = turn.text
        if any(script.acts_on(source, Stage.DISPLAY) for script in runner.scripts):
            macros, home = build_line_macros(turn, self._reader), turn.conversation_id
            shared = self._variables.setdefault((home, turn.audience), macros.variables)
            macros = macros._replace(variables=shared).preview()
            depth = self._find_last_depth(home) - turn.depth
            text = runner.run(
                text, macros, source, Stage.DISPLAY, limit=REPLACEMENT_LIMIT, depth=depth
            )
        has_stored_html = has_html(text) and any(
            "<" in script.replace_string and script.acts_on(source, Stage.STORE)
            for script in runner.scripts
        )
        if text == turn.text and not has_stored_html:
            return None
        return _BETWEEN_PIECES.sub(" ", _FENCE_AROUND_HTML.sub("", text))

    def sanitize(self, rewritten: str) -> str | None:
        """Return safe HTML, or None if this text or the whole page is past a limit."""
        if self._sanitizing_seconds <= 0:
            return None
        started = time.thread_time()
        html = render_safe_html(rewritten)
        self._sanitizing_seconds -= time.thread_time() - started
        return html


def _find_last_depth(conversation_id: int) -> int:
    depths = Conversation.objects.filter(pk=conversation_id).values_list("head__depth", flat=True)
    return depths.first() or 0
