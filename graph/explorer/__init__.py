"""The explorer: a graph in the browser, with search, filters, and the sentences behind each fact."""

from .assets import explorer_script, explorer_style
from .data import explorer_data

__all__ = ["explorer_data", "explorer_script", "explorer_style"]
