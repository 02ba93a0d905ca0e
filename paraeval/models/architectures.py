"""Moved to `paraeval.models.onnx_runtime`."""

from paraeval.models.onnx_runtime import Architecture, Bert, Config, Deberta, Gpt2, distance_buckets

__all__ = ["Architecture", "Bert", "Config", "Deberta", "Gpt2", "distance_buckets"]
