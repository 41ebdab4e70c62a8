export const ROLES = ['admin', 'terminal', 'monitor'] as const;

/** An admin may do everything, a terminal only verify and identify, a monitor only read the metrics. */
export type Role = (typeof ROLES)[number];
