"""The command that prints the accuracy figures of the docs, and saves each item's result."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import click

from cellsense.errors import CellsenseError
from cellsense.evaluation.held_out import HELD_OUT
from cellsense.evaluation.results import Figure, Result, figures_of
from cellsense.evaluation.suites import load_suite, score_item
from cellsense.model_choice import choose_structure_model

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.argument("suites", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--out", type=_FOLDER, help="Save the figures and each item's result here.")
@click.option("--limit", type=click.IntRange(1), help="Score about so many items of each, spread.")
@click.option("--model", type=_FOLDER, help="A model folder, in place of the shipped model.")
def main(
    data: Path,
    suites: Path,
    names: Sequence[str],
    out: Path | None,
    limit: int | None,
    model: Path | None,
) -> None:
    """Score each SUITES/NAME.jsonl, and the held-out parts of the training sources under DATA.

    NAMES picks some of them; `hitab` picks `hitab-dev` and `hitab-test`. One whose data is missing
    is named and passed over, and the exit status is then 1.
    """
    chosen = _choose(names, [*sorted(path.stem for path in suites.glob("*.jsonl")), *HELD_OUT])
    try:
        structure = choose_structure_model(model)
    except CellsenseError as error:
        raise click.BadParameter(str(error), param_hint="--model") from error
    is_complete = True
    for name in chosen:
        part = HELD_OUT.get(name)
        try:
            items = part.load(data) if part else load_suite(suites / f"{name}.jsonl")
        except (CellsenseError, OSError) as error:
            click.echo(f"{name} was not scored: {error}", err=True)
            is_complete = False
            continue
        items = items[:: max(1, len(items) // limit)] if limit else items
        results = [part.score(i, structure) if part else score_item(i, model) for i in items]
        figures = figures_of(results)
        _print(name, len(results), figures)
        if out:
            about = {"version": version("cellsense"), "model": model, "items": len(results)}
            _save(out / name, about, figures, None if part and part.is_sealed else results)
    sys.exit(0 if is_complete else 1)


def _choose(names: Sequence[str], known: Sequence[str]) -> list[str]:
    chosen = []
    for name in names:
        if not (picked := [one for one in known if f"{one}-".startswith(f"{name}-")]):
            raise click.UsageError(f"there is no suite {name!r}, only {', '.join(known)}")
        chosen += picked
    return list(dict.fromkeys(chosen or known))


def _print(name: str, items: int, figures: Mapping[str, Figure]) -> None:
    click.echo(f"{name}: {items:,} items")
    width = max(map(len, figures), default=0)
    for label, (percent, count) in figures.items():
        click.echo(f"  {label:{width}} {percent:6.1f}" + (f"  of {count:,}" if count else ""))


def _save(
    folder: Path,
    about: Mapping[str, object],
    figures: Mapping[str, Figure],
    results: Sequence[Result] | None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    summary = {**about, "figures": {name: figure._asdict() for name, figure in figures.items()}}
    (folder / "figures.json").write_text(_json(summary, indent=2), "utf-8")
    if results is not None:
        (folder / "items.jsonl").write_text("".join(_json(asdict(r)) for r in results), "utf-8")


def _json(content: object, indent: int | None = None) -> str:
    return json.dumps(content, ensure_ascii=False, indent=indent, default=str) + "\n"


if __name__ == "__main__":
    main()
