"""Moved to `paraeval.models.model_cache`."""

from paraeval.models.model_cache import Encoder, States, StateStore, available_cores, choose_device, has_cuda
from paraeval.models.model_cache import ModelCache as Models

__all__ = ["Encoder", "Models", "StateStore", "States", "available_cores", "choose_device", "has_cuda"]
