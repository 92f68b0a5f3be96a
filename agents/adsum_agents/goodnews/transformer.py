"""A transformer behind the same interface as the Domain Experts. Needs the `transformers` extra."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from adsum_agents.goodnews.classifier import Classifier
from adsum_agents.goodnews.experts import shipped, softmax
from adsum_agents.goodnews.findings import PHRASES, Findings
from adsum_agents.goodnews.finetune import encode, fit
from adsum_agents.goodnews.keys import Floats
from adsum_agents.goodnews.labels import LABEL_OF, POLARITIES, UNKNOWN, parse_labels
from adsum_agents.goodnews.learning import sharpness, targets
from adsum_agents.goodnews.tokens import OTHER_COMPANY, THIS_COMPANY

FORMAT = 1
_BATCH = 32
_HELD_OUT = 20
"""One text in so many is kept from training, to calibrate the confidence."""
_LEAST_TO_CALIBRATE = 400
_PLACEHOLDERS = str.maketrans({THIS_COMPANY: "X", OTHER_COMPANY: "Y"})
_WORD = re.compile(r"\w+(?:[.,'-]\w+)*%?")


def _open(name: str, **options: Any) -> tuple[Any, Any]:
    """The network and its tokenizer. Only safetensors are read, and no code from the model runs."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network = AutoModelForSequenceClassification.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, **options
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(f"cannot load {name} as a file, a folder or a name: {cause}") from None
    return network.to("cuda" if torch.cuda.is_available() else "cpu"), tokenizer


class Transformer(Classifier):
    """A sequence classifier whose labels are polarities or the five classes.

    With polarities alone, the shipped model tells fact from forecast.
    """

    def __init__(self, network: Any, tokenizer: Any, sharpness: float = 1) -> None:
        self._network, self._tokenizer = network.eval().requires_grad_(False), tokenizer
        self._sharpness = sharpness
        names = [name for _, name in sorted(network.config.id2label.items())]
        self._polarity, self._forecast = np.array(parse_labels(names)).T
        if UNKNOWN in self._polarity:
            raise ValueError("a transformer needs polarities or the five classes as its labels")

    @classmethod
    def read(cls, name: str) -> Self:
        network, tokenizer = _open(name)
        ours = getattr(network.config, "goodnews", {"format": FORMAT, "sharpness": 1})
        if ours["format"] != FORMAT:
            raise ValueError(f"{name} has model format {ours['format']}, not {FORMAT}")
        try:
            return cls(network, tokenizer, ours["sharpness"])
        except ValueError as error:
            raise ValueError(f"{name} is not a classifier of news: {error}") from None

    @classmethod
    def train(
        cls,
        texts: Sequence[str],
        labels: Sequence[str],
        encoder: str,
        epochs: int,
        progress: Callable[[int, int], None] | None,
    ) -> Self:
        polarity, forecast = targets(texts, labels)
        if UNKNOWN in polarity:
            raise ValueError("a transformer needs polarities or the five classes as its labels")
        names = [
            POLARITIES[p] if f == UNKNOWN else LABEL_OF[p][f]
            for p, f in zip(polarity, forecast, strict=True)
        ]
        classes, wanted = np.unique(names, return_inverse=True)
        numbered = dict(enumerate(classes.tolist()))
        torch.manual_seed(0)
        network, tokenizer = _open(
            encoder,
            id2label=numbered,
            label2id={name: number for number, name in numbered.items()},
            ignore_mismatched_sizes=True,
        )
        held = np.arange(1, len(texts) + 1) % _HELD_OUT == 0
        held &= len(texts) >= _LEAST_TO_CALIBRATE
        kept = [texts[row] for row in np.flatnonzero(~held).tolist()]
        fit(network, tokenizer, kept, wanted[~held].tolist(), epochs, progress)
        model = cls(network, tokenizer)
        if held.any():
            scores, _ = model._read([texts[row] for row in np.flatnonzero(held).tolist()])
            model._sharpness = sharpness(scores, wanted[held])
        return model

    def save(self, path: str | Path) -> None:
        Path(path).mkdir(exist_ok=True)
        self._network.config.goodnews = {"format": FORMAT, "sharpness": self._sharpness}
        self._network.save_pretrained(path)
        self._tokenizer.save_pretrained(path)

    def judge(self, sentences: Sequence[str]) -> Findings:
        scores, saliences = self._read([text.translate(_PLACEHOLDERS) for text in sentences])
        chances = softmax(scores * self._sharpness)
        by_polarity = chances @ np.eye(3)[self._polarity]
        if 1 in self._forecast:
            forecast = chances @ (self._forecast == 1) > chances @ (self._forecast == 0)
        else:
            forecast = shipped().judge(sentences).forecast
        polarity = np.where([bool(text.strip()) for text in sentences], by_polarity.argmax(1), 1)
        spans = [
            (row, *span)
            for row, text in enumerate(sentences)
            for span in _salient_spans(text, saliences[row])
        ]
        confidence = by_polarity[np.arange(len(sentences)), polarity]
        return Findings(polarity, confidence, forecast, *np.array(spans, np.intp).reshape(-1, 3).T)

    def _read(self, texts: Sequence[str]) -> tuple[Floats, dict[int, Floats]]:
        """The scores of each text, and how much the winning score depends on each character."""
        scores = np.zeros((len(texts), len(self._polarity)))
        saliences = {}
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for first in range(0, len(order), _BATCH):
            rows = order[first : first + _BATCH]
            inputs = encode(self._tokenizer, [texts[r] for r in rows], return_offsets_mapping=True)
            offsets = inputs.pop("offset_mapping").tolist()
            inputs = inputs.to(self._network.device)
            embedded = self._network.get_input_embeddings()(inputs.pop("input_ids"))
            logits = self._network(inputs_embeds=embedded.requires_grad_(), **inputs).logits
            (logits.max(dim=1).values - logits.mean(dim=1)).sum().backward()
            scores[rows] = logits.tolist()
            gradients = embedded.grad.norm(dim=2).tolist()
            for row, spans, sizes in zip(rows, offsets, gradients, strict=True):
                saliences[row] = salience = np.zeros(len(texts[row]))
                for (start, end), size in zip(spans, sizes, strict=True):
                    salience[start:end] = size
        return scores, saliences


def _salient_spans(text: str, salience: Floats) -> list[tuple[int, int]]:
    """The words with the largest gradients, strongest first, with neighbours joined."""
    words = [word.span() for word in _WORD.finditer(text)]
    words.sort(key=lambda span: -salience[span[0] : span[1]].max())
    spans: list[tuple[int, int]] = []
    for start, end in words[:PHRASES]:
        for place, (first, last) in enumerate(spans):
            if start == last + 1 or end == first - 1:
                spans[place] = min(start, first), max(end, last)
                break
        else:
            spans.append((start, end))
    return spans
