"""How good vectors are: at predicting labels, at clustering, and at predicting held-out edges."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from graphzoom.evaluation.labels import Labels as Labels
    from graphzoom.evaluation.labels import Split as Split
    from graphzoom.evaluation.links import LinkReport as LinkReport
    from graphzoom.evaluation.links import evaluate_links as evaluate_links
    from graphzoom.evaluation.probe import evaluate as evaluate
    from graphzoom.evaluation.report import Report as Report
    from graphzoom.evaluation.scores import f1_scores as f1_scores
    from graphzoom.evaluation.scores import predict_labels as predict_labels

# Names load on first use: reading labels needs no scikit-learn, and scoring vectors no numba.
_HOMES = {
    "Labels": "labels",
    "LinkReport": "links",
    "Report": "report",
    "Split": "labels",
    "evaluate": "probe",
    "evaluate_links": "links",
    "f1_scores": "scores",
    "predict_labels": "scores",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
