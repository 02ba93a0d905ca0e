"""Scores and what can be said about them: intervals, paired tests, correlation, agreement and the gate.

Everything here works on arrays of statistics. Only `segments` goes back to a model, for the parts of documents.
"""
