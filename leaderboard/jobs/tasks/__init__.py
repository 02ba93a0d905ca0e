"""What each kind of suite does with its data. To add a kind, subclass `SuiteTask` and name it here."""

from leaderboard.jobs.tasks.augmentation import AugmentationTask
from leaderboard.jobs.tasks.base import SuiteTask
from leaderboard.jobs.tasks.generation import AmrTask, ParaphraseTask
from leaderboard.store.suites import AMR, AUGMENTATION, PARAPHRASE, Suite
from paraeval.core.settings import Settings

TASKS: dict[str, type[SuiteTask]] = {PARAPHRASE: ParaphraseTask, AUGMENTATION: AugmentationTask, AMR: AmrTask}


def task_of(suite: Suite, machine: Settings | None = None) -> SuiteTask:
    return TASKS[suite.scoring.task](suite, machine or Settings())
