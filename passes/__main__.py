"""`python -m passes FILE`: optimize a graph in text form, and show what each pass did."""

import argparse
import difflib
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from graphs import Graph, GraphError, diff_to_dot, gradient, parse, to_dot

from .pipeline import PIPELINE


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m passes", description="Optimize a graph in text form.")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--backward", action="store_true", help="optimize the graph's gradient instead")
    parser.add_argument("--quiet", "-q", action="store_true", help="print only the optimized graph")
    parser.add_argument("--dot", type=Path, metavar="DIR", help="draw the graph, and each pass's change, into DIR")
    args = parser.parse_args(arguments)
    try:
        graph = parse(args.file.read_text(encoding="utf-8-sig"))
        print(_optimize(gradient(graph) if args.backward else graph, args.quiet, args.dot), end="")
    except OSError as error:
        parser.exit(2, f"{error.filename}: {error.strerror}\n")
    except UnicodeDecodeError:
        parser.exit(2, f"{args.file}: this is not UTF-8 text; save it as UTF-8\n")
    except GraphError as error:
        parser.exit(2, f"{args.file}: {error}\n")
    return 0


def _optimize(graph: Graph, quiet: bool, drawings: Path | None) -> Graph:
    """Run the pipeline. Its report is printed as comments, so that the whole output reads back as a graph."""
    if drawings:
        drawings.mkdir(parents=True, exist_ok=True)
        (drawings / "00-input.dot").write_text(to_dot(graph), encoding="utf-8")
    for number, run_pass in enumerate(PIPELINE, 1):
        before, graph = graph, run_pass(graph)
        if not quiet:
            print(*(f"# {line}" for line in _report(run_pass.__name__, before, graph)), sep="\n")
        if drawings and graph != before:
            (drawings / f"{number:02}-{run_pass.__name__}.dot").write_text(diff_to_dot(before, graph), encoding="utf-8")
    return graph


def _report(name: str, before: Graph, after: Graph) -> list[str]:
    if after == before:
        return [f"{name}: no change"]
    diff = difflib.unified_diff(str(before).splitlines(), str(after).splitlines(), n=0)
    changes = [f"  {line[0]} {line[1:]}" for line in diff if not line.startswith(("---", "+++", "@@"))]
    return [f"{name}: {len(before.nodes)} -> {len(after.nodes)} nodes", *changes]


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # End quietly under `| head`.
    sys.exit(main())
