CREATE TABLE tickets (
    number INTEGER PRIMARY KEY,
    is_pull INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    json TEXT NOT NULL
);

-- Everything else that was read from GitHub, one JSON value for each kind of fact.
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
