/** Entry N takes a store from version N to N + 1. A released entry is never edited. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE plans (hash TEXT PRIMARY KEY, plan TEXT NOT NULL);

  CREATE TABLE runs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    workflow TEXT NOT NULL,
    plan TEXT NOT NULL,
    project TEXT NOT NULL,
    supplier TEXT NOT NULL,
    trigger TEXT NOT NULL,
    url TEXT NOT NULL,
    status TEXT NOT NULL,
    key TEXT,
    key_limit INTEGER NOT NULL,
    holds INTEGER NOT NULL,
    owner TEXT,
    fence INTEGER NOT NULL,
    lease_until INTEGER,
    wake_at INTEGER,
    paused_at INTEGER,
    paused_ms INTEGER NOT NULL DEFAULT 0,
    crashes INTEGER NOT NULL DEFAULT 0,
    progress INTEGER NOT NULL DEFAULT 0,
    signals INTEGER NOT NULL DEFAULT 0,
    halt TEXT,
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    ended_at INTEGER,
    error TEXT,
    message TEXT,
    inputs TEXT NOT NULL,
    outputs TEXT
  );
  CREATE INDEX runs_by_workflow ON runs (workflow);
  CREATE INDEX runs_live ON runs (status, holds, workflow) WHERE ended_at IS NULL;
  CREATE INDEX runs_keyed ON runs (workflow, key, holds) WHERE ended_at IS NULL AND key IS NOT NULL;
  CREATE INDEX runs_due ON runs (wake_at) WHERE wake_at IS NOT NULL;

  CREATE TABLE journal (
    run INTEGER NOT NULL,
    path TEXT NOT NULL,
    seq INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    entry TEXT NOT NULL,
    args TEXT,
    output TEXT,
    PRIMARY KEY (run, path)
  ) WITHOUT ROWID;

  CREATE TABLE logs (
    seq INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    path TEXT NOT NULL,
    at INTEGER NOT NULL,
    stream TEXT NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX logs_by_run ON logs (run);

  CREATE TABLE items (space TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (space, key));

  CREATE TABLE dedupe (
    workflow TEXT NOT NULL,
    key TEXT NOT NULL,
    run TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (workflow, key)
  ) WITHOUT ROWID;

  CREATE TABLE deliveries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    trigger TEXT NOT NULL,
    workflow TEXT,
    outcome TEXT NOT NULL,
    run TEXT,
    detail TEXT NOT NULL,
    event TEXT
  );
  `,
];
