"""The figures' names, and the shape of metrics.json. Rates are fractions; one that the images cannot give is None."""

from typing import Literal, NotRequired, TypedDict

APCER_TARGETS = {"bpcer10": 0.1, "bpcer20": 0.05, "bpcer100": 0.01}
TDR_BPCER = 0.01
RATES = ["ace", "apcer", "apcer_pooled", "bpcer", "eer", *APCER_TARGETS, "tdr1", "frej"]
CLASSIFIER_METRICS = ["accuracy", "precision", "recall", "f1", "auc"]

Split = Literal["val", "test"]
SPLITS: tuple[Split, ...] = ("val", "test")
Interval = list[float]  # the low and the high end of a 95% interval


class Rates(TypedDict):
    """What a set of scores gives at one threshold."""

    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    ace: float | None
    apcer: float | None
    apcer_pooled: float | None
    bpcer: float | None
    eer: float | None
    bpcer10: float | None
    bpcer20: float | None
    bpcer100: float | None
    tdr1: float | None
    frej: float | None
    loss: float | None
    apcer_per_material: dict[str, float]
    live_images: int
    spoof_images: int


class Figures(Rates):
    """Rates with their threshold and their intervals."""

    threshold: float
    intervals: dict[str, Interval]
    intervals_per_material: NotRequired[dict[str, Interval]]  # format 1 has none


class Metrics(TypedDict):
    """metrics.json."""

    format: int
    threshold: float
    val: Figures | None
    test: Figures | None
    test_by_sensor: dict[str, Figures]
    test_by_exposure: dict[str, Figures]
    trained_materials: list[str]
    seconds: float
    epoch: NotRequired[int]  # the one that was kept
    training_seconds: NotRequired[float]
    parameters: NotRequired[int]
    marks: NotRequired[list[str]]
    threshold_caveat: NotRequired[str]
    guard_refused: NotRequired[dict[Split, float | None]]
    images_seen_in_training: NotRequired[int]
