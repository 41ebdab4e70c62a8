/** The part of schema 2 that reads the same on both stores. */
export const SHARED_SCHEMA_2 = `
  ALTER TABLE subjects RENAME COLUMN sealed TO encrypted;
  ALTER TABLE samples RENAME COLUMN sealed TO encrypted;
  ALTER TABLE samples RENAME COLUMN subject_id TO pseudonym;
  ALTER TABLE templates RENAME COLUMN sealed TO encrypted;

  ALTER TABLE gallery ADD COLUMN calibration_id TEXT;
  -- References take the recogniser to make, so a gallery of schema 1 has no index until its reindex.
  UPDATE gallery SET dimensions = NULL;
  ALTER TABLE subjects ADD COLUMN suspended INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE api_keys ADD COLUMN group_names TEXT NOT NULL DEFAULT '[]';
  DELETE FROM attempts;

  ALTER TABLE audit ADD COLUMN count INTEGER NOT NULL DEFAULT 1;
  CREATE INDEX audit_by_time ON audit (at);
  CREATE INDEX audit_unusable ON audit (at) WHERE outcome = 'unusable';

  CREATE INDEX subjects_by_likeness ON subjects (likeness);
  CREATE INDEX memberships_by_name ON memberships (name, pseudonym);
  CREATE INDEX references_by_sample ON hand_references (sample_id, model_id);
  INSERT INTO heartbeat (noise) VALUES (NULL);
  INSERT INTO erasures (pseudonym, sample_id)
    SELECT DISTINCT pseudonym, CASE WHEN outcome = 'subject-erased' THEN 0 ELSE sample_id END FROM audit
    WHERE action = 'remove' AND pseudonym IS NOT NULL
      AND (outcome = 'subject-erased' OR (outcome = 'sample-erased' AND sample_id IS NOT NULL));`;

/** The part of schema 3 that reads the same on both stores. */
export const SHARED_SCHEMA_3 = `
  ALTER TABLE audit ADD COLUMN quality INTEGER;
  ALTER TABLE audit ADD COLUMN threshold INTEGER;
  ALTER TABLE audit ADD COLUMN visit TEXT;
  ALTER TABLE audit ADD COLUMN tries INTEGER;
  CREATE INDEX audit_by_actor ON audit (actor, id);
  CREATE INDEX cards_by_subject ON cards (pseudonym);
  -- More names count as alike than in schema 2. A reindex makes their hashes anew.
  UPDATE subjects SET likeness = NULL;`;
