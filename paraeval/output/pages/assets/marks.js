// Marking words in a text. A span is [start, end] in UTF-16 units.
const LONGEST_DIFF = 400;
// The browser's dictionaries find the words of Chinese, Japanese and Thai.
const WORDS = new Intl.Segmenter("en", { granularity: "word" });
const SENTENCES = new Intl.Segmenter("en", { granularity: "sentence" });

// The spans of problems count code points, as Python does. They are widened to whole words.
function faultSpans({ text }, spans) {
  return spans.filter(Boolean).map((span) => {
    const [start, end] = span.map((at) => [...text].slice(0, at).join("").length);
    const [first, last] = [start, end - 1].map((at) => WORDS.segment(text).containing(at));
    return [first.index, last.index + last.segment.length];
  });
}

// For both texts, the spans of the words that the other lacks. A sentence that both have is left out first, so that
// its words are never paired with those of another.
function changeSpans(...both) {
  const sentences = both.map(({ text }) => [...SENTENCES.segment(text)]);
  const shared = inCommon(...sentences.map((found) => found.map(({ segment }) => segment.trim())));
  const words = sentences.map((found, side) => found.filter((_, at) => !shared[side][at]).flatMap(wordsOf));
  const kept = inSameOrder(...words.map((found) => found.map(({ word }) => word.toLowerCase())));
  return words.map((found, side) => found.filter((_, at) => !kept[side][at]).map(({ word, start }) => [start, start + word.length]));
}

function wordsOf(sentence) {
  const words = [...WORDS.segment(sentence.segment)].filter(({ isWordLike }) => isWordLike);
  return words.map(({ segment, index }) => ({ word: segment, start: sentence.index + index }));
}

// For both lists, which of their entries have a twin of their own in the other.
function inCommon(one, other) {
  return [[one, other], [other, one]].map(([entries, twins]) => {
    const unused = new Map();
    for (const twin of twins) unused.set(twin, (unused.get(twin) ?? 0) + 1);
    return entries.map((entry) => unused.set(entry, (unused.get(entry) ?? 0) - 1).get(entry) >= 0);
  });
}

// For both lists, which of their entries lie on a longest common subsequence. In long lists the order is ignored.
function inSameOrder(one, other) {
  if (Math.max(one.length, other.length) > LONGEST_DIFF) return inCommon(one, other);
  const lengths = Array.from({ length: one.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let i = one.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      lengths[i][j] = one[i] === other[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const kept = [[], []];
  for (let i = 0, j = 0; i < one.length && j < other.length; ) {
    if (one[i] === other[j]) kept[0][i++] = kept[1][j++] = true;
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return kept;
}

// The text as nodes. `layers` gives the spans of each tag; where they overlap, the later tag wins.
function marked(text, layers) {
  const tags = new Array(text.length).fill(null);
  for (const [tag, spans] of Object.entries(layers)) {
    for (const [start, end] of spans) tags.fill(tag, start, end);
  }
  const nodes = [];
  for (let start = 0, end = 1; end <= text.length; end++) {
    if (end < text.length && tags[end] === tags[start]) continue;
    const piece = text.slice(start, end);
    nodes.push(tags[start] ? html(tags[start], {}, piece) : piece);
    start = end;
  }
  return nodes;
}
