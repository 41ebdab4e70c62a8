import { sqlitePlaces } from '../../support/gallery.js';
import { galleryContract } from '../contract/index.js';

galleryContract(sqlitePlaces());
