-- Times are seconds since 1970 on the trap's wall clock. A key is a name folded so that case and
-- spacing do not matter. Ids are never used twice.
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE sites (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
CREATE TABLE traps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site INTEGER REFERENCES sites ON DELETE CASCADE,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    latitude REAL,
    longitude REAL,
    timezone TEXT,
    card_width REAL,  -- centimetres
    card_height REAL,
    kind TEXT NOT NULL DEFAULT 'sticky',
    lure TEXT,
    threshold REAL,  -- pests per week
    stale INTEGER NOT NULL DEFAULT 0,  -- not 0: its photos must be followed again
    revision INTEGER NOT NULL DEFAULT 0  -- changes whenever its catches may have
);
CREATE UNIQUE INDEX traps_by_name ON traps (key, coalesce(site, 0));
CREATE TABLE taxa (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    scientific_name TEXT,
    role TEXT NOT NULL DEFAULT 'pest',
    parent INTEGER REFERENCES taxa ON DELETE SET NULL
);
CREATE TABLE former_names (  -- so that folders, rules and models outlast a renaming or merging
    kind TEXT NOT NULL,  -- the table
    key TEXT NOT NULL,
    target INTEGER NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE TABLE models (id TEXT PRIMARY KEY, name TEXT NOT NULL, min_score REAL NOT NULL, count_error REAL);
CREATE TABLE photos (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL,
    path BLOB NOT NULL,  -- relative to the store's folder if it lies there
    folder TEXT NOT NULL,  -- the trap that its folders name, and
    own_time INTEGER,  -- the time that the file gives: a copy agrees in both
    trap INTEGER REFERENCES traps ON DELETE CASCADE,  -- NULL: unsorted, or removed
    time INTEGER NOT NULL,
    side TEXT,
    dated TEXT NOT NULL,  -- by the 'photo', 'given' by a person, or at its 'upload'
    assigned INTEGER NOT NULL DEFAULT 0,  -- a person chose its trap
    vetted INTEGER NOT NULL DEFAULT 1,  -- 0: it may yet prove to be part of a phone's dump
    removed INTEGER NOT NULL DEFAULT 0,  -- kept so that the next ingest passes over it
    new_card INTEGER NOT NULL DEFAULT 0,
    answer TEXT,
    put_out INTEGER,  -- when its card was, if a person has answered that
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    warning TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    outlines TEXT NOT NULL,  -- JSON polygons that were searched
    model TEXT NOT NULL REFERENCES models,
    reviewed INTEGER NOT NULL DEFAULT 0,
    found INTEGER,  -- boxes that reach the model's threshold
    doubt REAL NOT NULL DEFAULT 0,  -- about the share of them that score near it
    lower_bound INTEGER NOT NULL DEFAULT 0,  -- insects lie on one another, and hide others
    revision INTEGER NOT NULL DEFAULT 0  -- changes with its facts, detections and rulings
);
CREATE INDEX photos_by_trap ON photos (trap, time);
CREATE INDEX photos_by_path ON photos (path);
CREATE INDEX photos_by_digest ON photos (digest);
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE detections (  -- what one model saw in one photo, also under its threshold
    photo TEXT NOT NULL REFERENCES photos (id) ON DELETE CASCADE,
    model TEXT NOT NULL REFERENCES models,
    classes TEXT NOT NULL,  -- a JSON list of names
    boxes BLOB NOT NULL,  -- rows of x1, y1, x2, y2, score and class, as little-endian float32
    PRIMARY KEY (photo, model)
);
CREATE TABLE rulings (  -- about the insect at a box of a photo, and so about all its sightings
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo TEXT NOT NULL REFERENCES photos (id) ON DELETE CASCADE,
    round INTEGER NOT NULL,  -- shared by the rulings of one save, which are taken back together
    time INTEGER NOT NULL,
    box TEXT NOT NULL,  -- JSON, as is moved_to
    verdict INTEGER NOT NULL,  -- 0 none, 1 an insect, 2 one that the model missed, 3 not an insect
    taxon INTEGER REFERENCES taxa ON DELETE SET NULL,
    moved_to TEXT
);
CREATE INDEX rulings_by_photo ON rulings (photo);
CREATE INDEX rulings_by_round ON rulings (round);
CREATE TABLE counts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trap INTEGER NOT NULL REFERENCES traps ON DELETE CASCADE,
    time INTEGER NOT NULL,
    taxon INTEGER NOT NULL REFERENCES taxa ON DELETE CASCADE,
    count INTEGER NOT NULL,
    days REAL,
    on_card INTEGER NOT NULL,  -- 1: all insects on the card; 0: those since the last check
    UNIQUE (trap, time, taxon)
);
CREATE TABLE events (  -- card changes and treatments
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trap INTEGER REFERENCES traps ON DELETE CASCADE,
    site INTEGER REFERENCES sites ON DELETE CASCADE,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    product TEXT NOT NULL,
    note TEXT NOT NULL,
    CHECK ((trap IS NULL) != (site IS NULL))
);
CREATE INDEX events_by_trap ON events (trap, time);
CREATE VIEW treatments AS SELECT * FROM events WHERE kind IN ('sprayed', 'released', 'lure-changed');
CREATE TABLE measurements (
    site INTEGER REFERENCES sites ON DELETE CASCADE,  -- NULL for every site
    day TEXT NOT NULL,
    name TEXT NOT NULL,
    value REAL NOT NULL
);
CREATE UNIQUE INDEX measurements_by_day ON measurements (coalesce(site, 0), name, day);
CREATE TABLE alerts (
    key TEXT PRIMARY KEY,
    time TEXT NOT NULL,
    rule TEXT NOT NULL,
    place TEXT NOT NULL,
    message TEXT NOT NULL,
    shown INTEGER NOT NULL DEFAULT 0,
    unsent INTEGER NOT NULL DEFAULT 0,  -- not 0: the webhook is owed, from this time on
    muted INTEGER NOT NULL DEFAULT 0  -- it came with imported history, and never fires
);
-- Worked out from the tables above.
CREATE TABLE views (  -- what each counted photo shows
    photo TEXT PRIMARY KEY REFERENCES photos (id) ON DELETE CASCADE,
    trap INTEGER NOT NULL REFERENCES traps ON DELETE CASCADE,
    check_time INTEGER NOT NULL,
    card INTEGER NOT NULL,
    side INTEGER NOT NULL,
    label TEXT,
    role TEXT NOT NULL,
    since INTEGER,
    question TEXT,
    inferred INTEGER NOT NULL,
    full INTEGER NOT NULL,
    totals TEXT NOT NULL  -- JSON rows of taxon, insects and new insects
);
CREATE INDEX views_by_card ON views (trap, card);
CREATE TABLE sightings (
    photo TEXT PRIMARY KEY REFERENCES views ON DELETE CASCADE,
    rows BLOB NOT NULL  -- records of track.sightings.SIGHTING
);
CREATE VIEW deployments AS
    SELECT trap, card, min(since) AS start, max(check_time) AS last_check, max(side) + 1 AS sides
    FROM views GROUP BY trap, card;
CREATE VIEW checks AS
    SELECT trap, check_time AS time, min(card) AS card, count(*) AS photos, max(question) AS question
    FROM views GROUP BY trap, check_time;
CREATE TABLE insects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trap INTEGER NOT NULL REFERENCES traps ON DELETE CASCADE,
    card INTEGER NOT NULL,
    track INTEGER NOT NULL,
    state TEXT NOT NULL,
    taxon INTEGER NOT NULL,
    named INTEGER NOT NULL,  -- a person gave the taxon
    new INTEGER NOT NULL,
    time INTEGER NOT NULL,
    photo TEXT NOT NULL,  -- the first in which it counts
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL
);
CREATE INDEX insects_by_card ON insects (trap, card);
CREATE INDEX insects_by_time ON insects (time);
CREATE INDEX insects_by_taxon ON insects (taxon, time);
CREATE TABLE checkpoints (  -- where following a trap can go on from
    trap INTEGER NOT NULL REFERENCES traps ON DELETE CASCADE,
    checks INTEGER NOT NULL,  -- how many lie before it
    digest TEXT NOT NULL,  -- of all that it depends on
    follower TEXT NOT NULL,
    PRIMARY KEY (trap, checks)
);
