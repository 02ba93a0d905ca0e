"""Text without a model: languages, normalisation, tokens, n-grams, sentences and chat wrapping.

`canonical` is the spelling that users' stored Filters read their features from, so it never changes.
"""
