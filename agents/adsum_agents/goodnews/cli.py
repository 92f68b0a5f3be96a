"""`adsum news`: classify, train and evaluate without a running platform."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adsum_agents import goodnews
from adsum_agents.goodnews.inputs import Documents, read_documents, read_labelled
from adsum_agents.goodnews.labels import Verdict
from adsum_miners.tables import Format, write_table

if TYPE_CHECKING:
    from adsum_agents.goodnews.scoring import Score

app = typer.Typer(help="Sort financial news into five classes, with reasons.", no_args_is_help=True)

_VERDICT_COLUMNS = ("label", "polarity", "confidence", "forecast", "phrases")
_SHOWN_CHARACTERS = 70

Model = Annotated[
    str | None,
    typer.Option(help="A trained model's file or folder, or a Hugging Face name.", metavar="PATH"),
]
Examples = Annotated[str, typer.Argument(help="A table with the columns text and label.")]
Unlabelled = Annotated[
    list[str] | None,
    typer.Option(help="A table, text file or folder of text to learn from.", metavar="FILE"),
]
Meanings = Annotated[
    str, typer.Option("--labels", help="What other labels mean: 0=negative,1=positive,2=neutral.")
]
FromScratch = Annotated[
    bool, typer.Option("--from-scratch", help="Do not start from the shipped model's weights.")
]


def _row(name: str, text: str, verdict: Verdict, company: str | None = None) -> dict[str, Any]:
    return {
        "id": name,
        "company": company,
        "label": verdict.label,
        "polarity": verdict.polarity,
        "confidence": verdict.confidence,
        "forecast": verdict.forecast,
        "phrases": list(verdict.phrases),
        "text": text,
    }


def _company_rows(
    documents: Documents, verdicts: list[dict[str, Verdict]]
) -> Iterator[dict[str, Any]]:
    for name, text, about in zip(documents.ids, documents.texts, verdicts, strict=True):
        yield from (_row(name, text, verdict, company) for company, verdict in about.items())


@app.command()
def classify(
    files: Annotated[
        list[str],
        typer.Argument(help="Tables with a text column, text files or folders; - is stdin."),
    ],
    model: Model = None,
    format: Annotated[Format | None, typer.Option(help="A table, or by --output's name.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here.")] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Each line is a text.")] = False,
    by_company: Annotated[
        bool, typer.Option("--by-company", help="A row for each name found in each text.")
    ] = False,
    company: Annotated[
        list[str] | None,
        typer.Option(help="A row for each text about this company, such as 'Alphabet|Google'."),
    ] = None,
) -> None:
    """Give each text a class, a confidence and the phrases that decided it."""
    chosen = Format.choose(format, output)
    if output:
        _check_destination(output, files)
    documents, classifier = read_documents(files, lines), goodnews.load(model)
    if by_company or company:
        rows = list(
            _company_rows(documents, classifier.by_companies(documents.texts, company or ()))
        )
    else:
        rows = list(
            map(
                _row,
                documents.ids,
                documents.texts,
                classifier.classify(documents.texts),
                strict=True,
            )
        )
    columns = ["id", *(["company"] if by_company or company else []), *_VERDICT_COLUMNS, "text"]
    if chosen is Format.TABLE:
        columns = [name for name in columns if name not in ("polarity", "forecast")]
        for row in rows:
            row["text"] = " ".join(row["text"][:_SHOWN_CHARACTERS].split())
    write_table(rows, chosen, output, columns=columns)


def _check_destination(path: Path, sources: list[str]) -> None:
    """Fail before the work rather than after it."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if any(path.resolve() == Path(source).resolve() for source in sources):
        raise ValueError(f"{path} is an input; write somewhere else")


def _show_progress(step: int, steps: int) -> None:
    if step % 10 == 0 or step == steps:
        print(f"step {step} of {steps}", file=sys.stderr)


@app.command()
def train(
    file: Examples,
    out: Annotated[Path, typer.Option(help="The model's file; for a transformer, its folder.")],
    unlabelled: Unlabelled = None,
    meanings: Meanings = "",
    from_scratch: FromScratch = False,
    transformer: Annotated[
        bool, typer.Option("--transformer", help=f"Fine-tune {goodnews.ENCODER}.")
    ] = False,
    encoder: Annotated[
        str | None, typer.Option(help="Fine-tune this encoder, by name or folder.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes of fine-tuning.")] = goodnews.EPOCHS,
) -> None:
    """Learn from labels: the five classes, polarities, or fact and forecast."""
    _check_destination(out, [file, *(unlabelled or ())])
    texts, labels, _ = read_labelled(file, meanings)
    if transformer or encoder:
        if unlabelled or from_scratch:
            raise ValueError("--unlabelled and --from-scratch are not for a transformer")
        if out.is_file():
            raise ValueError(f"{out} is a file, and a transformer is saved as a folder")
        model = goodnews.fine_tune(
            texts, labels, encoder or goodnews.ENCODER, epochs=epochs, progress=_show_progress
        )
    else:
        if out.is_dir():
            raise ValueError(f"{out} is a folder, and the model is saved as a file")
        pool = read_documents(unlabelled or ()).texts
        model = goodnews.train(texts, labels, pool, from_scratch=from_scratch)
    model.save(out)
    print(f"Trained on {len(texts):,} labelled texts and wrote {out}")


def _print_score(question: str, score: Score) -> None:
    print(f"{question.capitalize()}: accuracy {score.accuracy:.3f}, macro-F1 {score.macro_f1:.3f}")
    write_table(
        {"label \\ verdict": name, **dict(zip(score.classes, counts, strict=True))}
        for name, counts in zip(score.classes, score.confusion, strict=True)
    )
    print()


@app.command()
def evaluate(
    file: Examples,
    model: Model = None,
    cross_validate: Annotated[
        bool,
        typer.Option("--cross-validate", help="Train and test by the fold column, or in 4 folds."),
    ] = False,
    curves: Annotated[
        bool, typer.Option("--curves", help="Print the learning curves of the methods.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the learning curves in a .png, .svg or .pdf file.")
    ] = None,
    unlabelled: Unlabelled = None,
    meanings: Meanings = "",
    from_scratch: FromScratch = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Print accuracy, macro-F1 and the confusion matrix, and compare the methods."""
    from adsum_agents.goodnews import scoring

    if model and cross_validate:
        raise ValueError("--cross-validate trains its own models, so it takes no --model")
    if (unlabelled or from_scratch) and not (cross_validate or curves or plot):
        raise ValueError(
            "--unlabelled and --from-scratch need --cross-validate, --curves or --plot"
        )
    if plot:
        goodnews.require("matplotlib", "plot", "--plot")
        _check_destination(plot, [file])
    texts, labels, folds = read_labelled(file, meanings)
    verdicts = [] if cross_validate else goodnews.load(model).classify(texts)
    points = []
    if cross_validate or curves or plot:
        from adsum_agents.goodnews import evaluation, experts, learning

        pool = learning.sentence_pool(read_documents(unlabelled or ()).texts)
        start = learning.cue_model() if from_scratch else experts.shipped()
        study = texts, labels, start, folds, pool
        verdicts = verdicts or evaluation.cross_validate(*study)
        learned = evaluation.learning_curves(*study) if curves or plot else {}
        if plot:
            evaluation.plot(learned, plot)
        points = [
            {"labels": size, **dict(zip(evaluation.METHODS, accuracies, strict=True))}
            for size, accuracies in learned.items()
        ]
    scores = scoring.scores(labels, verdicts)
    if as_json:
        first = asdict(next(iter(scores.values())))
        questions = {question: asdict(score) for question, score in scores.items()}
        print(json.dumps({**first, "questions": questions, "curves": points}))
        return
    for question, score in scores.items():
        _print_score(question, score)
    if points:
        write_table(points)
