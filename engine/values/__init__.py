"""Holding each proposed value against the words that it quotes."""
