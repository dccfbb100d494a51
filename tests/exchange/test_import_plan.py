from adventures.models import Card
from exchange.card_pairing import pair_cards


def test_a_card_from_another_file_is_known_by_its_keys_and_text_whatever_its_title():
    present = Card(pk=1, title="ferry", keys=["ferry"], text="It leaves at dusk.")
    arriving = [
        Card(title="Fares", keys=["ferry"], text="It costs a penny."),
        Card(title="The ferry", keys=["ferry"], text="It leaves at dusk."),
    ]

    assert pair_cards(arriving, [present], from_same_file=[]) == {1: present}
