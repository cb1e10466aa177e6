"""A sweep's summary and all its vectors, as one self-contained web page."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..support.text import count, printable
from .results import Sweep
from .summary import findings, replay_command, totals_line

_FOLDER = Path(__file__).parent
_THEME_FOLDER = _FOLDER.parent / "report" / "page"


def sweep_page(sweeps: Sequence[Sweep]) -> str:
    """The text of the file that `passcov sweep --html` writes."""
    templates = Environment(
        loader=FileSystemLoader([_FOLDER, _THEME_FOLDER]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(printable=printable, counted=count)
    return templates.get_template("sweep.html").render(
        sweeps=sweeps,
        vector_count=sum(len(sweep.results) for sweep in sweeps),
        totals_line=totals_line,
        findings=findings,
        replay_command=replay_command,
    )
