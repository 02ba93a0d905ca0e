"""Pretrained models: which ones, where their files are, and how they run.

`checkpoints` turns a name into pinned files. `model_cache` loads and runs them, in ONNX Runtime where a graph of ours
implements the model and otherwise in torch. `inference` puts the usual questions. `chat` asks a model on a server.
"""
