from inference.interface import Request
from tests.scripted import ScriptedModel
from turns.replies.live import LiveReply
from turns.replies.streaming import write_draft


async def test_a_long_reply_is_not_read_again_for_every_word():
    text = "word " * 3_000
    previews = []

    def preview(written):
        previews.append(written)
        return written, False

    draft = await write_draft(ScriptedModel(text), Request("", (), 4_000), LiveReply(None), preview)

    assert draft.call.text == text
    assert previews[:2] == ["word", "word word"]
    assert len(previews) < 500
