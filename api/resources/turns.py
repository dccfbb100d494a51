from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from django.db.models import Exists, F, OuterRef, Prefetch, Q, QuerySet
from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.models import Firing, Report, Step
from adventures.play import history
from adventures.scripts.reports import list_runs
from adventures.sharing.undo_permissions import UndoPermissions
from adventures.sharing.viewers import Viewer, mask_secret_turn
from adventures.state.selectors import list_notes
from adventures.triggers.selectors import describe_firing, select_shown_steps
from api.resources.base import ConversationQuery, Resource, Strict
from api.resources.triggers import FiringSerializer, StateChangeSerializer
from memory.models import Command, Memory
from memory.requests import buttons
from memory.requests.receipts import list_receipts
from memory.story_language import tag_language
from moderation import corrections_at_risk
from personas.cast import get_personas
from personas.display_scripts import DisplayScripts
from personas.emotes import choose_sprite
from personas.sprites import locate_sprites
from personas.turn_macros import rewrite_edit
from prose.safe_html import has_html, render_safe_html
from turns import log
from turns.audience import for_player
from turns.errors import Forbidden
from turns.models import Conversation, PromptRecord, Provenance, Turn
from turns.player_text import phrase_action, stays_as_typed
from turns.replies.prompt_records import read_prompt


class RequestNoteSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="`remembered`, `forgot` or `nothing`.")
    text = serializers.CharField(help_text="Only the player whose turn it is gets the words.")
    request = serializers.ChoiceField(Command.Kind.values, help_text="For `take-back`.")


class TurnSerializer(serializers.ModelSerializer):
    line = serializers.SerializerMethodField(help_text="How it reads in the story.")
    html = serializers.SerializerMethodField(
        help_text="For a greeting that has HTML, or a turn that regex scripts restyle: its line, "
        "sanitized and ready to show."
    )
    as_typed = serializers.SerializerMethodField(
        help_text="Speech with gestures or quotes of its own, to show under its speaker's name."
    )
    inspectable = serializers.SerializerMethodField()
    mine = serializers.SerializerMethodField(help_text="It is your action, or answers one.")
    editable = serializers.SerializerMethodField(help_text="You may reword or erase it.")
    veiled = serializers.SerializerMethodField(help_text="Another's whisper, without its words.")
    changes = serializers.SerializerMethodField(help_text="What it did to the game state.")
    notes = serializers.SerializerMethodField(help_text="What it had remembered or forgotten.")
    commandable = serializers.SerializerMethodField(
        help_text="You may have it remembered or forgotten, and take that back."
    )
    triggers = serializers.SerializerMethodField(help_text="Those that fired at this turn.")
    sprite = serializers.SerializerMethodField(help_text="The path of the picture for its emote.")
    language = serializers.SerializerMethodField(help_text="A guess, such as `zh`, or empty.")
    npc = serializers.CharField(
        source="character.persona.slug",
        default=None,
        read_only=True,
        help_text="Who spoke this reply, or was addressed by this action.",
    )
    actions = serializers.ListField(
        child=serializers.DictField(), read_only=True, help_text="Each is {name, arguments}."
    )
    echo = serializers.BooleanField(
        read_only=True, help_text="It rests on something forgotten, and so has left the prompts."
    )
    held = serializers.BooleanField(
        read_only=True, help_text="It stays out of the prompts unless a moderator approves it."
    )
    rejected = serializers.BooleanField(
        read_only=True, help_text="It is held because a moderator has turned it down."
    )
    private = serializers.SerializerMethodField(
        help_text="Fewer may hear it than are in its conversation: a whisper, or the reply to one."
    )

    class Meta:
        model = Turn
        fields = (
            *("id", "conversation", "depth", "mode", "speaker", "text", "line", "revision", "at"),
            *("npc", "addressee", "emote", "action", "target", "actions", "unprompted", "private"),
            *("inspectable", "changes", "triggers", "echo", "held", "rejected"),
            *("sprite", "language"),
            *("player", "mine", "editable", "veiled", "as_typed", "notes", "commandable"),
            "html",
        )

    @property
    def by(self) -> UndoPermissions:
        by: UndoPermissions = self.context["view"].by
        return by

    @cached_property
    def display(self) -> DisplayScripts:
        return DisplayScripts(self.by.player)

    def to_representation(self, turn: Turn) -> dict[str, Any]:
        if self.get_veiled(turn):
            vars(turn).update(
                mask_secret_turn(turn.mode, turn.speaker, turn.addressee),
                echo=False,
                held=False,
                rejected=False,
            )
        return super().to_representation(turn)

    @cached_property
    def sprite_paths(self) -> dict[int, dict[str, str]]:
        return locate_sprites(get_personas(self.by.viewer.adventure.pk))

    def get_sprite(self, turn: Turn) -> str | None:
        if turn.mode != Turn.Mode.REPLY or turn.character is None:
            return None
        paths = self.sprite_paths[turn.character.persona_id]
        return paths.get(choose_sprite(turn.emote, paths) or "")

    def get_language(self, turn: Turn) -> str:
        return tag_language(turn.text)

    def get_veiled(self, turn: Turn) -> bool:
        return not self.by.viewer.may_read(turn.audience)

    def get_inspectable(self, turn: Any) -> bool:
        return turn.recorded and self.by.viewer.may_inspect(turn)

    def get_mine(self, turn: Turn) -> bool:
        return turn.player_id == self.by.player.pk

    def get_editable(self, turn: Turn) -> bool:
        return self.by.may_reword(turn, self.context["view"].find_newest(turn.conversation))

    def get_private(self, turn: Turn) -> bool:
        return turn.audience != turn.conversation.audience

    def get_as_typed(self, turn: Turn) -> bool:
        return stays_as_typed(turn.mode, turn.text)

    def get_html(self, turn: Any) -> str | None:
        if not self.get_veiled(turn) and (shown := self.display.rewrite(turn)) is not None:
            is_phrased = turn.is_action and self.get_mine(turn) and not self.get_as_typed(turn)
            return self.display.sanitize(self._phrase(turn, shown) if is_phrased else shown)
        is_first = turn.parent_id is None or turn.answered_mode == Turn.Mode.SCENE
        is_by_author = turn.mode == Turn.Mode.REPLY and not (turn.recorded or turn.unprompted)
        if (
            is_first
            and is_by_author
            and turn.character_id
            and has_html(line := self.get_line(turn))
        ):
            return render_safe_html(line)
        return None

    def get_line(self, turn: Turn) -> str:
        return self._phrase(turn, turn.text)

    def _phrase(self, turn: Turn, text: str) -> str:
        if self.get_veiled(turn) or turn.mode not in (
            Turn.Mode.DO,
            Turn.Mode.SAY,
            Turn.Mode.WHISPER,
        ):
            return text
        speaker = None if self.get_mine(turn) and not self.get_as_typed(turn) else turn.speaker
        return phrase_action(turn.mode, text, speaker=speaker, to=turn.addressee)

    @extend_schema_field(StateChangeSerializer(many=True))
    def get_changes(self, turn: Turn) -> list[dict[str, str]]:
        own = (step for step in turn.steps.all() if not step.firing_id)
        return [note._asdict() for step in own for note in list_notes(step)]

    @extend_schema_field(FiringSerializer(many=True))
    def get_triggers(self, turn: Turn) -> list[dict[str, Any]]:
        """A chat has no steps, so it shows a firing under the line that the belief began with."""
        firings = [step.firing for step in turn.steps.all() if step.firing]
        # Even a creator plays without spoilers. The desk shows a secret's chain.
        return [
            describe_firing(each, with_secrets=False) for each in [*firings, *turn.firings.all()]
        ]

    @extend_schema_field(RequestNoteSerializer(many=True))
    def get_notes(self, turn: Turn) -> list[dict[str, str]]:
        receipts = [] if self.get_veiled(turn) else self.context["view"].receipts[turn.pk]
        is_theirs = receipts and self.by.viewer.may_read(for_player(turn.player_id or 0))
        return [
            {
                "kind": each.outcome,
                "text": each.text if is_theirs else each.text_for_others,
                "request": each.request,
            }
            for each in receipts
        ]

    def get_commandable(self, turn: Turn) -> bool:
        return self.by.may_command(turn)


class TurnDetailSerializer(TurnSerializer):
    corrections_at_risk = serializers.SerializerMethodField(
        help_text="What leaves the prompts if this is edited or erased."
    )

    class Meta:
        model = Turn
        fields = (*TurnSerializer.Meta.fields, "corrections_at_risk")

    def get_corrections_at_risk(self, turn: Turn) -> list[str]:
        readable = Memory.objects.filter(self.by.viewer.reads("thread__audience"))
        return corrections_at_risk.list_for_turn(turn, readable) if self.get_editable(turn) else []


class EditSerializer(Strict):
    text = serializers.CharField()
    revision = serializers.IntegerField(required=False, help_text="The one that was edited.")


class TakeBackSerializer(Strict):
    request = serializers.ChoiceField(Command.Kind.values, help_text="That of one of its `notes`.")


@extend_schema_view(list=extend_schema(parameters=[ConversationQuery]))
class Turns(Resource, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin):
    """A conversation's active path, less the turns that have no words.

    The list keeps one such kind: a turn of mode `scene`, at which a fresh scene begins.

    Of another player's whisper it gives only that there was one, even to a moderator.
    """

    queryset = Turn.objects.none()
    ordered_by = "depth"

    def get_serializer_class(self) -> type[TurnSerializer]:
        return TurnSerializer if self.action == "list" else TurnDetailSerializer

    def get_serializer(self, *args: Any, **kwargs: Any) -> serializers.BaseSerializer[Any]:
        if args:
            turns = args[0] if kwargs.get("many") else args[:1]
            self.receipts = list_receipts([turn.pk for turn in turns])
        return super().get_serializer(*args, **kwargs)

    @cached_property
    def by(self) -> UndoPermissions:
        adventure = access.get_playable_adventure(self.user, self.kwargs["adventure_id"])
        viewer = Viewer(self.user, adventure)
        return UndoPermissions(viewer, viewer.player)

    @cached_property
    def find_newest(self) -> Callable[[Conversation], Turn | None]:
        """Finds a conversation's last action, once for all of a page's turns."""
        return cache(log.get_last_action)

    def get_queryset(self) -> QuerySet[Turn]:
        viewer = self.by.viewer
        recorded = PromptRecord.objects.filter(turn=OuterRef("pk"))
        steps = Step.objects.filter(select_shown_steps(viewer)).defer("shared", "sheet", "private")
        steps = steps.select_related("firing__provenance").order_by(*Step.ORDER)
        in_chats = Firing.objects.filter(viewer.reads(), stands=True).select_related("step")
        in_chats = in_chats.exclude(source__conversation__kind=Conversation.Kind.STORY)
        withdrawn = Provenance.objects.filter(turn=OuterRef("pk"), withdrawn=True)
        held = withdrawn.filter(held=True)
        rejected = held.filter(reports__status=Report.Status.REJECTED)
        turns = Turn.objects.filter(conversation__adventure=viewer.adventure, active=True)
        shown = ~Q(text="")
        if self.action == "list":
            shown = Turn.SHOWN
            conversation_id = self.read_query(ConversationQuery)["conversation"]
            turns = log.get_path(viewer.get_conversation(conversation_id))
        if readable := viewer.reads():
            turns = turns.filter(
                readable | Q(viewer.reads("conversation__audience"), mode=Turn.Mode.WHISPER)
            )
        return (
            turns.filter(shown)
            .annotate(recorded=Exists(recorded), echo=Exists(withdrawn.filter(held=False)))
            .annotate(held=Exists(held), rejected=Exists(rejected))
            .annotate(answered_mode=F("answers__mode"))
            .select_related("conversation__adventure")
            .prefetch_related(Prefetch("steps", steps), "character__persona")
            .prefetch_related(Prefetch("firings", in_chats.select_related("provenance")))
        )

    @extend_schema(request=EditSerializer)
    def partial_update(self, request: Request, **kwargs: str) -> Response:
        turn, body = self.get_object(), self.read_body(EditSerializer)
        body["text"] = rewrite_edit(turn, body["text"])
        history.edit_turn(turn, **body, by=self.by)
        return self.retrieve(request)

    def perform_destroy(self, instance: Turn) -> None:
        history.erase_turn(instance, self.by)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def remember(self, request: Request, **kwargs: str) -> Response:
        """Have each character who heard your turn write it into Long-term."""
        buttons.remember_turn(self._get_own_turn())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def forget(self, request: Request, **kwargs: str) -> Response:
        """Have each character who heard your turn forget it. It stays on the page."""
        buttons.forget_turn(self._get_own_turn())
        return self.retrieve(request)

    @extend_schema(request=TakeBackSerializer)
    @action(detail=True, methods=["post"], url_path="take-back")
    def take_back(self, request: Request, **kwargs: str) -> Response:
        """Reverse what one of the turn's `notes` tells of."""
        self.get_object()  # A stranger learns nothing of what a right body is.
        body = self.read_body(TakeBackSerializer)
        buttons.take_back(self._get_own_turn(), body["request"])
        return self.retrieve(request)

    def _get_own_turn(self) -> Turn:
        turn: Turn = self.get_object()
        if not self.by.may_command(turn):
            raise Forbidden("You can have only your own actions remembered or forgotten.")
        return turn

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def context(self, request: Request, **kwargs: str) -> Response:
        """What was sent to the model for this reply, what was dropped, and what a script did."""
        turn = self.get_object()
        if not self.by.viewer.may_inspect(turn):
            raise Http404
        with_secrets = access.may_read_secrets(self.user, turn.conversation.adventure.world)
        if (prompt := read_prompt(turn, with_secrets=with_secrets)) is None:
            raise Http404
        return Response(prompt | {"scripts": list_runs(turn, with_secrets=with_secrets)})
