"""How each service's own forms of text are read and written."""

import pytest
import telegram

from bridges.interface import Attachment
from bridges.services import discord, onebot
from bridges.services.telegram import read_message

ME = telegram.User(1, "Marta", is_bot=True, username="marta_bot")
ANA = {"id": 2, "first_name": "Ana", "is_bot": False}
CLUB = {"id": -3, "type": "supergroup", "title": "Club"}


def read_telegram(**fields):
    message = {"message_id": 9, "date": 1, "chat": CLUB, "from": ANA} | fields
    return read_message(telegram.Message.de_json(message), ME, {"ben99": "Ben"})


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("*waves* ||hi|| `x`", r"\*waves\* \|\|hi\|\| \`x\`"),
        ("[a](b) _c_ [d](https://e.example)", r"\[a](b) \_c\_ \[d](https://e.example)"),
        ("# Loud\n  - quiet\n> so - so", "\\# Loud\n  \\- quiet\n\\> so - so"),
        ("<@123> <t:1:R>", r"\<@123> \<t:1:R>"),
        ("See https://e.example/a_b_c", "See https://e.example/a_b_c"),
    ],
)
def test_discord_is_sent_no_markup(text, sent):
    assert discord.escape(text) == sent


def test_a_qq_string_is_unescaped_once():
    segments = onebot.parse_codes("a &amp;#91; &#91;b&#93;[CQ:at,qq=1,name=x&#44;y=z] [CQ:")

    assert [each.data for each in segments] == [
        {"text": "a &#91; [b]"},
        {"qq": "1", "name": "x,y=z"},
        {"text": " [CQ:"},
    ]


def test_telegram_handles_become_names_but_addresses_stay():
    read = read_telegram(text="@Marta_bot ask @BEN99 or @who, at ana@marta_bot.example")

    assert (read.text, read.is_to_bot) == ("ask @Ben or @who, at ana@marta_bot.example", True)
    assert not read_telegram(text="@marta_bot2 hello").is_to_bot


def test_forwarded_words_are_not_the_senders():
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}

    read = read_telegram(text="/erase yes", forward_origin=origin)

    assert (read.text, read.attachments) == ("", (Attachment("forwarded message"),))


def test_an_anonymous_admin_is_heard_but_a_channels_own_post_is_not_answered():
    placeholder = {"from": {"id": 4, "first_name": "Group", "is_bot": True}, "sender_chat": CLUB}

    assert not read_telegram(text="Hi", **placeholder).sender.is_bot
    assert read_telegram(text="Hi", is_automatic_forward=True, **placeholder).sender.is_bot
