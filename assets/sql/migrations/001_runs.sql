-- Times are microseconds since 1970, in UTC.
CREATE TABLE runs (
    number        INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT NOT NULL UNIQUE,
    mission       TEXT,           -- its absolute path; NULL for a question
    title         TEXT NOT NULL,  -- the mission's name, or the question
    plan          TEXT NOT NULL,  -- JSON: what a resumed run must keep, such as the window
    model         TEXT,
    system_prompt TEXT,
    started_at    INTEGER NOT NULL,
    requests      INTEGER NOT NULL DEFAULT 0,
    input_tokens  INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd      REAL NOT NULL DEFAULT 0,
    unpriced      INTEGER NOT NULL DEFAULT 0  -- answered requests of unknown cost
) STRICT;
CREATE INDEX runs_by_mission ON runs (mission, number);

CREATE TABLE briefs (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    entity   TEXT,
    label    TEXT NOT NULL,
    status   TEXT NOT NULL CHECK (status IN ('pending', 'ok', 'quiet', 'failed', 'skipped')),
    error    TEXT,
    markdown TEXT,
    untraced INTEGER NOT NULL DEFAULT 0,  -- how many of its figures
    figures  TEXT,  -- JSON
    evidence TEXT,  -- JSON: the queries and rows behind the figures
    scan     TEXT,  -- JSON: this entity's part of the scan
    PRIMARY KEY (run, position)
) STRICT;
CREATE INDEX briefs_by_status ON briefs (run, status, untraced);

CREATE TABLE steps (
    number   INTEGER PRIMARY KEY,
    run      INTEGER NOT NULL,
    position INTEGER NOT NULL,
    step     TEXT NOT NULL,  -- JSON
    FOREIGN KEY (run, position) REFERENCES briefs ON DELETE CASCADE
) STRICT;
CREATE INDEX steps_by_brief ON steps (run, position);
