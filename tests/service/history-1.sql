-- A history as release 0.1.0 wrote it. Every later release must open it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE fingerprints (question TEXT PRIMARY KEY, hashes BLOB NOT NULL);
INSERT INTO "fingerprints" VALUES('label',X'D0BF5740459A99C13F79E53505A869F4DF1ED136F70A15B04E1908810B6C7DEE');
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    status TEXT NOT NULL,
    seconds REAL,
    answers INTEGER,
    workers INTEGER,
    items INTEGER,
    dropped INTEGER,
    labels_new INTEGER,
    labels_changed INTEGER,
    labels_removed INTEGER,
    changes TEXT NOT NULL,
    warnings TEXT NOT NULL,
    error TEXT
);
INSERT INTO "runs" VALUES(1,'2025-01-06T09:00:00.000+00:00','done',0.141,6,3,2,0,2,0,0,'["labels.txt, as ***"]','[]',NULL);
COMMIT;
