"""Fork an adventure into a new one that shares no rows with it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from adventures import report_holds
from adventures.models import (
    Adventure,
    Card,
    Firing,
    NameChoice,
    Remainder,
    Report,
    Rulebook,
    ScriptRun,
    Step,
)
from adventures.saves import purge
from adventures.saves.row_copier import Copier
from adventures.sharing.viewers import Viewer, mask_secret_turn
from adventures.state.replay import replay_from
from adventures.triggers import firing
from memory import backfill, upkeep
from memory.models import Command, Embedding, Memory, Mention, Mind, Note, Summary, Thread
from memory.requests.standing import find_unforgotten
from memory.summaries import tree
from personas import impressions
from personas.gossip import authored_rumors
from personas.gossip import upkeep as gossip
from personas.models import (
    Character,
    Executive,
    Feeling,
    Goal,
    GroupChat,
    Growth,
    Link,
    Persona,
    Portrait,
    Rumor,
    Sprite,
    Talk,
    Thought,
)
from prose.messages import gettext_noop
from turns import log, provenance
from turns.audience import EVERYONE, for_group, for_player
from turns.database import in_batches, long_work
from turns.errors import Conflict, Invalid
from turns.models import (
    Alias,
    Conversation,
    Group,
    Player,
    PromptBundle,
    PromptRecord,
    Provenance,
    Source,
    StandingDirection,
    Turn,
    Variable,
)
from turns.models.players import NAME_LENGTH
from turns.provenance import COUNTS
from turns.replies import prompt_records


@long_work()
def fork_adventure(forker: Viewer, *, at_turn_id: int | None = None, name: str = "") -> Adventure:
    """Copy an adventure as it was at a turn of its story or a chat. It is hidden until whole.

    It belongs to the forker, has no guests, and holds nothing of an audience that they can't read.
    """
    with copy_hidden(forker, at_turn_id=at_turn_id, name=name) as (fork, _), transaction.atomic():
        purge.finish_fork(fork.pk)
        _publish(fork)
        backfill.inherit(forker.adventure.pk, fork.pk)
    return fork


@contextmanager
def copy_hidden(
    forker: Viewer,
    *,
    at_turn_id: int | None = None,
    name: str = "",
    on_behalf_of: Adventure | None = None,
) -> Iterator[tuple[Adventure, Copier]]:
    """Yield a whole copy that is still hidden, and purge it if the block fails.

    The block must call `purge.finish_fork`. That refuses if a player was erased meanwhile from the
    original, or from the adventure that the copy is made `on_behalf_of`.
    """
    adventure = forker.adventure
    turns = _get_turns_until(forker, at_turn_id)
    revisions = dict(turns.values_list("pk", "revision"))
    fork = _start_hidden_copy(forker, name, on_behalf_of or adventure)
    try:
        copier = Copier()
        copier.ids[Adventure][adventure.pk] = fork.pk
        _copy_people(copier, forker)
        _copy_log(copier, forker, list(revisions))
        _copy_derived(copier, adventure)
        _copy_notebooks(copier, adventure)
        _copy_name_choices(copier, forker)
        _reconsider_hearsay(fork)
        _copy_state(copier, adventure)
        _copy_reports(copier, forker)
        if not revisions.items() <= dict(turns.values_list("pk", "revision")).items():
            raise Conflict(
                gettext_noop("The story was changed while it was being copied. Try again.")
            )
        _set_heads(fork)
        yield fork, copier
    except Exception:
        purge.purge_soon(fork.pk)
        raise


def _get_turns_until(forker: Viewer, turn_id: int | None) -> QuerySet[Turn]:
    turns = Turn.objects.filter(conversation__adventure=forker.adventure, active=True)
    turns = turns.filter(forker.reads("conversation__audience"))
    if turn_id is None:
        return turns
    if not turns.filter(pk=turn_id).exists():
        raise Invalid("turn_id", "That turn isn't part of this story, or of a chat of yours.")
    # Ids rise along every path, so they also order the turns of different conversations.
    return turns.filter(pk__lte=turn_id)


@transaction.atomic
def _start_hidden_copy(forker: Viewer, name: str, original: Adventure) -> Adventure:
    adventure = forker.adventure
    fork = Adventure.objects.get(pk=adventure.pk)
    fork.pk = None
    fork.hidden = True
    fork.owner = forker.user
    fork.name = name.strip() or f"{adventure.name[: NAME_LENGTH - 7]} (fork)"
    fork.created_at = fork.played_at = timezone.now()
    fork.save(force_insert=True)
    purge.begin_fork(original.pk, fork.pk)
    return fork


def _copy_people(copier: Copier, forker: Viewer) -> None:
    def leave_behind(player: Player) -> None:
        player.in_story &= forker.may_read(player.audience)

    adventure = forker.adventure
    copier.copy(Card.objects.filter(adventure=adventure))
    copier.copy(Mind.objects.filter(adventure=adventure))
    # The world's personas are shared, so each is its own copy.
    shared = Persona.objects.filter(world__adventures=adventure)
    copier.ids[Persona] = {pk: pk for pk in shared.values_list("pk", flat=True)}
    copier.copy(Persona.objects.filter(adventure=adventure))
    copier.copy(Portrait.objects.filter(persona__adventure=adventure))
    copier.copy(Sprite.objects.filter(persona__adventure=adventure))
    copier.copy(
        Link.objects.filter(Q(teller__adventure=adventure) | Q(hearer__adventure=adventure))
    )
    copier.copy(Character.objects.filter(adventure=adventure))
    copier.copy(forker.get_known_players(), change=leave_behind)
    copier.copy(Group.objects.all(), only=[group.pk for group in forker.get_groups()])
    copier.copy(Group.members.through.objects.filter(group__adventure=adventure))
    for model, to_audience in ((Player, for_player), (Group, for_group)):
        for original, copy in copier.ids[model].items():
            if forker.may_read(to_audience(original)):
                copier.audiences[to_audience(original)] = to_audience(copy)
    aliases = Alias.objects.filter(adventure=adventure)
    copier.copy(aliases, only=[a.pk for a in aliases if forker.may_read(for_player(a.player_id))])


def _copy_log(copier: Copier, forker: Viewer, turn_ids: list[int]) -> None:
    adventure = forker.adventure
    uninspectable: set[int] = set()

    def clear_head(conversation: Conversation) -> None:
        conversation.head = None

    def drop_unknown_namer(chat: GroupChat) -> None:
        if chat.named_by_id not in copier.ids[Player]:
            chat.named_by = None

    def keep_secret(turn: Turn) -> None:
        if not forker.may_inspect(turn):
            uninspectable.add(turn.pk)
        # The path needs every turn, and onlookers' memories rest on the whisper.
        if not forker.may_read(turn.audience):
            vars(turn).update(mask_secret_turn(turn.mode, turn.speaker, turn.addressee))

    copier.copy(Conversation.objects.filter(adventure=adventure), change=clear_head)
    copier.copy(GroupChat.objects.filter(group__adventure=adventure), change=drop_unknown_namer)
    copier.copy(GroupChat.characters.through.objects.filter(character__adventure=adventure))
    whisperers = {for_player(old): for_player(new) for old, new in copier.ids[Player].items()}
    copier.copy(
        Turn.objects.all(),
        only=turn_ids,
        change=keep_secret,
        then=_link_copied_turns,
        audiences=copier.audiences | whisperers,
    )
    _copy_prompts(copier, adventure, set(turn_ids) - uninspectable)
    copier.copy(Remainder.objects.filter(conversation__adventure=adventure))
    copier.copy(StandingDirection.objects.filter(conversation__adventure=adventure))
    copier.copy(Variable.objects.filter(adventure=adventure))
    copier.copy(ScriptRun.objects.filter(adventure=adventure))


def _copy_prompts(copier: Copier, adventure: Adventure, turn_ids: set[int]) -> None:
    def unbundle_if_new(record: PromptRecord) -> None:
        if record.bundle_id and record.bundle_id not in copier.ids[PromptBundle]:
            prompt = prompt_records.unpack(prompt_records.get_records().get(pk=record.pk))
            record.packed, record.bundle, record.line = prompt_records.pack(prompt), None, None

    bundles = PromptBundle.objects.filter(conversation__adventure=adventure)
    copier.copy(bundles.filter(records__turn__lte=max(turn_ids, default=0)).distinct())
    copier.copy(PromptRecord.objects.all(), only=turn_ids, change=unbundle_if_new)
    fork_id = copier.ids[Adventure][adventure.pk]
    prompt_records.prune_bundles(PromptBundle.objects.filter(conversation__adventure=fork_id))


def _link_copied_turns(turns: list[Turn]) -> None:
    """Point copies at the copies of their parent and action: those at the same depth."""

    def find_copy(link: str) -> Subquery:
        original = Turn.objects.filter(pk=OuterRef(OuterRef(link)))
        copies = Turn.objects.filter(conversation=OuterRef("conversation"), active=True)
        return Subquery(copies.filter(depth=Subquery(original.values("depth"))).values("pk"))

    Turn.objects.filter(pk__in=[turn.pk for turn in turns]).update(
        parent=find_copy("parent"), answers=find_copy("answers")
    )


def _copy_derived(copier: Copier, adventure: Adventure) -> None:
    copier.copy(
        Provenance.objects.all(), only=_find_copyable_provenances(adventure, set(copier.ids[Turn]))
    )
    copier.copy(Source.objects.filter(derived__adventure=adventure))
    copier.copy(Rulebook.objects.filter(adventure=adventure))
    copier.copy(Thread.objects.filter(mind__adventure=adventure))
    copier.copy(Memory.objects.filter(mind__adventure=adventure))
    copier.copy(Feeling.objects.filter(character__adventure=adventure))
    copier.copy(Rumor.objects.filter(adventure=adventure), change=gossip.reopen)
    for model in (Executive, Talk, Goal, Thought):
        copier.copy(model._default_manager.filter(character__adventure=adventure))
    copier.copy(Growth.objects.filter(provenance__adventure=adventure))
    copier.copy(Summary.objects.filter(thread__mind__adventure=adventure))


def _copy_notebooks(copier: Copier, adventure: Adventure) -> None:
    notes = Note.objects.filter(thread__mind__adventure=adventure)
    copier.copy(notes)
    # A claim that borrowed words from a later turn stays behind, so its own turn is read again.
    claims = notes.filter(COUNTS, by_model=True).exclude(kind="").values_list("pk", "memory")
    bereft = {copier.ids[Memory].get(of) for pk, of in claims if pk not in copier.ids[Note]}
    for batch in in_batches(filter(None, bereft)):
        Memory.objects.filter(pk__in=batch).update(unread=True)
    copier.copy(Mention.objects.filter(mind__adventure=adventure))
    copier.copy(Embedding.objects.filter(thread__mind__adventure=adventure))
    copier.copy(Command.objects.filter(memory__mind__adventure=adventure))
    copier.copy(Command.forgets.through.objects.filter(provenance__adventure=adventure))
    # A fork from before a "forget that" still knows.
    copies = copier.ids[Provenance]
    for batch in in_batches(find_unforgotten(adventure.pk, copier.ids[Command]) & set(copies)):
        with transaction.atomic():
            provenance.set_forgotten([copies[pk] for pk in batch], False)


def _copy_name_choices(copier: Copier, forker: Viewer) -> None:
    """The owner's words on a card stay behind if its name did."""
    choices = NameChoice.objects.filter(adventure=forker.adventure)
    if not forker.is_owner:
        copied = Mention.objects.filter(mind__adventure=copier.ids[Adventure][forker.adventure.pk])
        choices = choices.filter(key__in=copied.values("key"))
    copier.copy(choices)


def _reconsider_hearsay(fork: Adventure) -> None:
    """What made a character heed a rumor, or stop heeding it, may have stayed behind."""
    heard = Feeling.objects.filter(COUNTS, character__adventure=fork).exclude(matter="")
    for batch in in_batches(sorted(set(heard.values_list("character__mind", "matter")))):
        with transaction.atomic():
            impressions.follow_matters(batch)


def _copy_state(copier: Copier, adventure: Adventure) -> None:
    story_ids = log.get_path(adventure.story).values_list("pk", flat=True)
    copied_ids = [0, *(pk for pk in story_ids if pk in copier.ids[Turn])]

    def move_to_copied_turn(each: Firing) -> None:
        each.turn_id = copied_ids[bisect_right(copied_ids, each.turn_id or 0) - 1] or None

    copier.copy(Firing.objects.filter(adventure=adventure), change=move_to_copied_turn)
    steps = Step.objects.filter(adventure=adventure, active=True)
    copier.copy(steps)
    # Later snapshots hold what a trigger changed, even if its belief stayed behind.
    fired = steps.filter(firing__isnull=False).values_list("pk", "depth")
    if left := [depth for pk, depth in fired if pk not in copier.ids[Step]]:
        with transaction.atomic():
            replay_from(Adventure.objects.get(pk=copier.ids[Adventure][adventure.pk]), min(left))


def _copy_reports(copier: Copier, forker: Viewer) -> None:
    adventure = forker.adventure
    reports = Report.objects.filter(adventure=adventure).values_list("pk", "turn__audience")
    readable = [pk for pk, audience in reports if forker.may_read(audience or EVERYONE)]
    copier.copy(Report.objects.all(), only=readable)
    copier.copy(Report.provenances.through.objects.filter(report__adventure=adventure))
    copier.copy(Report.forgot.through.objects.filter(report__adventure=adventure))
    # A report keeps its words, which stay behind if its memories did.
    Report.objects.filter(adventure=copier.ids[Adventure][adventure.pk], provenances=None).delete()
    # A moderator may have decided between the copying of a memory and that of its report.
    reported = Provenance.objects.filter(reports__adventure=copier.ids[Adventure][adventure.pk])
    for batch in in_batches(set(reported.values_list("pk", flat=True))):
        with transaction.atomic():
            report_holds.follow_reports(batch)


def _find_copyable_provenances(adventure: Adventure, turn_ids: set[int]) -> set[int]:
    """Return the provenances that derive from nothing but these turns."""
    rows = list(Provenance.objects.filter(adventure=adventure).values_list("pk", "turn"))
    sources = Source.objects.filter(echo=False, derived__adventure=adventure)
    cited = defaultdict(set)
    for derived_id, cited_id in sources.values_list("derived", "cited"):
        cited[derived_id].add(cited_id)
    supported: set[int] = set()
    # A row is always newer than what it cites.
    for pk, turn_id in sorted(rows):
        if (turn_id is None or turn_id in turn_ids) and cited[pk] <= supported:
            supported.add(pk)
    return supported


def _set_heads(fork: Adventure) -> None:
    newest = Turn.objects.filter(conversation=OuterRef("pk"), active=True).order_by("-depth")
    fork.conversations.update(head=Subquery(newest.values("pk")[:1]))


def _publish(fork: Adventure) -> None:
    resume_upkeep(fork, mended=False)
    fork.hidden = False
    fork.save(update_fields=["hidden"])


def resume_upkeep(copy: Adventure, *, mended: bool) -> None:
    """Queue the upkeep that a finished copy needs, in the transaction that publishes it."""
    purge.keep(copy.pk)
    resume_minds(copy, mended=mended)
    firing.resume(copy)


def resume_minds(copy: Adventure, *, mended: bool) -> None:
    """Queue whatever reading, summaries, notebooks and gossip the copied minds still lack."""
    for thread in Thread.objects.filter(mind__adventure=copy, conversation__isnull=False):
        tree.resume(copy.pk, thread.pk)
    upkeep.index_soon(copy.pk)
    upkeep.resume_notebooks(copy.pk, mended=mended)
    gossip.requeue_rumors(copy.rumors.all())
    authored_rumors.follow_cast(copy.pk)
