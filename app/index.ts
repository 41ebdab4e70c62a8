/** The library. `docs/api.md` describes it. */
export {
  DamagedGalleryError,
  GalleryInUseError,
  GalleryKeyError,
  ModelMismatchError,
  StoreUnavailableError,
  UnknownSampleError,
  UnknownSubjectError,
} from '../db/errors.js';
export { restoreGallery } from '../gallery/maintenance/restore.js';
export { copyGallery } from '../gallery/maintenance/copy.js';
export { rekeyGallery } from '../gallery/maintenance/rekey.js';
export type { Hand } from '../db/names.js';
export type { Enrolment, EnrolOptions } from '../enroll/enroller.js';
export {
  CONFLICT_REASONS,
  type ConflictReason,
  DisagreeingSampleError,
  DuplicateHandError,
  EnrolmentConflictError,
  RecordChangedError,
  SimilarNameError,
} from '../enroll/errors.js';
export type { SubjectChanges } from '../enroll/record.js';
export { readDataset } from '../research/datasets/dataset.js';
export type { Dataset, DatasetRow } from '../research/datasets/types.js';
export { openRecogniser } from '../src/engine/open.js';
export { sampleImage, samplePicture } from '../src/engine/sample.js';
export { decodeTemplate, encodeTemplate } from '../src/engine/template-codec.js';
export type * from '../src/engine/types.js';
export { InputError, type RefusalReason, UnusableCaptureError } from '../src/util/errors.js';
export type { Metrics, SystemMetrics } from '../research/evaluation/metrics.js';
export { inspect, type Inspection, type InspectOptions } from '../research/inspect/inspect.js';
export { syntheticPng } from '../research/synthetic/capture.js';
export type { HandStyle } from '../research/synthetic/styles.js';
export { calibrate, type CalibrateOptions, type CalibrateResult } from '../research/training/recalibrate.js';
export { train, type TrainOptions, type TrainResult } from '../research/training/train.js';
export { compareImages, type CompareResult } from '../verify/compare.js';
export type { Identification, IdentifyOptions } from '../verify/identify.js';
export type { Verification, VerifyOptions } from '../verify/verify.js';
export { evaluate, type EvaluateOptions } from '../research/evaluation/evaluate.js';
export {
  type ExtractedGraphs,
  extractGraphs,
  type ExtractGraphsOptions,
} from '../research/evaluation/extract-graphs.js';
export { type ListedPairs, listPairs } from '../research/evaluation/list-pairs.js';
export { report, type ReportOptions } from '../research/report/report.js';
export type { Door } from '../gallery/door-report.js';
export { type Gallery, type GalleryOptions, openGallery } from '../gallery/gallery.js';
export { createKey, type IssuedKey, type KeyOptions, revokeKey, updateKey } from './server/api-keys.js';
