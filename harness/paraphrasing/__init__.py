"""Generating paraphrases.

A strategy is a chain of stages, and a generator carries each one out: an encoder-decoder model, a local chat model,
or one on a server. `job` is what `paraeval paraphrase` and `harness.paraphrase` both call.
"""
