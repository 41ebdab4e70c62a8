// Doors: what a terminal reports, what an admin sees of it, and the loan of its camera.
import { z } from 'zod';
import { doorReport } from '../../../gallery/door-report.js';
import { bytes, route } from '../route.js';
import * as results from '../schemas/results.js';
import { checkHealth } from './operations.js';

const loanInput = z.strictObject({ loan: z.string() });

export const doorRoutes = [
  route.get('/v1/doors', {
    operation: 'listDoors',
    summary: 'The state of each door, and how its visits went',
    result: results.doorList,
    handle: async ({ gallery }) => ({ doors: await gallery.doors.list() }),
  }),
  route.post('/v1/health', {
    operation: 'reportDoor',
    summary: "A terminal's health check, which carries its own state",
    roles: ['terminal'],
    body: doorReport,
    result: results.orders,
    async handle({ gallery, loans, metrics, caller, body }) {
      await checkHealth(gallery);
      metrics.expectDoor(caller);
      await gallery.doors.report(caller.id, body);
      return { loan: loans.hear(caller.id), wrongClock: (await gallery.clockFault())?.message };
    },
  }),
  route.post('/v1/aim', {
    operation: 'checkGeometry',
    summary: 'Is this picture of an enrolled hand mirrored or stretched?',
    images: ['image'],
    result: results.geometry,
    handle: ({ gallery, caller, images, queued }) =>
      queued(() => gallery.checkGeometry(images[0], { actor: caller.id })),
  }),
  route.post('/v1/doors/{door}/loan', {
    operation: 'borrowCamera',
    summary: "Borrow a door's camera. The door opens for nobody meanwhile",
    input: z.strictObject({ door: z.string().describe("The door's id.") }),
    status: 201,
    result: results.loan,
    problems: ['not-found', 'conflict'],
    handle: ({ loans, caller, input }) => loans.start(input.door, caller.id),
  }),
  route.post('/v1/loans/{loan}/frame', {
    operation: 'sendFrame',
    summary: 'Send a frame of a camera that is on loan, as a JPEG',
    roles: ['terminal'],
    images: ['image'],
    input: loanInput.extend({ sender: z.uuid().describe('The same for all frames of one camera.') }),
    handle: async ({ loans, caller, input, images }) => loans.pass(input.loan, caller.id, input.sender, images[0]),
  }),
  route.get('/v1/loans/{loan}/frame', {
    operation: 'getFrame',
    summary: "Wait for the borrowed camera's next frame",
    input: loanInput,
    mediaType: 'image/jpeg',
    result: bytes,
    problems: ['not-found', 'conflict'],
    handle: ({ loans, caller, input, signal }) => loans.frame(input.loan, caller.id, signal),
  }),
  route.delete('/v1/loans/{loan}', {
    operation: 'returnCamera',
    summary: 'Give the camera back',
    input: loanInput,
    handle: ({ loans, caller, input }) => loans.giveBack(input.loan, caller.id),
  }),
];
