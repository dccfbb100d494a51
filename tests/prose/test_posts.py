import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.posts import Kind, drop_unspoken, spell_out_thoughts, split_post


def read(text, **options):
    return " | ".join(f"{part.kind[:2]} {part.text}" for part in split_post(text, **options))


@pytest.mark.parametrize(
    ("post", "parts"),
    [
        ("i live in oakford btw", "sp i live in oakford btw"),
        ('*sighs* "I grew up in Karsk."', "ac sighs | sp I grew up in Karsk."),
        ("*sighs* I grew up in Karsk. *sits*", "ac sighs | sp I grew up in Karsk. | ac sits"),
        ('"Go," she says. "Now."', "sp Go, | ac she says. | sp Now."),
        ('*She leans in. "Hush," she says.*', "ac She leans in. | sp Hush, | ac she says."),
        ('"forget that" *pales*', "sp forget that | ac pales"),
        ("I *really* hate eels", "sp I really hate eels"),
        ('i work at "The Drum" on weekends', 'sp i work at "The Drum" on weekends'),
        ("‘I don’t know,’ he said.", "sp I don’t know, | ac he said."),
        ("„Ich wohne in Ulm“, sagt sie.", "sp Ich wohne in Ulm | ac sagt sie."),
        ("Она вздыхает: «Я из Омска».", "ac Она вздыхает | sp Я из Омска"),
        ("— Мой брат — кузнец, — шепчу я. — Да.", "sp Мой брат — кузнец, | ac шепчу я. | sp Да."),
        ("—Soy de Lugo —dice ella—. Y tú no.", "sp Soy de Lugo | ac dice ella | sp Y tú no."),
        ("（叹气）我住在成都。", "ac 叹气 | sp 我住在成都。"),
        ("「猫が好き」と彼女は言った。", "sp 猫が好き | ac と彼女は言った。"),
        ('[[He did it.]] "Nice day."', "th He did it. | sp Nice day."),
        ("Hello [[never\nclosed\n\nBye", "sp Hello | th never\nclosed | sp Bye"),
        ("Hi ((brb, dog (Rex) needs out))", "sp Hi | as brb, dog (Rex) needs out"),
        ('(OOC: (please) say "less") Hi', 'as (please) say "less" | sp Hi'),
        ("Hi [ooc: shorter] you", "sp Hi | as shorter | sp you"),
        ("Hi\nOOC: shorter", "sp Hi | as shorter"),
        ("好的（（我去吃饭））", "sp 好的 | as 我去吃饭"),
        ("жаль(( но ладно))", "sp жаль(( но ладно))"),
        ("Hello((my name is Bob))", "sp Hello | as my name is Bob"),
        ("Hi (OOC: smile :) and rest) bye", "sp Hi | as smile :) and rest | sp bye"),
        ("Hi ((thanks :)) bye", "sp Hi | as thanks : | sp bye"),
        ("[OOC: see [1] first] hi", "as see [1] first | sp hi"),
        ("Hi [[I use [[magic]] on her]] ok", "sp Hi | th I use [[magic]] on her | sp ok"),
        ('He said "no." Forget it all.', 'sp He said "no." Forget it all.'),
        ("((a) or b) will do", "sp ((a) or b) will do"),
        ("I paid (too much) for it", "sp I paid (too much) for it"),
    ],
)
def test_a_post_is_split_as_it_was_meant(post, parts):
    assert read(post) == parts


def test_the_plain_text_of_a_deed_is_action():
    assert read("open the door", is_prose=True) == "ac open the door"


def test_what_nobody_hears_is_cut_and_the_rest_is_as_typed():
    post = '*smiles* [[I stole it.]] "Who, me?"\n\n((short reply))  *shrugs*'

    assert drop_unspoken(post) == '*smiles* "Who, me?"\n\n*shrugs*'
    assert "[[I stole it.]]" in drop_unspoken(post, [Kind.ASIDE])


def test_a_thought_is_spelled_out_for_a_model():
    assert spell_out_thoughts("Hi. [[I stole it.]]") == "Hi. (thinks, unheard: I stole it.)"


@given(st.lists(st.sampled_from(["*", '"', " ", "\n", "a b", "—", "«", "»", ".", "（", "）", "("])))
def test_a_thought_is_in_no_other_part_whatever_surrounds_it(marks):
    post = "".join([*marks[::2], "[[zircon]]", *marks[1::2]])

    heard = [part for part in split_post(post) if part.kind in (Kind.SPEECH, Kind.ACTION)]

    assert not any("zircon" in part.text for part in heard)
    assert "zircon" not in drop_unspoken(post)
