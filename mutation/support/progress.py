"""How long work tells the person who waits for it what it is doing."""


class Progress:
    """Takes the news of a run, and shows none of it. `report.progress` has the subclasses that do."""

    def stage(self, doing: str, steps: int | None = None) -> None:
        """Begins a stage of the work, which takes so many steps if that is known."""

    def advance(self) -> None:
        """Counts one step of the stage as done."""

    def tell(self, news: str, *details: str) -> None:
        """Passes on a line that the user should read now, and any that belong below it."""

    def expect(self, seconds: float) -> None:
        """Adds a queued trial of about this length to the work that is left, for the estimate of the time."""

    def spend(self, seconds: float) -> None:
        """Takes a finished trial, which was expected to last so long, from the work that is left."""
