"""The peer as a whole process: prints bert-score's F1 of preds.txt against src.txt, with the model in a folder."""

import json
import sys
from pathlib import Path
from typing import Any

import bert_score


def encode(tokenizer: Any, text: str) -> Any:
    """With the leading space that bert-score gave RoBERTa before transformers 5."""
    return tokenizer.encode(" " + text.strip(), max_length=tokenizer.model_max_length, truncation=True)


if __name__ == "__main__":
    bert_score.utils.sent_encode = encode
    sides = [Path(f"{name}.txt").read_text(encoding="utf-8").splitlines() for name in ("preds", "src")]
    print(json.dumps((100 * bert_score.score(*sides, model_type=sys.argv[1], num_layers=17)[2]).tolist()))
