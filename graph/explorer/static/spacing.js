// Gives the boxes of a picture their room. The library's layout takes each box for a point, and lets them overlap.
//
// A box is `{x, y, width, height}` around its centre, and a line is a pair of boxes.

const BOX_GAP = 14;
const LINE_GAP = 4;
// Lines cannot always be kept clear, so that is given up after some rounds.
const ROUNDS_FOR_LINES = 30;

/** Moves boxes until no two overlap, and as far as possible until no line passes behind one. */
function spaceOut(boxes, lines) {
  for (let round = 1, moved = true; moved; round++) {
    moved = round <= ROUNDS_FOR_LINES && stepOffLines(boxes, lines);
    moved = stepApart(boxes) || moved;
    // In a crowd each move causes another. More room ends that.
    if (moved && round % 10 === 0) for (const box of boxes) Object.assign(box, { x: box.x * 1.03, y: box.y * 1.03 });
  }
}

function stepApart(boxes) {
  let moved = false;
  for (const [index, one] of boxes.entries()) {
    for (const other of boxes.slice(0, index)) {
      const overlapX = (one.width + other.width) / 2 + BOX_GAP - Math.abs(one.x - other.x);
      const overlapY = (one.height + other.height) / 2 + BOX_GAP - Math.abs(one.y - other.y);
      if (overlapX > 0 && overlapY > 0) {
        const axis = overlapX < overlapY ? "x" : "y";
        const step = (Math.min(overlapX, overlapY) / 2 + 1) * (one[axis] < other[axis] ? -1 : 1);
        one[axis] += step;
        other[axis] -= step;
        moved = true;
      }
    }
  }
  return moved;
}

function stepOffLines(boxes, lines) {
  let moved = false;
  for (const [from, to] of lines) {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const along = { x: (to.x - from.x) / length, y: (to.y - from.y) / length };
    for (const box of boxes) {
      const ahead = (box.x - from.x) * along.x + (box.y - from.y) * along.y;
      const aside = (box.y - from.y) * along.x - (box.x - from.x) * along.y;
      const reach = (box.width * Math.abs(along.y) + box.height * Math.abs(along.x)) / 2 + LINE_GAP;
      if (box !== from && box !== to && ahead > 0 && ahead < length && Math.abs(aside) < reach) {
        // The box and the line each give way by half.
        const step = ((reach - Math.abs(aside)) / 2 + 1) * (aside < 0 ? -1 : 1);
        for (const [mover, sign] of [
          [box, 1],
          [from, -1],
          [to, -1],
        ]) {
          mover.x -= along.y * step * sign;
          mover.y += along.x * step * sign;
        }
        moved = true;
      }
    }
  }
  return moved;
}
