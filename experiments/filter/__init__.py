"""Builds and evaluates the shipped Filter models."""
