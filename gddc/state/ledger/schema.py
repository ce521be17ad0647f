"""The ledger's table, and the views that people query."""

from datetime import UTC, datetime


def _json(*paths: str) -> str:
    return ", ".join(f"json_extract(data, '$.{p}') AS \"{p.rpartition('.')[2]}\"" for p in paths)


def _tokens(field: str, column: str) -> str:
    """The SQL for a count of tokens. A row leaves out a 0; with no counts at all, it is unknown."""
    count = f"coalesce(json_extract(data, '$.result.tokens.{field}'), 0)"
    return (
        f"CASE WHEN json_type(data, '$.result.tokens') NOTNULL THEN {count} END AS tokens_{column}"
    )


def calls(more: str = "") -> str:
    """The query of the view `calls`, with `more` columns."""
    return f"""SELECT at, day, graph, node, variant,
    {_json("role", "executor", "model", "how", "seconds")},
    {_tokens("input", "in")}, {_tokens("cached", "cached")}, {_tokens("output", "out")},
    {_json("result.cost_usd", "result.verdict", "result.summary")}{more}
FROM node_events WHERE kind = 'CallEnded' AND how != 'unstarted'"""


FORMAT = 1
SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    subject TEXT NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX by_subject ON events (subject);
CREATE INDEX by_kind ON events (kind, subject);
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER only_gddc BEFORE INSERT ON events BEGIN SELECT only_gddc_writes_here(); END;
CREATE VIEW node_events AS
SELECT id, at, date(at, 'localtime') AS day, graph, kind, data,
    substr(name, 1, instr(name || '.', '.') - 1) AS node,
    CASE WHEN instr(name, '.') THEN CAST(substr(name, -1) AS INTEGER) END AS variant
FROM (
    SELECT *, substr(subject, 1, instr(subject, '/') - 1) AS graph,
        substr(subject, instr(subject, '/') + 1) AS name
    FROM events WHERE subject LIKE '%/%' AND subject NOT LIKE '%:%'
);
CREATE VIEW calls AS
{calls()};
CREATE VIEW receipts AS
SELECT at, day, graph, node, {_json("receipt")} FROM node_events WHERE kind = 'ReceiptIssued';
CREATE VIEW answers AS
SELECT at, day, graph, node, {_json("gate", "key", "answer", "by", "note")}
FROM node_events WHERE kind = 'Answered' AND variant IS NULL;
CREATE VIEW landings AS
SELECT at, day, graph, node, kind = 'Reverted' AS reverted, {_json("commit")}
FROM node_events WHERE kind IN ('Landed', 'Reverted');
PRAGMA journal_mode = WAL;
"""


def timestamp(moment: datetime) -> str:
    """A time in the form that compares with the column `at`."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")
