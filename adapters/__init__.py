"""What the engine calls or is stored in: model APIs, configuration files, trace files and clients' settings."""

from .api.executor import ApiExecutor

__all__ = ["ApiExecutor"]
