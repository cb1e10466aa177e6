from .drop_nops import drop_nops

__all__ = ["drop_nops"]
