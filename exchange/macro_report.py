"""Name, for an import's report, the macros and regex scripts that will do nothing."""

from collections import Counter

from adventures.models import World
from exchange.bundles import Bundle
from personas.models import Persona
from prose.macros import list_unknown_macros
from prose.regex_scripts import Source, find_faults, read_scripts

MACROS_NAMED = 20


def report_macros(bundle: Bundle) -> None:
    texts = [bundle.world.get(name) for name in ("opening", *World.OVERRIDABLE)]
    texts += (card.text for card in bundle.cards)
    for persona, _ in bundle.cast:
        scripts = read_scripts(persona.regex_scripts)
        texts += (getattr(persona, trait) for trait in Persona.TRAITS)
        texts += [*persona.alternate_greetings, *(each.replace_string for each in scripts)]
        bundle.warnings += find_faults(persona.regex_scripts)
        bundle.warnings += (
            f"{script} does nothing: it reads no lines, replies or cards."
            for script in scripts
            if set(Source).isdisjoint(script.placement)
        )
    names = Counter(n for text in texts if isinstance(text, str) for n in list_unknown_macros(text))
    bundle.kept.update(
        {f"{{{{{name}}}}}": count for name, count in names.most_common(MACROS_NAMED)}
    )
