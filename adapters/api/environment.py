from .settings import settings_from_table

__all__ = ["settings_from_table"]
