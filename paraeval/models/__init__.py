"""Pretrained models: which ones, where their files are, and how they run.

`checkpoints` turns a name into pinned files. `loaded` runs them, in ONNX Runtime where a graph of ours implements
the model and otherwise in torch. `inference`, `matching` and `sentences` put the usual questions. `chat` asks a model
on a server.
"""
