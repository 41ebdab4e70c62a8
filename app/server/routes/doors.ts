// Doors: what a terminal reports, what an admin sees of it, and the loan of its camera.
import { z } from 'zod';
import { doorReport } from '../../../gallery/door-report.js';
import { defineRoute, type Route } from '../route.js';
import * as results from '../schemas/doors.js';
import type { Service } from '../service.js';
import { checkHealth } from './operations.js';

const loanInput = z.strictObject({ loan: z.string() });

export function doorRoutes({ gallery, loans, metrics }: Service): Route[] {
  return [
    defineRoute({
      operation: 'listDoors',
      method: 'get',
      path: '/v1/doors',
      summary: 'The state of each door, and how its visits went',
      roles: ['admin'],
      input: z.strictObject({}),
      result: results.doorList,
      handle: async () => ({ doors: await gallery.doors.list() }),
    }),
    defineRoute({
      operation: 'reportDoor',
      method: 'post',
      path: '/v1/health',
      summary: "A terminal's health check, which carries its own state",
      roles: ['terminal'],
      input: z.strictObject({}),
      body: doorReport,
      result: results.orders,
      async handle({ caller, body }) {
        await checkHealth(gallery);
        metrics.expectDoor(caller);
        await gallery.doors.report(caller.id, body);
        return { loan: loans.hear(caller.id), wrongClock: (await gallery.clockFault())?.message };
      },
    }),
    defineRoute({
      operation: 'checkGeometry',
      method: 'post',
      path: '/v1/aim',
      summary: 'Is this picture of an enrolled hand mirrored or stretched?',
      roles: ['admin'],
      images: ['image'],
      input: z.strictObject({}),
      result: results.geometry,
      handle: ({ caller, images, queued }) => queued(() => gallery.checkGeometry(images[0], { actor: caller.id })),
    }),
    defineRoute({
      operation: 'borrowCamera',
      method: 'post',
      path: '/v1/doors/{door}/loan',
      summary: "Borrow a door's camera. The door opens for nobody meanwhile",
      roles: ['admin'],
      input: z.strictObject({ door: z.string().describe("The door's id.") }),
      status: 201,
      result: results.loan,
      problems: ['not-found', 'conflict'],
      handle: ({ caller, input }) => loans.start(input.door, caller.id),
    }),
    defineRoute({
      operation: 'sendFrame',
      method: 'post',
      path: '/v1/loans/{loan}/frame',
      summary: 'Send a frame of a camera that is on loan, as a JPEG',
      roles: ['terminal'],
      images: ['image'],
      input: loanInput.extend({ sender: z.uuid().describe('The same for all frames of one camera.') }),
      status: 204,
      result: z.void(),
      problems: ['not-found'],
      handle: async ({ caller, input, images }) => loans.pass(input.loan, caller.id, input.sender, images[0]),
    }),
    defineRoute({
      operation: 'getFrame',
      method: 'get',
      path: '/v1/loans/{loan}/frame',
      summary: "Wait for the borrowed camera's next frame",
      roles: ['admin'],
      input: loanInput,
      mediaType: 'image/jpeg',
      result: z.instanceof(Uint8Array as new () => Uint8Array),
      problems: ['not-found', 'conflict'],
      handle: ({ caller, input, signal }) => loans.frame(input.loan, caller.id, signal),
    }),
    defineRoute({
      operation: 'returnCamera',
      method: 'delete',
      path: '/v1/loans/{loan}',
      summary: 'Give the camera back',
      roles: ['admin'],
      input: loanInput,
      status: 204,
      result: z.void(),
      problems: ['not-found'],
      handle: ({ caller, input }) => loans.giveBack(input.loan, caller.id),
    }),
  ];
}
