"""The action parser's lists of English nouns."""


class Nouns:
    """A list of nouns, which holds a word whatever its case or number."""

    def __init__(self, singulars: str) -> None:
        self._words = frozenset(singulars.split())

    def __contains__(self, word: str) -> bool:
        word = word.lower().rstrip(".")
        endings = (("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))
        return any(
            word.removesuffix(plural) + singular in self._words
            for plural, singular in endings
            if word.endswith(plural)
        )


def find_head(name: str) -> str:
    """Return the word that says what a thing is: "map" for "old map of the coast"."""
    return name.lower().split(" of ")[0].split()[-1]


PLACES = Nouns(
    """
    abbey academy airport alley alleyway amphitheater apartment apothecary aquarium arcade archive
    arena armory armoury attic bakery bank barn barracks base basement bay bazaar beach bog brewery
    brothel building bunker cabin cafe cafeteria café camp campsite canyon capital castle catacomb
    cathedral cave cavern cell cellar cemetery chamber chapel church citadel city clearing cliff
    clinic coast college colosseum corridor cottage cove crossroads crypt den depot desert diner
    district dock dormitory downtown dungeon embassy estate factory farm field forest forge fort
    fortress foundry gallery garage garden garrison glade gorge grotto grove guild guildhall gym
    hall hallway hamlet hangar harbor harbour headquarters hideout hill home hospital hotel hut
    infirmary inn island isle jail jungle keep kingdom kitchen lab laboratory labyrinth lair lake
    library lobby lodge loft mall manor mansion marina market marketplace marsh mausoleum maze
    meadow mill mine monastery moor morgue motel mountain museum oasis observatory office orchard
    outpost palace pantry park parlor parlour passage passageway pier plain plaza port prison pub
    pyramid quarry quarters quay ranch ravine refinery restaurant river riverbank riverside road
    roof rooftop ruin saloon sanctuary sanctum sawmill school sea seaside settlement sewer shack
    shed ship shore shrine slum smithy spaceship square stable stadium starship station store street
    study suburb summit surgery swamp tannery tavern temple tent theater theatre tomb tower town
    tunnel university valley vault villa village wasteland watchtower waterfront wharf wilderness
    windmill woods
    """
)
# These are places from afar, and fixtures from close by.
LANDMARKS = Nouns("bridge fountain gate pond portal stream waterfall well")
PEOPLE = Nouns(
    """
    assassin baby bandit barkeep barmaid baron bartender beggar blacksmith boy brother captain child
    children clerk companion count dad daughter doctor dr dragon driver duke dwarf elder elf enemy
    everyone father fellow friend girl goblin guard guy hostage husband innkeeper keeper kid king
    knight lad lady leader lord man master mayor men merchant miss mom monk mother mr mrs ms nurse
    officer orc people person priest prince princess prisoner queen sailor sergeant servant sheriff
    sir sister soldier somebody someone son stranger thief thug traveler traveller waiter waitress
    wife witch wizard woman women
    """
)
BODY = Nouns(
    """
    ankle arm beard breath cheek chin collar ear elbow eye face feet finger foot hair hand head
    heart horn jaw knee lapel leg mane neck nose pulse scruff shoulder sleeve stomach tail throat
    waist wrist
    """
)
# What is taken by following it, boarding it, sitting at it or holding on to it.
WAYS = Nouns(
    """
    bench boat booth bus cab carriage chair coach detour direction door doorway elevator entrance
    escalator exit ferry flight handle highway lane ledge left lift path railing ramp rein right
    route shortcut stair staircase stairway stairwell step stool subway table taxi track trail train
    turn turning way wheel
    """
)
# What is taken or dropped only in a manner of speaking.
FIGURES = Nouns(
    """
    accent act action advantage advice aim air anchor approach attack attention attitude bait
    bargain bath beating bet bite blame blow break breather brunt call care case challenge chance
    charade charge choice comfort command compliment contract control conversation corner courage
    course cover credit criticism cue curtsy damage dare day dead deal disguise edge end evening
    exam facade fall fight floor formality gaze glance ground guess gulp habit helm hint hit hold
    hour idea initiative inspiration insult issue job lead leap leave lesson liberty life line look
    loss lunch matter measure middle minute mission moment morning name nap news night notice oath
    offense offer opening opportunity option order pace part peek piss pity place pleasure plunge
    point position pretence pretense prone punch punishment quest question refuge responsibility
    rest revenge risk role scent seat second shelter shift shot shower side sight signal sip
    situation slack sleep smile sniff speed spot stab stage stance stand stock story stroll subject
    suggestion swig swing task taste test thing throne time tone top topic tour trouble truth view
    voice vow walk warning week win word year
    """
)
# "The note" is a thing, and "take a note" is a figure of speech.
THINGS_OR_FIGURES = Nouns("bow drink note photo photograph picture pill watch")
THINGS = Nouns(
    """
    ale ammo ammunition amulet antidote apple armor armour arrow artifact ax axe backpack badge bag
    ball banana bandage barrel basket battery bead bedroll beer bell belt berry biscuit blade
    blanket bolt bomb bone book boot bottle bowl box bracelet branch bread brick brooch broom bucket
    bullet bun bundle cake camera candle cane canteen cap cape card carrot cash chain chalice chalk
    charm cheese cigar cigarette cloak cloth clothes club coal coat coffee coin compass cookie
    copper crossbow crowbar crown crystal cup dagger dart device diamond diary dice document doll
    dollar egg elixir emerald envelope feather firewood fish flag flashlight flask flint flour
    flower flute food fork fruit gadget gauntlet gear gem gemstone glass glove goblet gold grenade
    gun hammer handkerchief hat hatchet helmet herb honey hook horn idol ingot ink jacket jar jewel
    journal jug key keycard kit knife lamp lance lantern laptop leaf ledger letter loaf locket
    lockpick log mace map mask match meat medallion medicine medkit milk mirror money mug mushroom
    nail necklace needle net newspaper notebook oar oil orange orb pack package pan paper parcel
    parchment peach pear pearl pebble pen pencil pendant phone pickaxe pie pipe pistol plank plate
    poison pot potato potion pouch powder purse quill quiver radio rag ration relic revolver ribbon
    rifle ring robe rock rod rope rose ruby rum sack salt sandwich sapphire satchel sausage scabbard
    scarf scissors screwdriver scroll seed shard shell shield shirt shoe shotgun shovel silver skull
    sling soap spade spear spellbook spoon spyglass staff steel stick stone string supply sword
    talisman tankard tea telescope ticket tinderbox token tome tool torch towel treasure trinket
    vial wallet wand water waterskin weapon whip whistle wine wire wood wrench
    """
)
# Words that describe a thing and can't be read as a verb, as "light" and "empty" can.
QUALITIES = Nouns(
    """
    ancient big black blue brass broken bronze brown copper crystal dried dusty fresh glass glowing
    gold golden great green healing health heavy iron large leather little long magic mana new old
    red rusty sharp short silver small spare steel stone tiny white wooden yellow
    """
)
