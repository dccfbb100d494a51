"""Rebuild `denials.npz` from `denials.tsv`: `python -m memory.classifier.denial_training`.

Each line says whether it is about the speaker, and has a statement and its denial. A language model
wrote them all.
"""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from inference.embedding import files
from inference.embedding.bert import BertEncoder
from memory.classifier.features import BUCKETS, hash_spelling, read_meaning
from memory.classifier.network import Floats

EXAMPLES = Path(__file__).with_name("denials.tsv")


def main() -> None:
    files.download(files.MULTILINGUAL_EMBEDDER)
    encoder = BertEncoder(files.find_folder(files.MULTILINGUAL_EMBEDDER) or Path())
    texts, answers = [], []
    for line in EXAMPLES.read_text(encoding="utf-8").splitlines():
        whose, *pair = line.split("\t")
        texts += pair
        answers += [(False, whose == "own"), (True, whose == "own")]
    spellings = np.zeros((len(texts), BUCKETS), np.float32)
    for row, text in zip(spellings, texts, strict=True):
        np.add.at(row, *hash_spelling(text, is_action=False))
    meanings = np.array([read_meaning(encoder, text, is_action=False) for text in texts])
    spread = meanings.std(axis=0).mean()
    spelling, spelling_bias = _fit(spellings, answers, looseness=30)
    meaning, meaning_bias = _fit(meanings / spread, answers, looseness=0.1)
    np.savez_compressed(
        EXAMPLES.with_suffix(".npz"),
        spelling=spelling,
        spelling_bias=spelling_bias,
        meaning=meaning / spread,
        meaning_bias=meaning_bias,
    )


def _fit(
    features: Floats, answers: list[tuple[bool, bool]], *, looseness: float
) -> tuple[Floats, Floats]:
    models = [
        LogisticRegression(C=looseness, class_weight="balanced", max_iter=500).fit(features, column)
        for column in zip(*answers, strict=True)
    ]
    weights = np.vstack([each.coef_ for each in models]).T
    return weights.astype(np.float32), np.hstack([each.intercept_ for each in models])


if __name__ == "__main__":
    main()
