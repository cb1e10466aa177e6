"""The fixtures that several of these tests' files share."""

from traced_projects import found_in

__all__ = ["found_in"]
