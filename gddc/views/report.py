"""What agent calls have cost, from the ledger's `calls` view."""

import csv
import io
from collections.abc import Sequence

import msgspec
from msgspec.structs import asdict, astuple

from gddc.model.text import one_line
from gddc.state.ledger.schema import calls
from gddc.state.ledger.storage import Ledger

GROUPS = ("node", "graph", "role", "model", "executor", "day", "cause")
# A row from before calls had a cause has only its gate and its role to go by.
_CAUSE = """, coalesce(json_extract(data, '$.cause'), CASE json_extract(data, '$.gate')
    WHEN 'tests' THEN 'first build' WHEN 'build' THEN 'first build' WHEN 'merge' THEN 'conflict'
    WHEN 'agent-review' THEN iif(json_extract(data, '$.role') = 'reviewer', 'first build',
        'Reviewer''s finding')
    ELSE 'red check' END) AS cause"""
_SCOPE = "at >= :since AND :node IN ('', node, graph || '/' || node)"
_HEADINGS = ("calls", "tokens in", "cache", "out", "cost USD", "seconds")


class Totals(msgspec.Struct, frozen=True):
    calls: int
    tokens_in: int | None
    tokens_cached: int | None
    tokens_out: int | None
    cost_usd: float | None
    """The sum of the known costs. None if no call has one."""
    unknown_cost_calls: int
    seconds: float


Groups = list[tuple[tuple[str, ...], Totals]]


class Report(msgspec.Struct, frozen=True):
    by: Sequence[str]
    rows: Groups
    total: Totals
    human_stops: int
    flakes: dict[str, int]
    """By check, how often it was red and then passed on the same tree."""


def report(
    ledger: Ledger, by: Sequence[str], *, node: str = "", executor: str = "", since: str = ""
) -> Report:
    """Sums the calls `by` names from GROUPS. `since` is a UTC time, as the ledger writes it."""
    values = {"since": since, "node": node, "executor": executor}
    [(stops,)] = ledger.select(f"SELECT count(*) FROM receipts WHERE {_SCOPE}", values) or [(0,)]
    flakes = ledger.select(
        "SELECT json_extract(data, '$.name'), count(*) FROM node_events WHERE kind = 'Checked' "
        f"AND json_extract(data, '$.flaked') AND {_SCOPE} GROUP BY 1 ORDER BY 2 DESC, 1",
        values,
    )
    return Report(by, *_sums(ledger, by, values), stops, dict(flakes))


def table(ledger: Ledger, by: str) -> list[list[str]]:
    """The sums of all calls, with the headings first and the total last."""
    return _table([by], *_sums(ledger, [by], {"since": "", "node": "", "executor": ""}))


def _sums(ledger: Ledger, by: Sequence[str], values: dict[str, str]) -> tuple[Groups, Totals]:
    sums = (
        "count(*), sum(tokens_in), sum(tokens_cached), sum(tokens_out), round(sum(cost_usd), 6), "
        f"count(*) - count(cost_usd), round(total(seconds), 1) FROM ({calls(_CAUSE)}) "
        f"WHERE {_SCOPE} AND :executor IN ('', executor)"
    )
    columns = ", ".join("graph || '/' || node" if name == "node" else name for name in by)
    query = f"SELECT {columns}, {sums} GROUP BY {columns} ORDER BY {columns}"
    rows = [(row[: len(by)], Totals(*row[len(by) :])) for row in ledger.select(query, values)]
    [total] = ledger.select(f"SELECT {sums}", values) or [(0, None, None, None, None, 0, 0.0)]
    return rows, Totals(*total)


def as_json(found: Report) -> dict[str, object]:
    rows = [dict(zip(found.by, key, strict=True)) | asdict(sums) for key, sums in found.rows]
    return asdict(found) | {"rows": rows}


def as_csv(found: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*found.by, *Totals.__struct_fields__])
    for key, sums in found.rows:
        # A spreadsheet would run a cell that starts like a formula.
        cells = (f"'{c}" if c.startswith(("=", "+", "-", "@")) else c for c in map(one_line, key))
        writer.writerow([*cells, *astuple(sums)])
    return text.getvalue()


def _table(by: Sequence[str], groups: Groups, total: Totals) -> list[list[str]]:
    rows = [[*by, *_HEADINGS]]
    rows += [[*(one_line(cell) or "-" for cell in key), *_cells(sums)] for key, sums in groups]
    rows.append(["TOTAL", *[""] * (len(by) - 1), *_cells(total)])
    return rows


def as_text(found: Report) -> str:
    rows = _table(found.by, found.rows, found.total)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = "<" * len(found.by) + ">" * len(_HEADINGS)
    lines = [
        "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, aligns, widths, strict=True))
        for row in rows
    ]
    lines.append(f"Human stops logged: {found.human_stops}")
    counts = ", ".join(f"{one_line(name)} {count:,}" for name, count in found.flakes.items())
    return "\n".join([*lines, *[f"Flakes: {counts}"] * bool(counts)])


def _cells(sums: Totals) -> list[str]:
    counts = (sums.tokens_in, sums.tokens_cached, sums.tokens_out)
    tokens = ("-" if count is None else f"{count:,}" for count in counts)
    known = [] if sums.cost_usd is None else [f"{sums.cost_usd:.4f}"]
    unknown = [f"{sums.unknown_cost_calls} unknown"] if sums.unknown_cost_calls else []
    return [f"{sums.calls:,}", *tokens, " + ".join(known + unknown) or "-", f"{sums.seconds:,.0f}"]
