-- What format 3 adds to format 2.
CREATE TABLE plans (  -- the drawing on which a site's traps are placed
    site INTEGER PRIMARY KEY REFERENCES sites ON DELETE CASCADE,
    digest TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    picture BLOB NOT NULL  -- WebP that trapcount encoded itself
);
CREATE TABLE spots (  -- where a trap is on a site's plan
    trap INTEGER PRIMARY KEY REFERENCES traps ON DELETE CASCADE,
    site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,  -- it holds only while the trap is there
    x REAL NOT NULL,  -- 0 to 1, from the left
    y REAL NOT NULL  -- 0 to 1, from the top
);
-- 1 if it came from naming insects, and not from a review of the photo
ALTER TABLE rulings ADD COLUMN naming INTEGER NOT NULL DEFAULT 0;
CREATE TABLE looks (  -- of the insect at a box of a photo. It outlasts the photo's file
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo TEXT NOT NULL REFERENCES photos (id) ON DELETE CASCADE,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    suggested INTEGER NOT NULL DEFAULT 0,  -- a taxon, 0 for none, or -1 for not an insect
    score REAL,  -- of the suggestion, or NULL before any
    UNIQUE (photo, x1, y1, x2, y2)
);
CREATE TABLE crops (  -- apart from looks, which are read by the hundred thousand
    look INTEGER PRIMARY KEY REFERENCES looks ON DELETE CASCADE,
    features BLOB NOT NULL,  -- little-endian float16
    picture BLOB NOT NULL  -- JPEG
);
CREATE TABLE sketches (  -- a few numbers in place of the features, to search all insects by
    look INTEGER PRIMARY KEY REFERENCES looks ON DELETE CASCADE,
    sketch BLOB NOT NULL  -- signed bytes
);
CREATE TRIGGER looks_go_with_photos AFTER UPDATE OF removed ON photos WHEN new.removed
BEGIN DELETE FROM looks WHERE photo = new.id; END;
ALTER TABLE insects ADD COLUMN look INTEGER REFERENCES looks ON DELETE SET NULL;
-- In millimetres, where the card's size gives it
ALTER TABLE insects ADD COLUMN length REAL;
CREATE INDEX insects_by_photo ON insects (photo);
CREATE INDEX insects_by_look ON insects (look);
CREATE INDEX insects_taught ON insects (id) WHERE named OR state = 'refused';
-- The digest of the lesson by which the insects in the photo were named
ALTER TABLE views ADD COLUMN lesson TEXT NOT NULL DEFAULT '';
