"""Macro-rules and self-models in reinforcement learning: the library behind the book."""

__version__ = "0.2.0"
