/** One visit to a door is one entry in the audit trail, though it may have two tries. */
import { insertRows, type Row, type Transaction, updateRows } from '../store.js';

/** A second try that comes later than this, as after an outage, is a visit of its own. */
export const VISIT_MS = 60_000;

const meritOf = ({ outcome, score }: Row): number => (outcome === 'match' ? Infinity : Number(score ?? -1));

/**
 * If the row is a second try, leaves one entry with the better of the two, and returns true. Tries about two subjects
 * are never joined, nor is a third, so a door's key cannot hide one attempt behind another.
 */
export async function joinFirstTry(tx: Transaction, second: Row): Promise<boolean> {
  const { visit, actor, action, pseudonym, at } = second;
  if (visit === null) return false;
  const [first] = await tx.query<Row>(
    `UPDATE audit SET tries = 2
     WHERE at > $1 AND visit = $2 AND actor = $3 AND action = $4 AND tries = 1 AND count = 1
       AND coalesce(pseudonym, $5, 0) = coalesce($5, pseudonym, 0)
     RETURNING id, outcome, score, pseudonym`,
    Number(at) - VISIT_MS,
    visit,
    actor,
    action,
    pseudonym,
  );
  if (!first) return false;
  if (meritOf(second) <= meritOf(first) || (pseudonym === null && first.pseudonym !== null)) return true;
  const joined = { ...second, tries: 2 };
  if (second.outcome === 'match') {
    // Whoever follows the trail has perhaps read past the first try, so a match needs a new id.
    await insertRows(tx, 'audit', [joined]);
    await tx.query('DELETE FROM audit WHERE id = $1', first.id);
  } else await updateRows(tx, 'audit', joined, { id: first.id });
  return true;
}
