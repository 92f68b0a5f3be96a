"""Sentence embeddings, from the optional `transformers` extra."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from adsum_agents.imatch.interests.algebra import Floats, inverse
from adsum_agents.imatch.interests.models import Corpus

CLOSEST = 3
"""A person is judged by this many of their texts, those closest to the item."""
MAX_TOKENS = 256
BATCH = 16


class Embeddings:
    """The cosines between people's texts and items."""

    def __init__(self, corpus: Corpus, model: str) -> None:
        self._texts = embed(corpus.texts, model)
        self._people: csr_array = corpus.owners.people
        self._items = _unit(corpus.owners.items @ self._texts)

    def scores(self, block: slice) -> Floats:
        """A row for each person of the block, with a column for each item."""
        people = self._people[block]
        cosines = np.maximum(self._texts[people.indices] @ self._items.T, 0)
        own = np.split(cosines, people.indptr[1:-1])
        return np.stack([np.sort(rows, axis=0)[-CLOSEST:].mean(axis=0) for rows in own])


def embed(texts: Sequence[str], model: str) -> Floats:
    """A unit vector for each text: the mean over its tokens. `model` is a hub name or a folder."""
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging
    except ImportError:
        raise ValueError('embeddings need an extra: pip install ".[transformers]"') from None
    logging.disable_progress_bar()
    tokenizer = AutoTokenizer.from_pretrained(model)
    encoder = AutoModel.from_pretrained(model, use_safetensors=True).eval()
    vectors = np.zeros((len(texts), encoder.config.hidden_size), np.float32)
    order = sorted((n for n, text in enumerate(texts) if text), key=lambda n: len(texts[n]))
    with torch.inference_mode():
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            tokens = tokenizer(
                [texts[n] for n in batch],
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            )
            states = encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
            vectors[batch] = states.sum(dim=1).float().numpy()
    return _unit(vectors)


def _unit(vectors: Floats) -> Floats:
    return vectors * inverse(np.linalg.norm(vectors, axis=1, keepdims=True))
