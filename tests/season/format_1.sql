-- A store of drawn cards as the release with format 1 wrote it, dumped by SQLite.
BEGIN TRANSACTION;
CREATE TABLE alerts (
    key TEXT PRIMARY KEY,
    time TEXT NOT NULL,
    rule TEXT NOT NULL,
    place TEXT NOT NULL,
    message TEXT NOT NULL,
    shown INTEGER NOT NULL DEFAULT 0,
    unsent INTEGER NOT NULL DEFAULT 0  -- not 0: the webhook is owed, from this time on
);
INSERT INTO "alerts" VALUES('["Weekly threshold", "north", [105682, 5.0]]','2026-06-08T12:00+02:00','Weekly threshold','north','5 pests per week; the threshold is 5',1,0);
INSERT INTO "alerts" VALUES('["Silent trap", "tray", 1780401600.0]','2026-06-12T12:00','Silent trap','tray','no usable photo or count since 2026-06-02',1,0);
INSERT INTO "alerts" VALUES('["Silent trap", "Hand", 1780912800.0]','2026-06-18T10:00','Silent trap','Hand','no usable photo or count since 2026-06-08',1,0);
INSERT INTO "alerts" VALUES('["Weekly threshold", "north", [105684, 5.0]]','2026-06-22T12:00+02:00','Weekly threshold','north','6 pests per week; the threshold is 5',1,0);
INSERT INTO "alerts" VALUES('["Silent trap", "north", 1782122400.0]','2026-07-02T12:00+02:00','Silent trap','north','no usable photo or count since 2026-06-22',1,0);
CREATE TABLE cards (
    trap TEXT NOT NULL REFERENCES traps,
    number INTEGER NOT NULL,
    start REAL,  -- seconds since 1970; NULL if unknown
    until REAL,  -- matching can resume at this card while the history up to this time
    seal TEXT,  -- still has this digest
    PRIMARY KEY (trap, number)
);
INSERT INTO "cards" VALUES('north',2,1779703200.0,1782122400.0,'4a81b6f9eec53e127741d9d6f462f5b41362c952f73a5882bebe850c2afd2083');
INSERT INTO "cards" VALUES('north',3,1781517600.0,NULL,NULL);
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
INSERT INTO "catches" VALUES('hand',0,1780308000.0,1779703200.0,'mr',4,4,'ok',NULL,NULL,NULL,0.0,X'');
INSERT INTO "catches" VALUES('hand',1,1780912800.0,1780308000.0,'insect',3,3,'ok',NULL,NULL,NULL,0.0,X'');
INSERT INTO "catches" VALUES('hand',2,1780912800.0,1780308000.0,'mr',9,9,'ok',NULL,NULL,NULL,0.0,X'');
INSERT INTO "catches" VALUES('north',0,1780308000.0,1779703200.0,'insect',5,4,'ok',2,NULL,'8abac18ffa8004b15cfb',0.1223,X'00000000010000000300000004000000');
INSERT INTO "catches" VALUES('north',1,1780912800.0,1780308000.0,'insect',8,4,'ok',2,NULL,'5ee35b27bfc8399f6eb1',0.0,X'00000000020000000300000007000000');
INSERT INTO "catches" VALUES('north',2,1780912800.0,1780308000.0,'thrips',1,1,'ok',2,NULL,'5ee35b27bfc8399f6eb1',0.0,X'08000000');
INSERT INTO "catches" VALUES('north',3,1781517600.0,1780912800.0,'insect',12,3,'ok',2,NULL,'e49b4443f10f9fefa4ee',0.1223,X'020000000300000008000000');
INSERT INTO "catches" VALUES('north',4,1782122400.0,1781517600.0,'insect',6,6,'ok',3,NULL,'98cc7c948db0b8d95e38',0.1223,X'000000000100000002000000030000000400000005000000');
INSERT INTO "catches" VALUES('north',5,1782208800.0,NULL,'insect',NULL,NULL,'failed',NULL,NULL,'ee273696b21dd64a1769',0.0,X'');
INSERT INTO "catches" VALUES('tray',0,1780315200.0,NULL,'insect',3,3,'baseline',NULL,NULL,'c1235b7dd166de8c6e1f',0.1223,X'000000000100000002000000');
INSERT INTO "catches" VALUES('tray',1,1780401600.0,1780315200.0,'insect',4,4,'ok',NULL,NULL,'f6a9565be3d574e7f2d8',0.1223,X'00000000010000000200000003000000');
CREATE TABLE classes (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    scientific_name TEXT,
    role TEXT NOT NULL DEFAULT 'pest'
);
INSERT INTO "classes" VALUES('insect','insect',NULL,'pest');
INSERT INTO "classes" VALUES('mr','MR','Macrolophus','beneficial');
INSERT INTO "classes" VALUES('thrips','Thrips',NULL,'pest');
CREATE TABLE detections (
    photo TEXT NOT NULL REFERENCES photos ON DELETE CASCADE,
    number INTEGER NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,  -- boxes under the model's threshold are kept for matching
    class TEXT NOT NULL,
    model TEXT REFERENCES models,  -- NULL for a person's box, which scores 1, or 0 if refused
    PRIMARY KEY (photo, number)
) WITHOUT ROWID;
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',0,100.9,96.9,129.4,126.6,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',1,190.5,361.4,221.6,395.6,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',2,41.1,243.5,76.6,277.4,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',3,203.9,141.7,229.9,168.8,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',4,371.5,259.9,397.5,283.6,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',5,485.1,253.8,515.3,284.8,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',6,359.9,136.5,387.4,163.9,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',7,249.0,355.2,280.0,385.6,1.0,'insect',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',8,5.0,5.0,25.0,25.0,1.0,'thrips',NULL);
INSERT INTO "detections" VALUES('5ee35b27bfc8399f6eb1',9,318.8,76.3,352.8,107.8,0.0,'insect',NULL);
INSERT INTO "detections" VALUES('8abac18ffa8004b15cfb',0,189.8,361.2,223.2,395.9,0.762244462966919,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('8abac18ffa8004b15cfb',1,359.9,136.0,387.2,162.9,7.59848237037658691406e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('8abac18ffa8004b15cfb',2,318.5,75.6,355.8,110.3,7.49987185001373291015e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('8abac18ffa8004b15cfb',3,485.2,255.0,515.0,284.2,7.06448733806610107421e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('8abac18ffa8004b15cfb',4,372.6,259.2,397.0,285.2,6.9188410043716430664e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('98cc7c948db0b8d95e38',0,308.3,259.3,344.8,295.6,7.54739999771118164062e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('98cc7c948db0b8d95e38',1,536.6,367.5,569.2,401.6,7.28202521800994873046e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('98cc7c948db0b8d95e38',2,190.4,200.0,225.4,236.2,7.13188469409942626953e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('98cc7c948db0b8d95e38',3,149.7,77.2,185.3,111.9,6.93894803524017333984e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('98cc7c948db0b8d95e38',4,480.8,311.2,507.1,337.2,6.74767374992370605468e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('98cc7c948db0b8d95e38',5,23.9,370.6,58.0,402.6,6.61398530006408691406e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('c1235b7dd166de8c6e1f',0,154.2,36.0,187.2,69.4,7.44729161262512207031e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('c1235b7dd166de8c6e1f',1,253.4,307.4,290.3,343.3,7.17577576637268066406e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('c1235b7dd166de8c6e1f',2,463.9,362.7,493.7,391.8,7.02306389808654785156e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',0,360.0,136.8,387.6,164.8,0.765404224395752,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',1,485.5,253.4,514.1,283.8,0.758416473865509,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',2,427.4,98.8,454.7,127.0,7.56205320358276367187e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',3,536.2,196.4,569.0,230.3,0.738101601600647,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',4,318.3,76.2,353.3,108.7,7.33782589435577392578e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',5,40.4,244.0,76.3,276.2,7.32603430747985839843e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',6,248.3,356.0,278.6,386.8,7.29914069175720214843e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',7,202.3,142.0,230.9,168.9,0.726091206073761,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',8,529.6,102.2,555.6,126.6,7.2067171335220336914e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',9,102.1,98.3,130.3,126.3,6.90512239933013916015e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',10,372.1,259.2,397.2,284.5,6.88294887542724609375e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('e49b4443f10f9fefa4ee',11,191.1,361.4,221.6,395.1,6.75320446491241455078e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('f6a9565be3d574e7f2d8',0,311.2,363.7,343.7,398.1,7.5962924957275390625e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('f6a9565be3d574e7f2d8',1,369.0,370.1,394.0,396.6,0.731142520904541,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('f6a9565be3d574e7f2d8',2,26.8,41.4,54.7,67.6,7.26976513862609863281e-01,'insect','b16293e23f644f70');
INSERT INTO "detections" VALUES('f6a9565be3d574e7f2d8',3,473.3,244.2,508.0,280.0,6.88972234725952148437e-01,'insect','b16293e23f644f70');
CREATE TABLE events (
    trap TEXT NOT NULL REFERENCES traps,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (trap, time, kind)
);
INSERT INTO "events" VALUES('north','2026-05-25T12:00:00','card-changed','');
INSERT INTO "events" VALUES('north','2026-06-09T23:59:59','sprayed','soap');
CREATE TABLE files (  -- spares reading a file that has not changed
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL
);
INSERT INTO "files" VALUES(X'696E2F6E6F7274682F323032362D30362D30312E6A7067','8246 1799096994930823091','ea57e6c295e8834991111ae3e7b56b2a336d3ea74b14901ac4b2c3e8118ff563');
INSERT INTO "files" VALUES(X'696E2F6E6F7274682F323032362D30362D30382E6A7067','11039 1799096994948886012','65e73b6b05ff0c5e41d044c02ab691796ed901becf7d41a27c5fe85584334cc2');
INSERT INTO "files" VALUES(X'696E2F6E6F7274682F323032362D30362D31352E6A7067','13032 1799096994971999745','a3cfec3ee4b02d732ceb8a377c441dfa05dcb1a4468976a6dbc5511f7b07efad');
INSERT INTO "files" VALUES(X'696E2F6E6F7274682F323032362D30362D32322E6A7067','9633 1799096994982644811','03039621ba9e179a07c7de25d5cd89a6af41e07567c9a6d68ac5880bfc2b522e');
INSERT INTO "files" VALUES(X'696E2F6E6F7274682F323032362D30362D32332E6A7067','4 1799096995005576004','ef875a1705a5fdac206be996f4dc1f726ea6b68861eb741c37def7277f179e37');
INSERT INTO "files" VALUES(X'696E2F747261792F323032362D30362D30312E6A7067','7415 1799096994996173621','8fd054d3bf85c14ae2b11c3564367a1a35c8e817909b9414e7121a025cf36bc2');
INSERT INTO "files" VALUES(X'696E2F747261792F323032362D30362D30322E6A7067','7952 1799096995005457117','ba99fda414623cbbb7054437d532908fc9ebef6d0b4b442c45b054455f5d1bec');
CREATE TABLE measurements (
    site TEXT NOT NULL,  -- empty for every site
    day TEXT NOT NULL,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (site, name, day)
);
INSERT INTO "measurements" VALUES('Orchard','2026-06-01','tmin',9.0);
INSERT INTO "measurements" VALUES('Orchard','2026-06-01','tmax',21.0);
INSERT INTO "measurements" VALUES('','2026-06-02','tmin',8.0);
INSERT INTO "measurements" VALUES('','2026-06-02','tmax',20.0);
CREATE TABLE models (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    classes TEXT NOT NULL,  -- a JSON list
    min_score REAL NOT NULL,
    count_error REAL
);
INSERT INTO "models" VALUES('b16293e23f644f70','insect','["insect"]',0.41,0.1223);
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
INSERT INTO "photos" VALUES('8abac18ffa8004b15cfb','north','2026-06-01T12:00:00',NULL,X'696E2F6E6F7274682F323032362D30362D30312E6A7067','ea57e6c295e8834991111ae3e7b56b2a336d3ea74b14901ac4b2c3e8118ff563','ok','','',600,450,'[[[0.0, 0.0], [600.0, 0.0], [600.0, 450.0], [0.0, 450.0]]]','b16293e23f644f70',0,5,0.0001,'e14a59d88bfae7ff');
INSERT INTO "photos" VALUES('5ee35b27bfc8399f6eb1','north','2026-06-08T12:00:00',NULL,X'696E2F6E6F7274682F323032362D30362D30382E6A7067','65e73b6b05ff0c5e41d044c02ab691796ed901becf7d41a27c5fe85584334cc2','ok','','',600,450,'[[[0.0, 0.0], [600.0, 0.0], [600.0, 450.0], [0.0, 450.0]]]','b16293e23f644f70',1,9,0.0,'06dab819b1e660f9');
INSERT INTO "photos" VALUES('e49b4443f10f9fefa4ee','north','2026-06-15T12:00:00',NULL,X'696E2F6E6F7274682F323032362D30362D31352E6A7067','a3cfec3ee4b02d732ceb8a377c441dfa05dcb1a4468976a6dbc5511f7b07efad','ok','','',600,450,'[[[0.0, 0.0], [600.0, 0.0], [600.0, 450.0], [0.0, 450.0]]]','b16293e23f644f70',0,12,0.0001,'ee84622fa80cee41');
INSERT INTO "photos" VALUES('98cc7c948db0b8d95e38','north','2026-06-22T12:00:00',NULL,X'696E2F6E6F7274682F323032362D30362D32322E6A7067','03039621ba9e179a07c7de25d5cd89a6af41e07567c9a6d68ac5880bfc2b522e','ok','','',600,450,'[[[0.0, 0.0], [600.0, 0.0], [600.0, 450.0], [0.0, 450.0]]]','b16293e23f644f70',0,6,0.0003,'59a7a3ea5eedc62d');
INSERT INTO "photos" VALUES('ee273696b21dd64a1769','north','2026-06-23T12:00:00',NULL,X'696E2F6E6F7274682F323032362D30362D32332E6A7067','ef875a1705a5fdac206be996f4dc1f726ea6b68861eb741c37def7277f179e37','failed','not a JPEG, HEIC, PNG, TIFF, WebP, AVIF or BMP photo','',0,0,'[]','b16293e23f644f70',0,NULL,0.0,'f9f01e54da67ac51');
INSERT INTO "photos" VALUES('c1235b7dd166de8c6e1f','tray','2026-06-01T12:00:00',NULL,X'696E2F747261792F323032362D30362D30312E6A7067','8fd054d3bf85c14ae2b11c3564367a1a35c8e817909b9414e7121a025cf36bc2','ok','','',600,450,'[[[0.0, 0.0], [600.0, 0.0], [600.0, 450.0], [0.0, 450.0]]]','b16293e23f644f70',0,3,0.0,'1ebea93acd4aebde');
INSERT INTO "photos" VALUES('f6a9565be3d574e7f2d8','tray','2026-06-02T12:00:00',NULL,X'696E2F747261792F323032362D30362D30322E6A7067','ba99fda414623cbbb7054437d532908fc9ebef6d0b4b442c45b054455f5d1bec','ok','','',600,450,'[[[0.0, 0.0], [600.0, 0.0], [600.0, 450.0], [0.0, 450.0]]]','b16293e23f644f70',0,4,0.0001,'e887985712ba6389');
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE sites (name TEXT PRIMARY KEY);
INSERT INTO "sites" VALUES('Orchard');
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
INSERT INTO "traps" VALUES('north','north','Orchard',NULL,NULL,'Europe/Amsterdam',10.0,25.0,'sticky',NULL,5.0,0);
INSERT INTO "traps" VALUES('tray','tray',NULL,NULL,NULL,NULL,NULL,NULL,'emptied',NULL,NULL,0);
INSERT INTO "traps" VALUES('hand','Hand','Orchard',NULL,NULL,NULL,NULL,NULL,'sticky',NULL,NULL,0);
CREATE TABLE typed_counts (
    trap TEXT NOT NULL REFERENCES traps,
    time TEXT NOT NULL,
    class TEXT NOT NULL,
    count INTEGER NOT NULL,
    days REAL,
    running INTEGER NOT NULL,  -- 1: all insects on the card; 0: those since the last check
    PRIMARY KEY (trap, time, class)
);
INSERT INTO "typed_counts" VALUES('hand','2026-06-01T10:00:00+02:00','mr',4,7.0,0);
INSERT INTO "typed_counts" VALUES('hand','2026-06-08T10:00:00','mr',9,NULL,0);
INSERT INTO "typed_counts" VALUES('hand','2026-06-08T10:00:00','insect',3,7.0,1);
CREATE INDEX photos_by_trap ON photos (trap, time);
CREATE INDEX photos_by_path ON photos (path);
CREATE INDEX photos_by_digest ON photos (digest);
COMMIT;
PRAGMA user_version = 1;
