/** The editor for each kind of answer. The server says which one a question takes. */

import type { Kind, Question } from "./editor";
import { OF_LESIONS } from "./lesion";
import { lesions } from "./lesions";
import { mask } from "./mask";
import { slice } from "./slice";

const KINDS: Record<string, Kind> = { ...OF_LESIONS, slice, mask, lesions };

export const kindOf = ({ editor }: Question) => KINDS[editor];
