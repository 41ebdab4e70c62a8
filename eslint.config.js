import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Imports point only downwards: each folder is barred from the ones listed for it. */
const LAYERS_ABOVE = {
  src: ['db', 'enroll', 'verify', 'app', 'bench'],
  db: ['enroll', 'verify', 'app', 'bench'],
  verify: ['app', 'bench'],
  enroll: ['app', 'bench'],
  app: ['bench'],
};

export default tseslint.config(
  { ignores: ['dist', 'runs', '.libtf', '.pg'] },
  js.configs.recommended,
  tseslint.configs.strict,
  { languageOptions: { globals: globals.node } },
  { files: ['app/console/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['{app,bench,db,enroll,src,verify}/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  Object.entries(LAYERS_ABOVE).map(([layer, above]) => ({
    files: [`${layer}/**/*.ts`],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: `^(\\.\\./)+(${above.join('|')})/`, message: 'Imports point only downwards.' }] },
      ],
    },
  })),
);
