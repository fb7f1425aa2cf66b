"""Scoring a model on labelled conversations: labels ▸ trial ▸ checks ▸ score."""
