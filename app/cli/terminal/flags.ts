import type { GalleryFlags } from '../gallery/options.js';

export interface TerminalFlags extends GalleryFlags {
  readonly source?: string;
  readonly cameraCommand?: string;
  readonly size: string;
  readonly inputFormat?: string;
  readonly card?: string;
  readonly server?: string;
  readonly terminalKeyFile?: string;
  readonly ca?: string;
  readonly group?: string[];
  readonly timeout: number;
  readonly onMatch?: string;
  readonly onEvent?: string;
  readonly onStop?: string;
  readonly makeSafe?: boolean;
  readonly aim?: boolean;
  readonly webhook?: string;
  readonly mqtt?: string;
  readonly name: string;
}
