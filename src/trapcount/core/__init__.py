"""Pieces that every other package shares. It imports nothing else of trapcount."""
