/** The thread of `threadDriver`. It answers each request in order. */
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../src/util/errors.js';
import { errorCode } from '../files.js';
import { directDriver, type DriverAnswer, type DriverRequest } from './driver.js';

const driver = directDriver(workerData as string);

function answer(request: DriverRequest): DriverAnswer {
  try {
    if (request === 'close') void driver.close();
    else if ('script' in request) void driver.run(request.script);
    else return { rows: driver.query(request.text, request.values) as unknown[] };
    return {};
  } catch (error) {
    return { code: errorCode(error), message: messageOf(error) };
  }
}

parentPort?.on('message', (request: DriverRequest) => parentPort?.postMessage(answer(request)));
