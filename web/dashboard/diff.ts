export interface Edit<T> {
  mark: "+" | "-" | "";
  item: T;
}

/** Past this many pairs, the lines from the first difference on may be shown as removed and added. */
const maxPairs = 4_000_000;

/** Lists the edits from before to after, by their longest common subsequence. */
export function diff<T>(before: T[], after: T[], key: (item: T) => string): Edit<T>[] {
  const [a, b] = [before.map(key), after.map(key)];
  const width = b.length + 1;
  const comparable = a.length * b.length <= maxPairs;
  const common = new Uint16Array(comparable ? (a.length + 1) * width : 0);
  const from = (i: number, j: number) => common[i * width + j] ?? 0;
  for (let i = a.length - 1; comparable && i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i * width + j] = a[i] === b[j] ? from(i + 1, j + 1) + 1 : Math.max(from(i + 1, j), from(i, j + 1));
    }
  }

  const edits: Edit<T>[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const [old, next] = [before[i], after[j]];
    if (next !== undefined && a[i] === b[j]) {
      edits.push({ mark: "", item: next });
      [i, j] = [i + 1, j + 1];
    } else if (old !== undefined && (next === undefined || from(i + 1, j) >= from(i, j + 1))) {
      edits.push({ mark: "-", item: old });
      i++;
    } else if (next !== undefined) {
      edits.push({ mark: "+", item: next });
      j++;
    }
  }
  return edits;
}
