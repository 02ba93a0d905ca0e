"""Recipes that make the shipped models and the figures in the docs. Not part of the package."""
