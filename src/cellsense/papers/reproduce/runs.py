"""The folder of experiments: a run is done once, and a stopped one goes on."""

import json
import logging
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cellsense.core.atomic import staged
from cellsense.errors import CellsenseError
from cellsense.papers.settings import RCISettings, Settings
from cellsense.papers.storage import CHECKPOINT

log = logging.getLogger(__name__)
AnySettings = TypeVar("AnySettings", Settings, RCISettings)

_FORMAT_VERSION = 1
_RECORD = "run.json"


class Outcome(NamedTuple):
    """What a run found: its scores, and the predictions that let anyone score it again."""

    scores: dict[str, float]
    predictions: dict[str, Any]


@dataclass(frozen=True)
class Runs:
    """Where runs are kept, and which of the missing ones to train."""

    folder: Path
    seeds: int = 1
    only: Collection[str] | None = None  # None trains them all

    def path(self, name: str, seed: int) -> Path:
        """Give a run's folder, which is also its model folder."""
        return self.folder / name / f"seed-{seed}"

    def check_names(self, names: Collection[str]) -> None:
        """Refuse a choice of runs that do not exist."""
        if unknown := set(self.only or ()) - set(names):
            raise CellsenseError(f"no run is named {min(unknown)!r}; there are {', '.join(names)}")

    def scores(
        self,
        name: str,
        settings: AnySettings,
        data_hash: str,
        run: Callable[[AnySettings, Path], Outcome],
    ) -> list[dict[str, float]]:
        """Give the scores of each finished seed, after training those that are asked for."""
        if self.only is None or name in self.only:
            for seed in range(self.seeds):
                self.finish(name, replace(settings, seed=seed), data_hash, run)
        found = []
        for folder in sorted((self.folder / name).glob("seed-*")):
            record = _read(folder, settings, data_hash)
            found += [record["scores"]] if "scores" in record else []
        return found

    def finish(
        self,
        name: str,
        settings: AnySettings,
        data_hash: str,
        run: Callable[[AnySettings, Path], Outcome],
    ) -> Path:
        """Bring one run to its end, and give its folder."""
        folder = self.path(name, settings.seed)
        if "scores" not in _read(folder, settings, data_hash):
            log.info("running %s with seed %d", name, settings.seed)
            record = _identity(settings, data_hash) | {"seed": settings.seed}
            _write(folder, record)
            _write(folder, record | run(settings, folder)._asdict())
            for checkpoint in folder.glob(f"*{CHECKPOINT}"):
                checkpoint.unlink()
        return folder


def _identity(settings: Settings | RCISettings, data_hash: str) -> dict[str, Any]:
    stored = {key: value for key, value in asdict(settings).items() if key != "seed"}
    record = {"format_version": _FORMAT_VERSION, "settings": stored, "data_hash": data_hash}
    identity: dict[str, Any] = json.loads(json.dumps(record))
    return identity


def _read(folder: Path, settings: Settings | RCISettings, data_hash: str) -> dict[str, Any]:
    if not (folder / _RECORD).exists():
        return {}
    record: dict[str, Any] = json.loads((folder / _RECORD).read_bytes())
    for key, value in _identity(settings, data_hash).items():
        if record.get(key) != value:
            raise CellsenseError(
                f"the run in {folder} differs in its {key.replace('_', ' ')}; "
                "remove it or choose another output folder"
            )
    return record


def _write(folder: Path, record: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder) as stage:
        (stage / _RECORD).write_text(json.dumps(record), "utf-8")
