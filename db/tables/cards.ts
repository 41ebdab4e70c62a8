/** Card numbers, encrypted and looked up like names. A card has one holder. */
import { type Encrypted, PLACES } from '../crypto/encrypted.js';
import { DamagedGalleryError } from '../errors.js';
import { bySubject, insertRows, queryIn, type Sql } from '../store.js';
import type { Vault } from '../vault.js';

async function cardsWhere(
  { keys }: Vault,
  sql: Sql,
  column: 'pseudonym' | 'tag',
  values: readonly (number | Uint8Array)[],
): Promise<{ pseudonym: number; card: string }[]> {
  const select = `SELECT pseudonym, tag, encrypted FROM cards WHERE ${column} IN (…)`;
  const rows = await queryIn<Encrypted & { pseudonym: number; tag: Uint8Array }>(sql, select, values);
  return rows.map(({ pseudonym, tag, encrypted }) => {
    const card = keys.decrypt(PLACES.card(pseudonym), encrypted).toString();
    if (keys.tag('card', card).equals(tag)) return { pseudonym, card };
    throw new DamagedGalleryError(`The stored ${PLACES.card(pseudonym)} was altered.`);
  });
}

export async function cardsOf(vault: Vault, sql: Sql, pseudonyms: readonly number[]): Promise<Map<number, string[]>> {
  return bySubject(await cardsWhere(vault, sql, 'pseudonym', pseudonyms), ({ card }) => card);
}

/** The pseudonym of whoever has this card. */
export async function holderOf(vault: Vault, sql: Sql, card: string): Promise<number | undefined> {
  return (await cardsWhere(vault, sql, 'tag', [vault.keys.tag('card', card)])).at(0)?.pseudonym;
}

export async function setCards({ keys }: Vault, tx: Sql, pseudonym: number, cards: readonly string[]): Promise<void> {
  await tx.query('DELETE FROM cards WHERE pseudonym = $1', pseudonym);
  const rows = cards.map((card) => ({
    pseudonym,
    tag: keys.tag('card', card),
    encrypted: keys.encrypt(PLACES.card(pseudonym), Buffer.from(card)),
  }));
  await insertRows(tx, 'cards', rows);
}
