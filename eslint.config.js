import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Each list runs from the top layer down. A folder imports only from those after it. */
const LAYERS = ['bench', 'app', 'research', 'gallery', 'enroll', 'verify', 'db', 'src'];
const ENGINE_LAYERS = ['engine', 'network', 'match', 'graph', 'image', 'util'];

const above = (layers, layer) => layers.slice(0, layers.indexOf(layer));

function barring(folder, barred) {
  const pattern = `^(\\.\\.\\u002F)+(${barred.join('|')})\\u002F`;
  const message = 'Imports point only downwards: see docs/architecture.md.';
  return {
    files: [`${folder}/**/*.ts`],
    rules: {
      'no-restricted-imports': ['error', { patterns: [{ regex: pattern, message }] }],
      'no-restricted-syntax': ['error', { selector: `ImportExpression[source.value=/${pattern}/]`, message }],
    },
  };
}

export default tseslint.config(
  { ignores: ['dist', 'runs', '.libtf', '.pg'] },
  js.configs.recommended,
  tseslint.configs.strict,
  { languageOptions: { globals: globals.node } },
  { files: ['app/console/**'], languageOptions: { globals: globals.browser } },
  {
    files: [`{${LAYERS.join()}}/**/*.ts`],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  LAYERS.slice(1).map((layer) => barring(layer, above(LAYERS, layer))),
  ENGINE_LAYERS.map((layer) => barring(`src/${layer}`, [...above(LAYERS, 'src'), ...above(ENGINE_LAYERS, layer)])),
);
