"""How much to train: as published, or as little as a CPU can do in minutes a run."""

from dataclasses import dataclass, fields, replace

from cellsense.papers.settings import RGCN, TABULARNET, RCISettings, Settings

_SAID_ELSEWHERE = {"paper", "encoder", "tasks", "graph", "form", "seed"}


@dataclass(frozen=True)
class Preset:
    """The settings that a paper's runs start from."""

    rgcn: Settings
    rat: Settings
    rci: RCISettings
    tabularnet: Settings
    tables: int | None = None  # the most that TabularNet takes from one split of one source
    training_shape: tuple[int, int] | None = None  # the lines kept of a header table in training

    def with_encoders(self, cells: str | None, pairs: str | None) -> "Preset":
        """Choose other pretrained models for the cells' vectors, or for RCI's classifiers."""
        rgcn, rat, tabularnet = (
            replace(settings, text_encoder=cells or settings.text_encoder)
            for settings in (self.rgcn, self.rat, self.tabularnet)
        )
        rci = replace(self.rci, pair_encoder=pairs or self.rci.pair_encoder)
        return replace(self, rgcn=rgcn, rat=rat, rci=rci, tabularnet=tabularnet)


PUBLISHED = Preset(
    rgcn=RGCN,
    rat=replace(
        RGCN,
        encoder="rat",
        graph=None,
        layers=8,
        dropout=0.1,
        epochs=50,
        tables_per_step=16,
        learning_rate=2e-5,
        warm_up=0.1,
        weight_decay=0.01,
    ),
    rci=RCISettings(),
    tabularnet=TABULARNET,
)
SMALL = Preset(
    rgcn=replace(RGCN, tables_per_step=4, learning_rate=2e-4, warm_up=0.05),
    rat=replace(
        PUBLISHED.rat, layers=3, width=192, epochs=12, tables_per_step=4, learning_rate=5e-4
    ),
    rci=RCISettings(
        pair_encoder="cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        layers=4,
        shared=True,
        train_embeddings=False,
        negatives=0.4,
        sort_by_length=True,
        max_tokens=192,
        dropout=0.0,
        epochs=1,
        pairs_per_step=32,
        learning_rate=2e-4,
    ),
    tabularnet=replace(TABULARNET, epochs=16, tables_per_step=5),
    tables=100,
    training_shape=(16, 8),
)
PRESETS = {"small": SMALL, "published": PUBLISHED}


def departures(settings: Settings | RCISettings, published: Settings | RCISettings) -> str:
    """Say how a run's settings differ from the published ones."""
    changes = [
        f"{field.name.replace('_', ' ')} {getattr(settings, field.name)}"
        for field in fields(settings)
        if field.name not in _SAID_ELSEWHERE
        and getattr(settings, field.name) != getattr(published, field.name)
    ]
    return ", ".join(changes) or "published settings"
