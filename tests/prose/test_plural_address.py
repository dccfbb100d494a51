from prose.plural_address import count_listeners

PRESENT = 5
LINES = {
    2: [
        *("what do you two think", "You two seem close.", "thank you both!", "ok u two, ideas?"),
        *("Have either of you seen it?", "I think you two should talk", "你们俩觉得呢？"),
        *("你俩怎么看", "两位怎么看？", "*sits down* So, what do you both make of it?"),
    ],
    3: ["What do the three of you want?", "你们三个去哪了"],
    PRESENT: [
        *("what do you guys think", "Hello, everyone!", "what does everyone think?", "@all hi"),
        *("y'all ready", "Do any of you know the way?", "你们觉得呢", "大家好", "大家怎么看？"),
    ],
    0: [
        *("What do you think?", "I gave you two coins.", "Did I tell you all about it?"),
        *("Everyone knows that.", "Where is everyone?", "大家都知道他死了。", "我见过两位客人"),
        "Hm. (OOC: can you two slow down?)",
    ],
}


def test_a_line_is_for_as_many_as_it_says():
    wanted = {line: count for count, lines in LINES.items() for line in lines}
    assert {line: count_listeners(line, PRESENT) for line in wanted} == wanted


def test_it_is_never_for_more_than_are_there_nor_for_one_alone():
    assert [count_listeners("You three, listen.", present) for present in (1, 2)] == [0, 2]
