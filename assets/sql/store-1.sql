CREATE TABLE decisions (item TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT NOT NULL);

-- The journal: one row for each action, rewritten before and after each of its steps.
CREATE TABLE tasks (
    run INTEGER NOT NULL REFERENCES runs (id),
    position INTEGER NOT NULL,
    settled INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, position)
);
CREATE INDEX unsettled_tasks ON tasks (run) WHERE NOT settled;

CREATE TABLE marks (name TEXT PRIMARY KEY, json TEXT NOT NULL);
