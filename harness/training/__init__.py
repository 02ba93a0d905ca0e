"""Run folders, and the loading, fine-tuning and decoding of transformers models."""
