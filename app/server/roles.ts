export const ROLES = ['admin', 'terminal', 'monitor', 'reader'] as const;

/** An admin may do everything. A terminal only decides, a monitor reads the metrics, and a reader the audit trail. */
export type Role = (typeof ROLES)[number];
