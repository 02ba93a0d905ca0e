"""Run folders, and the loading, fine-tuning and decoding of transformers models."""

__all__ = ["config", "decoding", "finetune", "leakage", "model", "runs", "texts", "trainer", "vocabulary"]
