from random import Random

from prose.patches import apply_patch, make_patch

PIECES = [
    "}\n",
    "\n",
    ";",
    "const first = 'a long line';\n",
    "const second = '更长的一行 🐉';",
    "x",
]


def test_a_patch_makes_the_wanted_text_from_any_base():
    rng = Random(1)
    for _ in range(500):
        base, wanted = ("".join(rng.choices(PIECES, k=rng.randrange(12))) for _ in range(2))
        assert apply_patch(base, make_patch(base, wanted)) == wanted


def test_a_small_change_to_minified_code_makes_a_small_patch():
    base = "".join(f"var variable{n}=compute({n});" for n in range(1_000))

    patch = make_patch(base, base.replace("compute(500)", "0"))

    assert [step for step in patch if isinstance(step, str)] == ["var variable500=0;"]
