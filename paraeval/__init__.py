"""Tells whether generated paraphrases are any good. Only the names in `__all__` are public."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from paraeval.core.errors import InputError, ModelError, ParaevalError, ParaevalWarning

if TYPE_CHECKING:
    from paraeval.jobs.calibrating import Calibration, calibrate
    from paraeval.jobs.comparison import Scoreboard, compare
    from paraeval.jobs.correlating import Correlations, correlate
    from paraeval.jobs.reward import Reward
    from paraeval.jobs.scoring import Scorer, score
    from paraeval.jobs.selection import Selection, select
    from paraeval.jobs.training import TrainedFilter, train_filter
    from paraeval.metrics.base import Metric, Option
    from paraeval.metrics.batch import Batch
    from paraeval.metrics.rows import Rows
    from paraeval.results.report import Report, Result

__version__ = "0.2.0"
__all__ = [
    "Batch",
    "Calibration",
    "Correlations",
    "InputError",
    "Metric",
    "ModelError",
    "Option",
    "ParaevalError",
    "ParaevalWarning",
    "Report",
    "Result",
    "Reward",
    "Rows",
    "Scoreboard",
    "Scorer",
    "Selection",
    "TrainedFilter",
    "__version__",
    "calibrate",
    "compare",
    "correlate",
    "score",
    "select",
    "train_filter",
]

# Loaded on first use, so that the command starts without NumPy.
_HOMES = {
    "score": "jobs.scoring",
    "Scorer": "jobs.scoring",
    "Report": "results.report",
    "Result": "results.report",
    "compare": "jobs.comparison",
    "Scoreboard": "jobs.comparison",
    "select": "jobs.selection",
    "Selection": "jobs.selection",
    "calibrate": "jobs.calibrating",
    "Calibration": "jobs.calibrating",
    "correlate": "jobs.correlating",
    "Correlations": "jobs.correlating",
    "train_filter": "jobs.training",
    "TrainedFilter": "jobs.training",
    "Reward": "jobs.reward",
    "Metric": "metrics.base",
    "Option": "metrics.base",
    "Batch": "metrics.batch",
    "Rows": "metrics.rows",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'paraeval' has no attribute {name!r}")
    return getattr(importlib.import_module(f"paraeval.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
