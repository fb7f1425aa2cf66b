"""Business schemas: compiled once, enforced whole or refused."""
