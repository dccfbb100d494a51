from hypothesis import given, settings
from hypothesis import strategies as st

from inference.budget import share_out, take_newest, take_what_fits
from inference.prompts import Item, sum_tokens

SHARES = {"lore": 0.25, "summary": 0.2, "memories": 0.15, "recent": 0.4}

seeded = settings(derandomize=True, deadline=None)
rooms = st.integers(0, 5_000)
items = st.lists(st.text(min_size=1, max_size=200).map(Item), max_size=30)


@seeded
@given(rooms, st.fixed_dictionaries(dict.fromkeys(SHARES, rooms)))
def test_each_section_gets_its_share_and_no_room_is_wasted(room, needs):
    allotted = share_out(room, SHARES, needs)

    assert sum(allotted.values()) == min(room, sum(needs.values()))
    for name, share in SHARES.items():
        assert min(needs[name], int(room * share) - 1) <= allotted[name] <= needs[name]


@seeded
@given(items, rooms)
def test_an_item_is_left_out_only_when_it_cannot_fit(offered, room):
    kept, left = take_what_fits(offered, room)

    assert sum_tokens(kept) <= room
    assert all(item.tokens > room - sum_tokens(kept) for item in left)


@seeded
@given(items, st.integers(0, 500))
def test_the_oldest_story_goes_first(story, room):
    kept = take_newest(story, room)

    assert sum_tokens(kept) <= room
    assert "".join(item.text for item in story).endswith("".join(item.text for item in kept))
