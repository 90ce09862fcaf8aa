"""`blackboard evaluate` and `quality`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.commands.labels import read_file, right_values_file
from blackboard.cli.decorators import Target, board_command, command, json_option
from blackboard.model.errors import InvalidInput

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.quality import Evaluation

_MAX_SOURCES_SHOWN = 15
_PLOT_FORMATS = (".png", ".svg", ".pdf")


def _share(share: float | None) -> output.NumericText | None:
    return None if share is None else output.NumericText(f"{share:.1%}")


@command()
@right_values_file
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE",
    help="Also save a plot: .png, .svg or .pdf.",
)
@json_option
def evaluate(target: Target, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Score the board against known right values. It changes nothing.

    FILE (- for standard input) has subject and value, and may have attribute. It is read as import
    reads it. Score topics that you have not labelled: the board has learned from the others.
    """
    import anyio

    if plot is not None and plot.suffix.lower() not in _PLOT_FORMATS:
        raise click.BadParameter("its name must end in .png, .svg or .pdf.", param_hint="--plot")
    values = read_file("scored", **options)

    async def score() -> Evaluation:
        async with target.connect() as board:
            with values.naming_lines():
                return await board.evaluate(values.rows)

    result = anyio.run(score)
    if result.unanswered == result.topics:
        first = values.rows[0]
        raise InvalidInput(
            output.safe(
                f"The board has no finding for any row of {values.name}, such as line "
                f'{values.lines[0]}: "{first["attribute"]:.80}" of "{first["subject"]:.80}". '
                "Check --board and --attribute."
            )
        )
    if plot is not None:
        from blackboard.cli.plots import plot_evaluation

        plot_evaluation(result, plot)
    if as_json:
        output.json_line(result)
    else:
        _print_evaluation(result)
    if result.unanswered:
        output.notice(
            f"Counted as wrong: {output.count(result.unanswered, 'topic')} with no finding."
        )
    if result.labelled:
        output.notice(
            f"The scores are too good: the board was told the value of {result.labelled:,} of "
            "these topics, by a label or a ruling."
        )


def _print_evaluation(result: Evaluation) -> None:
    best = f" ({result.by_source[0].source})" if result.by_source else ""
    output.fields(
        {
            "topics": f"{result.topics:,}",
            "right": _share(result.right),
            "promoted": _share(result.promoted),
            "promotions right": _share(result.promotions_right),
            "majority vote": _share(result.majority),
            "best source": f"{result.best_source:.1%}{best}",
        }
    )
    output.line()
    output.table(
        ["threshold", "promoted", "promotions right"],
        [
            [output.percent_cell(row.threshold), _share(row.promoted), _share(row.promotions_right)]
            for row in result.by_threshold
        ],
    )
    output.line()
    shown = result.by_source[:_MAX_SOURCES_SHOWN]
    output.table(
        ["source", "answered", "right"], [[s.source, s.answered, _share(s.right)] for s in shown]
    )
    if more := len(result.by_source) - len(shown):
        output.line(f"…and {more:,} more, which --json lists.")


@board_command()
@click.argument("attribute", default="value")
@json_option
async def quality(board: Board, attribute: str, as_json: bool) -> None:
    """Show an attribute's audited precision, its threshold, and the audits still needed."""
    found = await board.quality(attribute)
    if as_json:
        output.json_line(found)
        return
    state = "certified" if found.certified else "not certified"
    low, high = found.interval
    interval = f"({low:.1%} to {high:.1%}, with 90% confidence)"
    output.fields(
        {
            "target": found.target and f"{found.target:.1%}, {state}",
            "threshold": "none: nothing is promoted"
            if found.threshold is None
            else _share(found.threshold),
            "precision": "unknown"
            if found.precision is None
            else f"{found.precision:.1%} {interval}",
            "audits": found.audits,
            "drawn, not labelled": found.unlabelled or None,
            "audits needed": found.audits_needed or None,
        }
    )
