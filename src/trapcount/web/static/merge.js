// Joining two people's edits of one photo. A box's place and its name are merged separately.
const SAME_INSECT = 0.15; // overlaps: as the server has it,
const SAME_PLACE = 0.7; //   and two hands' drawings of one box
const UNMOVED = 0.05; // pixels: the server rounds boxes

const moved = (a, b) => a.bbox.some((value, index) => Math.abs(value - b.bbox[index]) > UNMOVED);
const differ = (a, b) => moved(a, b) || folded(a) !== folded(b);
const folded = (box) => box.class.toLowerCase();

/** Whether two lists show the same. */
export function alike(some, others) {
  const pairs = paired(some, others);
  return some.length === others.length && some.every((box) => pairs.has(box) && !differ(box, pairs.get(box)));
}

/**
 * `mine` and `theirs` both began as `base`. Where they cannot both hold, the box has a `clash`
 * with the two versions, of which a deleted one is null. `unseen` counts the boxes that only they have.
 */
export function merged(base, mine, theirs, unnamed) {
  const [known, mineByKey] = [new Set(base.map((box) => box.key)), new Map(mine.map((box) => [box.key, box]))];
  const theirsOf = paired(base, theirs);
  const taken = new Set(theirsOf.values());
  const [myNew, theirNew] = [mine.filter((box) => !known.has(box.key)), theirs.filter((box) => !taken.has(box))];
  const twinOf = paired(myNew, theirNew);
  const outcome = new Map(); // by their box, or by mine if they have none
  for (const before of base) {
    const [own, other] = [mineByKey.get(before.key), theirsOf.get(before)];
    outcome.set(other ?? own, joined(before, own, other));
  }
  for (const own of myNew) {
    const other = twinOf.get(own);
    outcome.set(other ?? own, other ? joined({ bbox: other.bbox, class: unnamed }, { ...own, bbox: other.bbox }, other) : own);
  }
  const list = [...new Set([...theirs, ...outcome.keys()])].map((box) => (outcome.has(box) ? outcome.get(box) : box));
  return { list: list.filter(Boolean), unseen: theirNew.length - twinOf.size };
}

function joined(before, mine, theirs) {
  const clash = (own, other) => ({ ...(own ?? other), clash: { mine: own ?? null, theirs: other ?? null } });
  // A name that no person gave, such as a fresh suggestion, gives way to anything that one says.
  const theyNamed = theirs && theirs.named !== false && folded(theirs) !== folded(before);
  if (!mine || !theirs) {
    const contested = mine ? differ(before, mine) : theirs && (theyNamed || moved(before, theirs));
    return contested ? clash(mine, theirs) : null;
  }
  const place = moved(before, mine) && moved(mine, theirs) ? { bbox: mine.bbox, score: 1 } : null;
  const name = folded(mine) !== folded(before) && folded(mine) !== folded(theirs) ? { class: mine.class, named: true } : null;
  if (!place && !name) return theirs;
  const placesClash = place && moved(before, theirs) && overlap(mine, theirs) < SAME_PLACE;
  const namesClash = name && theyNamed;
  const both = { ...theirs, ...place, ...name };
  if (!placesClash && !namesClash) return both;
  return clash(both, { ...theirs, ...(placesClash ? null : place), ...(namesClash ? null : name) });
}

/** From each box to the other list's box of the same insect: by lasting id, or else by overlap. */
function paired(some, others) {
  const candidates = [];
  for (const box of some) {
    for (const other of others) {
      const fit = overlap(box, other) + (box.insect && box.insect === other.insect ? 1 : 0);
      if (fit > SAME_INSECT) candidates.push([fit, box, other]);
    }
  }
  const [pairs, taken] = [new Map(), new Set()];
  for (const [, box, other] of candidates.sort((a, b) => b[0] - a[0])) {
    if (pairs.has(box) || taken.has(other)) continue;
    pairs.set(box, other);
    taken.add(other);
  }
  return pairs;
}

function overlap({ bbox: a }, { bbox: b }) {
  const shared = (i) => Math.max(0, Math.min(a[i] + a[i + 2], b[i] + b[i + 2]) - Math.max(a[i], b[i]));
  const both = shared(0) * shared(1);
  return both / (a[2] * a[3] + b[2] * b[3] - both);
}
