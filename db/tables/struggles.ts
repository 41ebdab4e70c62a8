/** Who gets in only with difficulty, as the audit trail shows it. */
import { DEFAULT_FMR, scoreOfFmr } from '../../src/match/score.js';
import { queryIn, type Sql } from '../store.js';

export interface Struggle {
  /** How many recent matches were looked at. */
  readonly matches: number;
  readonly nearThreshold: number;
  readonly secondTries: number;
}

/** A subject's last matches since their newest sample, so that enrolling again starts afresh. */
const RECENT = { matches: 10, withinMs: 30 * 86_400_000 };

/** In points of the score. A hand's score varies by more than this from visit to visit, so some will fail. */
const NEAR_THRESHOLD = 15;

/** A match this soon after a failure at the same door is taken for the same person's next try. */
const RETRY_WITHIN_MS = 20_000;

/** One hard match may be chance, or follow an impostor's failure. */
const HARD_MATCHES = { least: 2, share: 1 / 3 };

const SELECT = `
  WITH numbered AS (
    SELECT id, at, actor, pseudonym, score, threshold, tries, row_number() OVER (PARTITION BY pseudonym ORDER BY id DESC) AS n
    FROM audit WHERE pseudonym IN (…) AND outcome = 'match' AND at > $1
      AND at >= (SELECT max(enrolled_at) FROM samples s WHERE s.pseudonym = audit.pseudonym)
  ), judged AS (
    SELECT m.pseudonym, CASE WHEN m.score < coalesce(m.threshold, $2) + ${NEAR_THRESHOLD} THEN 1 ELSE 0 END AS near,
      CASE WHEN m.tries > 1 OR (before_it.outcome = 'no-match' AND before_it.detail IS NULL
        AND coalesce(before_it.pseudonym, m.pseudonym) = m.pseudonym AND m.at - before_it.at < ${RETRY_WITHIN_MS})
      THEN 1 ELSE 0 END AS retried
    FROM numbered m LEFT JOIN audit before_it
      ON before_it.id = (SELECT id FROM audit a WHERE a.actor = m.actor AND a.id < m.id ORDER BY a.id DESC LIMIT 1)
    WHERE n <= ${RECENT.matches}
  )
  SELECT pseudonym, count(*) AS matches, sum(near) AS "nearThreshold", sum(retried) AS "secondTries",
    sum(near | retried) AS hard
  FROM judged GROUP BY pseudonym`;

/** Those of the subjects who struggle. Entries of earlier versions have no threshold, and get the default one. */
export async function strugglesOf(sql: Sql, pseudonyms: readonly number[]): Promise<Map<number, Struggle>> {
  const rows = await queryIn<Struggle & { pseudonym: number; hard: number }>(
    sql,
    SELECT,
    pseudonyms,
    Date.now() - RECENT.withinMs,
    Math.round(scoreOfFmr(DEFAULT_FMR)),
  );
  return new Map(
    rows.flatMap(({ pseudonym, hard, ...struggle }) =>
      hard >= Math.max(HARD_MATCHES.least, HARD_MATCHES.share * struggle.matches) ? [[pseudonym, struggle]] : [],
    ),
  );
}
