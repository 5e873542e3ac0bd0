"""The recipe of the default model: ``python -m recipes.insect DATA``."""
