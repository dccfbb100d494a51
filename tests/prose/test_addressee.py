import pytest

from prose.addressee import choose_addressee, find_addressee, list_addressees

NAMES = {"marta": "Marta Finch", "will": "Will", "vane": "Dr. Vane", "ode": "Old Ode", "li": "李明"}
NAMES |= {"mei": "小梅", "sakura": "さくら", "minsu": "김민수", "layla": "ليلى", "ivan": "Иван"}


@pytest.mark.parametrize(
    ("text", "slug"),
    [
        ("Marta, who has the key?", "marta"),
        ("what do you think, marta?", "marta"),
        ("hey ode", "ode"),
        ("Marta is wrong, @ode.", "ode"),
        ("Is Marta right, Dr. Vane?", "vane"),
        ("I wonder what Finch makes of it", "marta"),
        ("李明你好", "li"),
        ("I will write an ode.", None),
        ("Old habits. That is Marta's cup.", None),
        ("Write to bo@marta.example or @martable", None),
        ("Thanks, Ode. Marta, who has the key?", "marta"),
        ("Marta, who has the key? Thanks, Ode.", "marta"),
        ("Ode, thank you. Marta, take the key.", "marta"),
        ("marta what do you think", "marta"),
        ("Ode, Marta, what do you both think?", "ode"),
        ('*frowns at Ode* "Marta, sit down"', "marta"),
        ("I saw Dr. Vane. Sit down, Ode.", "ode"),
        ("Will you come?", None),
        ("Will, will you come?", "will"),
        ("小梅你去过灯塔吗", "mei"),
        ("李明走了。小梅，你呢？", "mei"),
        ("さくらさん、灯台へ行った？", "sakura"),
        ("민수야, 등대에 가 봤어?", "minsu"),
        ("김민수 씨 안녕하세요", "minsu"),
        ("국민수가 늘었다", None),
        ("أين المفتاح يا ليلى؟", "layla"),
        ("где ключ, иван?", "ivan"),
    ],
)
def test_a_line_is_meant_for_whoever_it_names_most_plainly(text, slug):
    assert find_addressee(text, NAMES) == slug


@pytest.mark.parametrize(
    ("text", "default", "slug"),
    [
        ("And then?", "ode", "ode"),
        ("Marta is lying.", "ode", "ode"),
        ("I wonder what Marta thinks", "ode", "ode"),
        ("marta what do you think", "ode", "marta"),
        ("Marta is lying.", "gone", "marta"),
    ],
)
def test_the_default_gives_way_only_to_someone_who_is_spoken_to(text, default, slug):
    assert choose_addressee(text, NAMES, default).slug == slug


@pytest.mark.parametrize(
    ("text", "slugs"),
    [
        ("Ode, Marta, what do you both think?", ["ode", "marta"]),
        ("What do you think, Marta and Ode?", ["marta", "ode"]),
        ("marta and ode what now", ["marta", "ode"]),
        ("Marta, Will, and Ode, forget that.", ["marta", "will", "ode"]),
        ("Marta, where is the key? Ode, where is the map?", ["marta", "ode"]),
        ("@ode look, and @marta too", ["ode", "marta"]),
        ("Marta y Ode, ¿qué pensáis?", ["marta", "ode"]),
        ("小梅、李明，你们觉得呢？", ["mei", "li"]),
        ("Иван и Ode, что думаете?", ["ivan", "ode"]),
        ("Marta, Marta, wake up!", ["marta"]),
        ("Thanks, Ode. Marta, who has the key?", ["marta"]),
        ("Where is Marta, Ode?", ["ode"]),
        ("Marta, Ode is lying.", ["marta"]),
        ("Marta and Ode went home.", []),
        ("I wonder what Marta thinks", []),
    ],
)
def test_a_line_can_speak_to_several(text, slugs):
    assert list_addressees(text, NAMES) == slugs
