"""Fine-tunes the default encoder on three folds of PhraseBank and tests it on the fourth.

python -m benchmarks.goodnews.transformer FOLD
"""

import sys
from pathlib import Path

from adsum_agents import goodnews
from benchmarks.common import data
from benchmarks.goodnews import corpora
from benchmarks.goodnews.quality import start_table, test


def main(news: Path, fold: int) -> None:
    bank = corpora.phrasebank(news)
    known = [row for row in bank if row.fold != fold]
    model = goodnews.fine_tune([row.text for row in known], [row.label for row in known])
    start_table()
    test(
        f"{goodnews.ENCODER}, fold {fold}", model, [row for row in bank if row.fold == fold], "0.86"
    )


if __name__ == "__main__":
    main(data("news"), int(sys.argv[1]))
