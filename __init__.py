"""Turns a person's message into checked, structured intent, and keeps it right over many turns."""
