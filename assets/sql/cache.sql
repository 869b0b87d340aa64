CREATE TABLE tickets (number INTEGER PRIMARY KEY, value BLOB NOT NULL);

-- Everything else that was read from GitHub or worked out from it, one value for each kind of fact.
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE answers (key TEXT PRIMARY KEY, text TEXT NOT NULL);

-- The words of each ticket, under its number. The texts themselves are in `tickets`.
CREATE VIRTUAL TABLE words USING fts5(title, text, state, content = '', contentless_delete = 1);
