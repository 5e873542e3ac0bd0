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
