-- Times are ISO 8601 on the trap's wall clock, with an offset only where the source gave one.
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE sites (name TEXT PRIMARY KEY);
CREATE TABLE traps (
    key TEXT PRIMARY KEY,  -- the name, folded so that case and spacing do not matter
    name TEXT NOT NULL,
    site TEXT REFERENCES sites,
    latitude REAL,
    longitude REAL,
    timezone TEXT,
    card_width REAL,  -- centimetres
    card_height REAL,
    kind TEXT NOT NULL DEFAULT 'sticky',
    lure TEXT,
    threshold REAL,  -- pests per week
    stale INTEGER NOT NULL DEFAULT 1  -- not 0: its catches must be worked out again
);
CREATE TABLE classes (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    scientific_name TEXT,
    role TEXT NOT NULL DEFAULT 'pest'
);
CREATE TABLE models (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    classes TEXT NOT NULL,  -- a JSON list
    min_score REAL NOT NULL,
    count_error REAL
);
CREATE TABLE photos (
    id TEXT PRIMARY KEY,  -- from trap, time and content
    trap TEXT NOT NULL REFERENCES traps,
    time TEXT NOT NULL,
    side TEXT,  -- as the user gave it
    path BLOB NOT NULL,  -- relative to the store's folder if it lies there
    digest TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    warning TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    outlines TEXT NOT NULL,  -- JSON polygons that were searched
    model TEXT NOT NULL REFERENCES models,
    corrected INTEGER NOT NULL DEFAULT 0,
    insects INTEGER,
    doubt REAL NOT NULL DEFAULT 0,  -- about the share of boxes that score near the threshold
    revision TEXT NOT NULL DEFAULT ''  -- changes whenever its boxes do
);
CREATE INDEX photos_by_trap ON photos (trap, time);
CREATE INDEX photos_by_path ON photos (path);
CREATE INDEX photos_by_digest ON photos (digest);
CREATE TABLE files (  -- spares reading a file that has not changed
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL
);
CREATE TABLE detections (
    photo TEXT NOT NULL REFERENCES photos ON DELETE CASCADE,
    number INTEGER NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,  -- boxes under the model's threshold are kept for matching
    class TEXT NOT NULL,
    model TEXT REFERENCES models,  -- NULL for a person's box, which scores 1, or 0 if refused
    PRIMARY KEY (photo, number)
) WITHOUT ROWID;
CREATE TABLE events (
    trap TEXT NOT NULL REFERENCES traps,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (trap, time, kind)
);
CREATE TABLE typed_counts (
    trap TEXT NOT NULL REFERENCES traps,
    time TEXT NOT NULL,
    class TEXT NOT NULL,
    count INTEGER NOT NULL,
    days REAL,
    running INTEGER NOT NULL,  -- 1: all insects on the card; 0: those since the last check
    PRIMARY KEY (trap, time, class)
);
CREATE TABLE measurements (
    site TEXT NOT NULL,  -- empty for every site
    day TEXT NOT NULL,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (site, name, day)
);
CREATE TABLE alerts (
    key TEXT PRIMARY KEY,
    time TEXT NOT NULL,
    rule TEXT NOT NULL,
    place TEXT NOT NULL,
    message TEXT NOT NULL,
    shown INTEGER NOT NULL DEFAULT 0,
    unsent INTEGER NOT NULL DEFAULT 0  -- not 0: the webhook is owed, from this time on
);
-- Worked out from the tables above.
CREATE TABLE cards (
    trap TEXT NOT NULL REFERENCES traps,
    number INTEGER NOT NULL,
    start REAL,  -- seconds since 1970; NULL if unknown
    until REAL,  -- matching can resume at this card while the history up to this time
    seal TEXT,  -- still has this digest
    PRIMARY KEY (trap, number)
);
CREATE TABLE catches (
    trap TEXT NOT NULL REFERENCES traps,
    number INTEGER NOT NULL,
    time REAL NOT NULL,
    since REAL,
    class TEXT NOT NULL,
    on_card INTEGER,
    new INTEGER,
    status TEXT NOT NULL,
    card INTEGER,
    side TEXT,
    photo TEXT,
    error REAL NOT NULL,
    fresh BLOB NOT NULL,  -- the numbers of the new insects' boxes, as little-endian int32
    PRIMARY KEY (trap, number)
);
