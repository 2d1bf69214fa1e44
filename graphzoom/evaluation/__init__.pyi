from .links import LinkReport as LinkReport
from .links import evaluate_links as evaluate_links
from .probe import evaluate as evaluate
from .report import Report as Report
from .scores import f1_scores as f1_scores
from .scores import predict_labels as predict_labels
