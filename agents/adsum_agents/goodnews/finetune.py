"""The training loop of the transformer back end. Importing it needs the `transformers` extra."""

import random
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

BATCH = 16
MAX_TOKENS = 128


def encode(tokenizer: Any, texts: Sequence[str], **options: bool) -> Any:
    """One padded batch."""
    return tokenizer(
        list(texts),
        padding=True,
        truncation=True,
        max_length=MAX_TOKENS,
        return_tensors="pt",
        **options,
    )


def _batches(texts: Sequence[str], chance: random.Random) -> list[list[int]]:
    """Rows of similar length in random order, so that little work goes into padding."""
    rows = sorted(range(len(texts)), key=lambda row: len(texts[row]) * chance.uniform(0.85, 1.15))
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    chance.shuffle(batches)
    return batches


def _freeze_lowest_layers(network: Any) -> None:
    """Keep the embeddings and the lowest third of the layers, which saves a quarter of the work."""
    frozen = network.config.num_hidden_layers // 3
    for name, parameter in network.named_parameters():
        layer = re.search(r"\.layers?\.(\d+)\.", name)
        if "embeddings." in name or (layer and int(layer[1]) < frozen):
            parameter.requires_grad_(False)


def fit(
    network: Any,
    tokenizer: Any,
    texts: Sequence[str],
    targets: Sequence[int],
    epochs: int,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Fine-tune with AdamW and a linear schedule."""
    _freeze_lowest_layers(network)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    rate = 4e-5 if network.config.hidden_size >= 768 else 1e-4
    optimizer = torch.optim.AdamW(trained, lr=rate, weight_decay=0.01, fused=True)
    chance = random.Random(0)
    batches = [batch for _ in range(epochs) for batch in _batches(texts, chance)]
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    network.train()
    for step, rows in enumerate(batches, 1):
        inputs = encode(tokenizer, [texts[row] for row in rows]).to(network.device)
        wanted = torch.tensor([targets[row] for row in rows], device=network.device)
        network(**inputs, labels=wanted).loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if progress:
            progress(step, len(batches))
    network.eval()
