import { z } from 'zod';
import { MAX_FRAMES } from '../../src/engine/limits.js';
import { IMAGE_FORMATS } from '../../src/image/decode.js';
import { groupBy } from '../../src/util/group-by.js';
import { VERSION } from '../../src/util/package.js';
import { PROBLEM_MEDIA_TYPE, type ProblemKind, PROBLEMS } from './problems.js';
import type { Route } from './route.js';
import { problemDetails } from './schemas/results.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const KEY_PROBLEMS: ProblemKind[] = ['unauthorised', 'forbidden', 'unavailable'];
const BODY_PROBLEMS: ProblemKind[] = ['too-large', 'unsupported-encoding'];
const IMAGE_PROBLEMS: ProblemKind[] = ['unusable-capture', 'busy'];
/** OpenAPI 3.1 gives raw bytes a media type and no JSON type. */
const FILE = { contentMediaType: 'application/octet-stream' };
const RETRY_STATUSES = [429, 503];
const RETRY_HEADERS = { 'Retry-After': { description: 'Seconds to wait.', schema: { type: 'integer', minimum: 1 } } };
const ETAG = { ETag: { description: "The version of the subject's record.", schema: { type: 'string' } } };
const IF_MATCH = {
  name: 'If-Match',
  in: 'header',
  required: false,
  description: "Act only if the subject's record still has this `ETag`.",
  schema: { type: 'string' },
};

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  // The document as a whole names the dialect.
  return { ...z.toJSONSchema(schema, { io }), $schema: undefined };
}

function parameters(route: Route): object[] {
  const { properties = {}, required = [] } = jsonSchema(route.input, 'input');
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...schema } = property as JsonSchema;
    const place = route.path.includes(`{${name}}`) ? 'path' : 'query';
    return { name, in: place, required: required.includes(name), description, schema };
  });
}

function requestBody({ images: names, burst, body }: Route): object | undefined {
  if (body) return { required: true, content: { 'application/json': { schema: jsonSchema(body, 'input') } } };
  if (!names) return undefined;
  const part = burst ? { type: 'array', items: FILE, minItems: 1, maxItems: MAX_FRAMES } : FILE;
  const form = { type: 'object', required: names, properties: Object.fromEntries(names.map((name) => [name, part])) };
  return {
    required: true,
    description: `${IMAGE_FORMATS}. In a form, the query parameters may come as fields instead.`,
    content: {
      ...(names.length === 1 && { 'application/octet-stream': {} }),
      'multipart/form-data': { schema: form },
    },
  };
}

function success({ status, mediaType, result, terminalResult, versioned }: Route): object {
  if (status === 204) return { description: 'Done' };
  if (mediaType) return { description: 'Success', content: { [mediaType]: {} } };
  const schema = jsonSchema(terminalResult ? z.union([result, terminalResult]) : result, 'output');
  return { description: 'Success', headers: versioned ? ETAG : undefined, content: { 'application/json': { schema } } };
}

function failures(route: Route): Record<number, object> {
  const kinds = new Set<ProblemKind>([
    'bad-request',
    'internal',
    ...(route.roles === 'anyone' ? [] : KEY_PROBLEMS),
    ...(route.images || route.body ? BODY_PROBLEMS : []),
    ...(route.images ? IMAGE_PROBLEMS : []),
    ...(route.conditional ? (['precondition-failed'] as const) : []),
    ...(route.problems ?? []),
  ]);
  const problems = [...kinds].map((kind) => PROBLEMS[kind]);
  const content = { [PROBLEM_MEDIA_TYPE]: { schema: { $ref: '#/components/schemas/Problem' } } };
  const responses = [...groupBy(problems, ({ status }) => status)].map(([status, own]) => {
    const headers = RETRY_STATUSES.includes(status) ? RETRY_HEADERS : undefined;
    return [status, { description: own.map(({ title }) => title).join('. '), headers, content }];
  });
  return Object.fromEntries(responses);
}

function operation(route: Route): object {
  return {
    operationId: route.operation,
    summary: route.summary,
    description: route.roles === 'anyone' ? 'Needs no key.' : `Needs the role ${route.roles.join(' or ')}.`,
    security: route.roles === 'anyone' ? [] : route.roles.map((role) => ({ apiKey: [role] })),
    parameters: [...parameters(route), ...(route.conditional ? [IF_MATCH] : [])],
    requestBody: requestBody(route),
    responses: {
      ...(route.changedNothing && { 200: { ...success(route), description: 'Done before; nothing changed' } }),
      [route.status ?? 200]: success(route),
      ...failures(route),
    },
  };
}

/** The OpenAPI 3.1 document of `routes`, made from the schemas that check their requests and shape their answers. */
export function openApiDocument(routes: readonly Route[]): Record<string, unknown> {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method] = operation(route);
  return {
    openapi: '3.1.0',
    info: { title: 'veingraph', version: VERSION, description: 'Enrol, verify and identify people by hand veins.' },
    paths,
    components: {
      securitySchemes: { apiKey: { type: 'http', scheme: 'bearer', description: 'From `veingraph keys create`.' } },
      schemas: { Problem: jsonSchema(problemDetails, 'output') },
    },
  };
}
