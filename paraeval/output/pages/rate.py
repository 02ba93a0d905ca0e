"""The page on which raters work."""

from __future__ import annotations

from dataclasses import asdict

from paraeval.jobs.rating.schemes import MARKS
from paraeval.jobs.rating.study import Study
from paraeval.output.pages.frame import asset, document, writing_of
from paraeval.readers.ratings import FORMAT
from paraeval.text.languages import detect_language


def page(study: Study) -> str:
    originals = [task.compared_with(study.scheme) or "" for task in study.tasks]
    study_lang = detect_language(originals)
    tasks = []
    for task, original in zip(study.tasks, originals, strict=True):
        of_original = writing_of(original, study_lang)
        of_prediction = writing_of(task.prediction, of_original.lang)
        tasks.append(
            {
                "id": task.id,
                "against": {"text": original, **of_original._asdict()},
                "prediction": {"text": task.prediction, **of_prediction._asdict()},
            }
        )
    data = {"format": FORMAT, "study": study.id, "scheme": asdict(study.scheme), "marks": MARKS, "tasks": tasks}
    scripts = [asset("raters.js"), asset("rate.js")]
    return document("Rate these texts", asset("rate.html"), data, scripts, asset("rate.css"))
