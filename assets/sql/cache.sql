CREATE TABLE tickets (number INTEGER PRIMARY KEY, value BLOB NOT NULL);

-- Everything else that was read from GitHub or worked out from it, one value for each kind of fact.
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE answers (key TEXT PRIMARY KEY, text TEXT NOT NULL);
