"""GoodNews: financial news in five classes, with the reasons.

load().classify(["Net loss narrowed"])[0].label     # "good"
"""

import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from adsum_agents.goodnews.labels import Verdict

if TYPE_CHECKING:
    from adsum_agents.goodnews.classifier import Classifier

__all__ = ["Verdict", "fine_tune", "load", "train"]

ENCODER = "FacebookAI/roberta-base"
EPOCHS = 2


def load(model: str | Path | None = None) -> Classifier:
    """The shipped model, a file from `train`, or a transformer by folder or Hugging Face name."""
    from adsum_agents.goodnews.experts import DomainExperts, shipped

    if model is None:
        return shipped()
    path = Path(model)
    is_name = isinstance(model, str) and re.fullmatch(r"\w[\w-]*/\w[\w.-]*(?<!\.npz)", model)
    if not path.is_dir() and (not is_name or path.parent.is_dir()):
        return DomainExperts.read(path)
    require("transformers", "transformers", f"{model} is not a model file, and a transformer")
    from adsum_agents.goodnews.transformer import Transformer

    return Transformer.read(str(model))


def train(
    texts: Sequence[str],
    labels: Sequence[str],
    unlabelled: Sequence[str] = (),
    *,
    from_scratch: bool = False,
) -> Classifier:
    """Train Domain Experts. They start with the shipped model's weights, unless `from_scratch`."""
    from adsum_agents.goodnews.experts import shipped
    from adsum_agents.goodnews.learning import cue_model, fit_experts, sentence_pool, targets

    start = cue_model() if from_scratch else shipped()
    return fit_experts(texts, *targets(texts, labels), start, unlabelled=sentence_pool(unlabelled))


def fine_tune(
    texts: Sequence[str],
    labels: Sequence[str],
    encoder: str = ENCODER,
    *,
    epochs: int = EPOCHS,
    progress: Callable[[int, int], None] | None = None,
) -> Classifier:
    """Fine-tune an encoder, given by folder or Hugging Face name. `progress` gets the steps."""
    require("transformers", "transformers", "fine-tuning")
    from adsum_agents.goodnews.transformer import Transformer

    return Transformer.train(texts, labels, encoder, epochs, progress)


def require(module: str, extra: str, purpose: str) -> None:
    """Say which extra to install, if `module` is absent."""
    if find_spec(module) is None:
        raise ValueError(f'{purpose} needs an extra: run `pip install ".[{extra}]"` in a clone')
