"""How good vectors are: at predicting labels, at clustering, and at predicting held-out edges."""

from typing import TYPE_CHECKING

from graphzoom.labels import Labels as Labels
from graphzoom.labels import Split as Split
from graphzoom.lazy import exports

if TYPE_CHECKING:
    from graphzoom.evaluation.links import LinkReport as LinkReport
    from graphzoom.evaluation.links import evaluate_links as evaluate_links
    from graphzoom.evaluation.probe import evaluate as evaluate
    from graphzoom.evaluation.report import Report as Report
    from graphzoom.evaluation.scores import f1_scores as f1_scores
    from graphzoom.evaluation.scores import predict_labels as predict_labels

# Names load on first use: scoring vectors needs no numba.
_HOMES = {
    "LinkReport": "links",
    "Report": "report",
    "evaluate": "probe",
    "evaluate_links": "links",
    "f1_scores": "scores",
    "predict_labels": "scores",
}
__all__ = ["Labels", "Split", *_HOMES]
__getattr__, __dir__ = exports(__name__, _HOMES)
