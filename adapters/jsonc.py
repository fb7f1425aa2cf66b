from .data_file import blank_comments, read_jsonc, strict_json

__all__ = ["blank_comments", "read_jsonc", "strict_json"]
