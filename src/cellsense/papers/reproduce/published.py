"""The figures that the two papers print, in per cent, by our name for each run."""

from collections.abc import Mapping, Sequence

from cellsense.core.cells import HEADER_TYPES, TableKind


def _named(keys: Sequence[str], rows: Mapping[str, Sequence[float]]) -> dict[str, dict[str, float]]:
    return {name: dict(zip(keys, row, strict=True)) for name, row in rows.items()}


# IM-TQA's Table 3, with the macro F1 of each kind from Tables 3 and 10 to 12.
CELL_TYPES = _named(
    [*HEADER_TYPES, "all", "headers", *TableKind],
    {
        "forest": (95.0, 80.4, 69.4, 78.6, 65.2, 77.7, 73.4, 74.9, 67.9, 75.3, 61.4),
        "mlp": (95.8, 79.8, 76.2, 78.3, 72.3, 80.5, 76.7, 78.2, 70.3, 79.6, 66.9),
        "cnn": (96.6, 87.4, 84.4, 71.0, 75.8, 83.0, 79.7, 84.1, 72.9, 81.4, 70.7),
        "bi-lstm": (97.2, 91.4, 87.4, 79.0, 79.4, 86.9, 84.3, 87.0, 72.8, 84.9, 80.6),
        "rat": (96.0, 85.3, 82.5, 82.0, 78.3, 84.8, 82.0, 83.8, 72.5, 86.4, 76.2),
        "rgcn": (98.8, 92.4, 89.6, 85.6, 85.4, 90.4, 88.3, 88.2, 77.0, 87.0, 85.7),
    },
)

# IM-TQA's Tables 4 and 5.
ANSWERS = _named(
    ["all", *TableKind],
    {
        "Ernie-Layout": (11.6, 11.5, 4.1, 5.66, 22.6),
        "TAPEX": (13.1, 14.9, 10.7, 8.18, 17.4),
        "RAT": (18.5, 34.5, 33.6, 5.03, 4.07),
        "TAPAS": (33.2, 58.0, 31.1, 26.4, 15.7),
        "Human": (95.1, 96.6, 95.1, 94.3, 94.1),
        "original": (47.2, 68.4, 45.1, 56.0, 19.2),
        "ait": (49.6, 69.5, 43.4, 60.4, 23.8),
        "predicted": (53.4, 70.7, 45.9, 62.9, 32.0),
        "oracle": (55.3, 73.0, 46.7, 66.7, 33.1),
        "no-column-attribute": (51.5, 64.9, 47.5, 62.9, 30.2),
        "no-row-attribute": (49.3, 70.7, 40.2, 58.5, 25.6),
        "no-column-index": (53.3, 70.1, 44.2, 64.8, 31.9),
        "no-row-index": (52.6, 68.9, 42.6, 65.4, 31.4),
        "no-attributes": (47.7, 69.5, 44.3, 52.2, 23.8),
        "no-indexes": (48.6, 59.1, 39.3, 63.5, 30.8),
        "no-headers": (46.3, 62.6, 41.8, 61.0, 19.2),
    },
)

_ROLES = ["index_name", "index", "value_name", "aggregation"]
# TabularNet's Table 1, then its Table 3, which gives no macro F1.
CELL_ROLES = _named(
    ["macro", *_ROLES],
    {
        "svm": (67.8, 55.7, 72.1, 64.9, 48.3),
        "cart": (61.2, 50.2, 70.3, 56.2, 31.9),
        "cnn": (71.4, 59.9, 77.7, 68.1, 53.8),
        "bi-lstm": (68.5, 55.4, 74.4, 60.5, 34.0),
        "RNN-PE, its own features": (70.3, 51.6, 78.9, 63.8, 59.6),
        "TAPAS": (74.7, 67.2, 81.2, 68.1, 58.9),
        "no-gru": (73.2, 62.3, 81.3, 68.4, 58.7),
        "no-gcn": (77.6, 70.1, 83.5, 71.5, 63.9),
        "tabularnet": (78.5, 70.4, 83.9, 73.7, 67.1),
        "multi-task": (78.8, 70.9, 84.2, 74.1, 67.8),
    },
) | _named(_ROLES, {"grid": (66.7, 82.3, 67.2, 64.1), "tlbr": (68.9, 82.9, 69.7, 65.1)})

# TabularNet's Table 2.
HEADERS = _named(
    ["top_header", "left_header"],
    {
        "svm": (85.0, 86.0),
        "cart": (87.4, 88.1),
        "cnn": (89.4, 88.7),
        "TAPAS": (90.9, 87.1),
        "no-gru": (89.6, 87.9),
        "no-gcn": (92.8, 90.6),
        "tabularnet": (93.3, 91.2),
        "multi-task": (94.0, 92.1),
    },
)
