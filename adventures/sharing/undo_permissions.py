"""Who may undo, retry or edit a turn: a guest their own newest action, the owner anyone's."""

from dataclasses import dataclass

from adventures.sharing.viewers import Viewer
from turns import log
from turns.audience import for_player
from turns.models import Conversation, Player, Turn


@dataclass(frozen=True)
class UndoPermissions:
    viewer: Viewer
    # The viewer's own player, or the one whom their game speaks for.
    player: Player

    def may_undo(self, action: Turn) -> bool:
        return self.viewer.is_owner or self._made(action)

    def may_retry(self, action: Turn) -> bool:
        """The new reply goes to whoever asks for it, so they must be able to read it."""
        # A greeting is nobody's action, and is the choice of the player whom it greets.
        is_greeted = action.player_id is None and action.audience == self.player.audience
        return (
            is_greeted
            or self._made(action)
            or (self.viewer.is_owner and self.viewer.may_read(action.audience))
        )

    def may_reword(self, turn: Turn, newest: Turn | None) -> bool:
        """`newest` is the last action of the turn's conversation."""
        if turn.mode == Turn.Mode.SCENE:
            return False
        if self.viewer.is_owner:
            return self.viewer.may_read(turn.audience)
        return turn == newest and self._made(turn)

    def may_command(self, turn: Turn) -> bool:
        """Say whether the viewer may have a turn remembered or forgotten, or take that back."""
        if turn.mode not in Turn.PLAYED_MODES or not turn.player_id:
            return False
        is_their_games = self.viewer.is_owner and self.viewer.may_read(for_player(turn.player_id))
        return self._made(turn) or is_their_games

    def describe(self, conversation: Conversation) -> dict[str, bool]:
        last, undone = log.get_last_action(conversation), find_undone_action(conversation)
        answered = log.get_retryable_action(conversation)
        return {
            "can_undo": last is not None and self.may_undo(last),
            "can_redo": undone is not None and self.may_undo(undone),
            "can_retry": answered is not None and self.may_retry(answered),
        }

    def _made(self, action: Turn) -> bool:
        return OwnActions(self.player).may_undo(action)


@dataclass(frozen=True)
class OwnActions:
    """The permissions of a player whoever speaks for them: over their own actions alone."""

    player: Player

    def may_undo(self, action: Turn) -> bool:
        return action.player_id == self.player.pk and action.mode != Turn.Mode.OBSERVED

    def may_retry(self, action: Turn) -> bool:
        return self.may_undo(action)

    def may_reword(self, turn: Turn, newest: Turn | None) -> bool:
        return turn == newest and self.may_undo(turn)


class Unchecked:
    """The permissions of a program on the server, which may change any turn."""

    def may_undo(self, action: Turn) -> bool:
        return True

    def may_retry(self, action: Turn) -> bool:
        return True

    def may_reword(self, turn: Turn, newest: Turn | None) -> bool:
        return True


Permissions = UndoPermissions | OwnActions | Unchecked


def find_undone_action(conversation: Conversation) -> Turn | None:
    """Return the action that Redo would bring back."""
    undone = conversation.turns.filter(redoable=True, mode__in=Turn.ACTION_MODES)
    return undone.order_by("depth").first()
