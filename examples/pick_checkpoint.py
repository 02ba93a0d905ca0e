"""Keep the checkpoint with the best Filter score while fine-tuning a paraphraser with transformers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

import paraeval


def trainer(
    model: Any, tokenizer: Any, pairs: Sequence[tuple[str, str]], dev_sources: Sequence[str], **arguments: Any
) -> Seq2SeqTrainer:
    """After `.train()`, the model is the one whose paraphrases of `dev_sources` scored best."""
    scorer = paraeval.Scorer(["filter", "self-bleu"], device="cpu")  # Made once, so its models load once.

    def compute_metrics(evaluation: Any) -> dict[str, float | None]:
        ids = np.where(evaluation.predictions < 0, tokenizer.pad_token_id, evaluation.predictions)
        return scorer.score(tokenizer.batch_decode(ids, skip_special_tokens=True), sources=dev_sources).to_dict()

    return Seq2SeqTrainer(
        model,
        Seq2SeqTrainingArguments(
            eval_strategy="epoch",
            save_strategy="epoch",
            predict_with_generate=True,
            generation_max_length=64,
            load_best_model_at_end=True,
            metric_for_best_model="filter",
            greater_is_better=True,
            **arguments,
        ),
        DataCollatorForSeq2Seq(tokenizer, model),
        train_dataset=[tokenizer(source, text_target=paraphrase) for source, paraphrase in pairs],
        # The trainer computes metrics only where there are labels. The Filter never reads them.
        eval_dataset=[tokenizer(source, text_target=source) for source in dev_sources],
        compute_metrics=compute_metrics,
    )
