"""The papers' models as pinned settings. The defaults are TabularNet's section 4.4."""

from dataclasses import dataclass

CHINESE_BERT = "google-bert/bert-base-chinese"


@dataclass(frozen=True)
class Settings:
    """A cell classifier and its training."""

    paper: str = "tabularnet"  # or "im-tqa": whose features it reads
    encoder: str = "tabularnet"  # a key of `networks.ENCODERS` or of `baselines.ESTIMATORS`
    text_encoder: str = "google-bert/bert-base-uncased"
    tasks: tuple[str, ...] = ("field_role", "top_header", "left_header")
    graph: str | None = "wordnet"  # or "grid", "tlbr", "neighbours"; None leaves the GCN out
    recurrent_layers: int = 3  # 0 leaves the Bi-GRUs out
    layers: int = 1
    width: int = 128
    decoder_layers: int = 3
    dropout: float = 0.3
    autoencoder_epochs: int = 0  # 0 feeds the manual features in as they are
    weighted_loss: bool = False
    epochs: int = 50
    patience: int | None = 8
    tables_per_step: int = 10
    learning_rate: float = 5e-4
    warm_up: float = 0.0  # a warm-up is followed by a linear decay
    weight_decay: float = 5e-5
    seed: int = 0


@dataclass(frozen=True)
class RCISettings:
    """RCI's row and column classifiers. The defaults are IM-TQA's appendix B.2."""

    form: str = "predicted"  # a key of `line_texts.FORMS`
    pair_encoder: str = CHINESE_BERT
    layers: int | None = None  # keep only the first so many
    shared: bool = False  # one classifier for both rows and columns
    train_embeddings: bool = True
    negatives: float = 1.0  # the share of the lines without an answer that an epoch draws
    sort_by_length: bool = False  # fill each step with pairs of like length
    max_tokens: int = 512
    dropout: float = 0.1
    epochs: int = 3
    pairs_per_step: int = 64
    learning_rate: float = 2e-5
    seed: int = 0


TABULARNET = Settings()
RGCN = Settings(
    paper="im-tqa",
    encoder="rgcn",
    text_encoder=CHINESE_BERT,
    tasks=("header_type",),
    graph="neighbours",
    recurrent_layers=0,
    layers=4,
    width=800,
    decoder_layers=1,
    dropout=0.0,
    autoencoder_epochs=100,
    weighted_loss=True,
    epochs=20,
    patience=None,
    tables_per_step=1,
    learning_rate=1e-4,
    weight_decay=0.0,
)
