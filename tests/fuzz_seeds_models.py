"""Seeds for the readers of models and weights."""

SEEDS = {}
