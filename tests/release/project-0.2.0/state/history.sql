PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE fingerprints (question TEXT PRIMARY KEY, hashes BLOB NOT NULL);
INSERT INTO "fingerprints" VALUES('label',X'0684A9F205FF2DD43F79E53505A869F496C6E0CA25542DDC4E1908810B6C7DEEE94A0B92243C73E54E1908810B6C7DEEC87E169C54DE218B4E1908810B6C7DEE');
CREATE TABLE reliability (
            run INTEGER NOT NULL,
            question TEXT NOT NULL,
            worker TEXT NOT NULL,
            reliability REAL NOT NULL,
            answers INTEGER NOT NULL,
            PRIMARY KEY (run, question, worker)
        ) WITHOUT ROWID;
INSERT INTO "reliability" VALUES(1,'label','a',7.1392758597409111676e-01,4);
INSERT INTO "reliability" VALUES(1,'label','b',8.36652706446720628719e-01,4);
INSERT INTO "reliability" VALUES(1,'label','robot',8.3881864148973028783e-01,2);
INSERT INTO "reliability" VALUES(2,'label','a',6.85632286531005719076e-01,4);
INSERT INTO "reliability" VALUES(2,'label','b',8.73132286531005719076e-01,4);
INSERT INTO "reliability" VALUES(2,'label','robot',8.43855121884314773872e-01,2);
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
        , figures TEXT NOT NULL DEFAULT 'null');
INSERT INTO "runs" VALUES(1,'2026-12-27T12:30:26.356+00:00','done',11.314,10,3,4,1,4,0,0,'["out/consensus.csv (4 rows)", "out/workers.csv (3 rows)", "out/review.csv (1 row)", "out/label_next.csv (4 rows)", "out/agreement.csv (9 rows)", "out/worker_pairs.csv (0 rows)", "out/confusions.csv (1 row)", "out/models.csv (1 row)", "out/model_bias.csv (2 rows)", "out/label_shares.csv (2 rows)", "out/run.json", "out/export/label.train.jsonl (3 items; 1 left out as not finished)", "out/export/README.md", "a message: Requirement not met: alpha of \"label\" must be at least 0.99, and is 0.125."]','["There are no decisions yet: out/review.csv does not exist."]',NULL,'{"progress": {"gold": 0, "decided": 1, "settled": 2, "needs_answer": 0, "needs_review": 1}, "grade": "unknown", "met": false, "questions": {"label": {"alpha": 0.125, "accuracy": 0.8251, "done": 0.75}}}');
INSERT INTO "runs" VALUES(2,'2026-12-27T12:30:49.000+00:00','done',5.471,10,3,4,1,0,1,0,'["out/consensus.csv (4 rows)", "out/workers.csv (3 rows)", "out/review.csv (1 row)", "out/label_next.csv (4 rows)", "out/agreement.csv (9 rows)", "out/worker_pairs.csv (0 rows)", "out/confusions.csv (1 row)", "out/models.csv (1 row)", "out/model_bias.csv (2 rows)", "out/label_shares.csv (2 rows)", "out/run.json", "out/export/label.train.jsonl (4 items; 0 left out as not finished)", "out/export/README.md", "a message: The queue is empty. Done: all 4 labels."]','[]',NULL,'{"progress": {"gold": 0, "decided": 2, "settled": 2, "needs_answer": 0, "needs_review": 0}, "grade": "unknown", "met": false, "questions": {"label": {"alpha": 0.125, "accuracy": 0.9944, "done": 1.0}}}');
COMMIT;
