import { postgresPlaces } from '../../support/postgres.js';
import { galleryContract } from '../contract/index.js';

galleryContract(postgresPlaces());
