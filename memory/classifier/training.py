"""Rebuild `weights.npz` and `framing.txt` from `examples/`: `python -m memory.classifier.training`.

Each line of an example file is a label, a feeling and a sentence, with tabs between them. An action
is in asterisks. The label of a fact, or of a request to forget one, may end in its topic, as in
`fact:home`. A language model wrote and labelled them all.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from inference.embedding import files
from inference.embedding.bert import BertEncoder
from memory.classifier.features import BUCKETS, hash_spelling, read_meaning
from memory.classifier.network import FRAMING_FILE, Floats, Head, save_heads
from memory.recall.terms import find_terms

EXAMPLES = Path(__file__).with_name("examples")
# Each network has this many hidden units, and a head is the mean of several.
HIDDEN_UNITS = 96
NETWORKS = {"label": 4, "topic": 1, "feeling": 2}
# A term frames a request to forget if this many have it, and it is this much likelier there.
FRAMING_COUNT = 3
FRAMING_ODDS = 3


class Example(NamedTuple):
    text: str
    is_action: bool
    # By head. Not every example has a topic.
    answers: dict[str, str]


def read_examples() -> list[Example]:
    examples = []
    for file in sorted(EXAMPLES.glob("*.tsv")):
        for line in file.read_text(encoding="utf-8").splitlines():
            label, feeling, text = line.split("\t")
            answers = {"label": label, "feeling": str(int(feeling))}
            if label.startswith("fact"):
                answers["label"], _, answers["topic"] = label.partition(":")
            elif label.startswith("forget:subject:"):
                answers["label"], _, answers["topic"] = label.rpartition(":")
            examples.append(Example(text.strip("* "), text.startswith("*"), answers))
    return examples


def train(examples: Sequence[Example], meanings: Floats) -> dict[str, Head]:
    spelled = [hash_spelling(each.text, each.is_action) for each in examples]
    buckets, weights = map(np.concatenate, zip(*spelled, strict=True))
    ends = np.cumsum([0, *(len(each.buckets) for each in spelled)])
    spellings = csr_array((weights, buckets, ends), shape=(len(examples), BUCKETS))
    heads = {}
    for name, count in NETWORKS.items():
        rows = [row for row, each in enumerate(examples) if name in each.answers]
        answers = [examples[row].answers[name] for row in rows]
        heads[name] = _train_head(spellings[rows], meanings[rows], answers, count)
    return heads


def find_framing(examples: Sequence[Example]) -> list[str]:
    """Return, commonest first, the terms that belong to asking and not to what is to go."""

    def count(*labels: str) -> tuple[Counter[str], int]:
        texts = [each.text for each in examples if each.answers["label"] in labels]
        return Counter(term for text in texts for term in set(find_terms(text))), len(texts)

    # These name no subject, so every term of theirs is a candidate.
    bare, _ = count("forget:last", "forget:all")
    asking, requests = count("forget:last", "forget:all", "forget:subject")
    telling, statements = count("fact", "news", "promise")
    return [
        term
        for term, times in sorted(asking.items(), key=lambda pair: (-pair[1], pair[0]))
        if times >= FRAMING_COUNT
        and bare[term] >= max(1, times // 10)
        and times / requests >= FRAMING_ODDS * telling[term] / statements
    ]


def _train_head(spellings: csr_array, meanings: Floats, answers: list[str], count: int) -> Head:
    scaler = StandardScaler().fit(meanings)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        linear = LogisticRegression(C=30, max_iter=150).fit(spellings, answers)
        # Stopping early keeps a network from learning its examples by heart.
        networks = [
            MLPClassifier([HIDDEN_UNITS], alpha=0.3, max_iter=15, random_state=seed)
            for seed in range(count)
        ]
        for network in networks:
            network.fit(scaler.transform(meanings), answers)
    # Side by side, the networks are one, and the scaling becomes part of its first layer.
    hidden = np.hstack([each.coefs_[0] for each in networks]) / scaler.scale_[:, None]
    parts = (
        linear.coef_.T,
        linear.intercept_,
        hidden,
        np.hstack([each.intercepts_[0] for each in networks]) - scaler.mean_ @ hidden,
        np.vstack([each.coefs_[1] for each in networks]) / count,
        np.mean([each.intercepts_[1] for each in networks], axis=0),
    )
    return Head(linear.classes_, *(part.astype(np.float32) for part in parts))


def main() -> None:
    files.download(files.MULTILINGUAL_EMBEDDER)
    encoder = BertEncoder(files.find_folder(files.MULTILINGUAL_EMBEDDER) or Path())
    examples = read_examples()
    FRAMING_FILE.write_text("\n".join([*find_framing(examples), ""]), encoding="utf-8")
    meanings = [read_meaning(encoder, each.text, each.is_action) for each in tqdm(examples)]
    save_heads(train(examples, np.array(meanings)))


if __name__ == "__main__":
    main()
