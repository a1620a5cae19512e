// Code generated from internal/page/wire by go generate. DO NOT EDIT.
// The Go types there say what each field means.

export const WIRE_VERSION = 1;
export const MAX_MESSAGE_BYTES = 2097152;
export const SOCKET_PATH = "/api/ws/browser-test";
export const BRIDGE_PATH = "/bridge";
export const HANDING_OVER = 4000;
export const RESUME_PATH = "/resume";
export const RELEASED = "the agent let this tab go";
export const TOUCHED = "touched";
export const NO_WATCH = "no_watch";
export const DOWNLOAD_LINK = "download";
export const DROPPED = "\uf8fe";
export const SYNTAX = "\uf8fd";
export const MASKED = "***";
export const TOAST_MS = 500;
export const FEW_LINES = 8;
export const SPELLING = {"invisible":"\u00ad\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u180e\u200b\u2060\ufeff","plain":{"ʼ":"'","\u200c":"","\u200d":"","‐":"-","‑":"-","‘":"'","’":"'","‚":"'","‛":"'","“":"\"","”":"\"","„":"\"","‟":"\"","…":"...","\ufe0e":"","\ufe0f":""},"unspaced":["Han","Hiragana","Katakana","Bopomofo","Yi","Thai","Lao","Khmer","Myanmar","Tibetan","Hangul","Common"],"opposing":"비미불무"};
export const MAX_LISTED = 40;
export const MARGIN = 60;
export const READ_METHODS = ["GET","HEAD"];
export const ROUTINE_AFTER = {"background":1,"unknown":2};

export const ACTIONS: Record<ActionName, Traits> = {
  "": {},
  click: {"points":true,"presses":true,"clicks":true,"activates":true},
  hover: {"points":true},
  fill: {"keys":true,"edits":true,"replaces":true},
  type: {"keys":true,"edits":true},
  paste: {"keys":true,"edits":true},
  press: {"keys":true},
  select: {"points":true,"presses":true},
  check: {"points":true,"presses":true,"clicks":true,"activates":true},
  uncheck: {"points":true,"presses":true,"clicks":true,"activates":true},
  clear: {"keys":true,"edits":true,"replaces":true},
  focus: {},
  scroll: {"scrolls":true},
  drag: {"points":true,"presses":true,"activates":true,"scrolls":true},
  upload: {"points":true,"presses":true},
  open: {"navigates":true},
  back: {"navigates":true},
  forward: {"navigates":true},
  reload: {"navigates":true},
};

/** The code and keyCode of each modifier, and of the key that types each character, on a US keyboard. */
export const KEYS = /* @__PURE__ */ new Map<string, [string, number]>([
  ["Alt", ["AltLeft", 18]], ["Control", ["ControlLeft", 17]], ["Meta", ["MetaLeft", 91]], ["Shift", ["ShiftLeft", 16]],
  [" ", ["Space", 32]], ["!", ["Digit1", 49]], ["\"", ["Quote", 222]], ["#", ["Digit3", 51]],
  ["$", ["Digit4", 52]], ["%", ["Digit5", 53]], ["&", ["Digit7", 55]], ["'", ["Quote", 222]],
  ["(", ["Digit9", 57]], [")", ["Digit0", 48]], ["*", ["Digit8", 56]], ["+", ["Equal", 187]],
  [",", ["Comma", 188]], ["-", ["Minus", 189]], [".", ["Period", 190]], ["/", ["Slash", 191]],
  ["0", ["Digit0", 48]], ["1", ["Digit1", 49]], ["2", ["Digit2", 50]], ["3", ["Digit3", 51]],
  ["4", ["Digit4", 52]], ["5", ["Digit5", 53]], ["6", ["Digit6", 54]], ["7", ["Digit7", 55]],
  ["8", ["Digit8", 56]], ["9", ["Digit9", 57]], [":", ["Semicolon", 186]], [";", ["Semicolon", 186]],
  ["<", ["Comma", 188]], ["=", ["Equal", 187]], [">", ["Period", 190]], ["?", ["Slash", 191]],
  ["@", ["Digit2", 50]], ["A", ["KeyA", 65]], ["B", ["KeyB", 66]], ["C", ["KeyC", 67]],
  ["D", ["KeyD", 68]], ["E", ["KeyE", 69]], ["F", ["KeyF", 70]], ["G", ["KeyG", 71]],
  ["H", ["KeyH", 72]], ["I", ["KeyI", 73]], ["J", ["KeyJ", 74]], ["K", ["KeyK", 75]],
  ["L", ["KeyL", 76]], ["M", ["KeyM", 77]], ["N", ["KeyN", 78]], ["O", ["KeyO", 79]],
  ["P", ["KeyP", 80]], ["Q", ["KeyQ", 81]], ["R", ["KeyR", 82]], ["S", ["KeyS", 83]],
  ["T", ["KeyT", 84]], ["U", ["KeyU", 85]], ["V", ["KeyV", 86]], ["W", ["KeyW", 87]],
  ["X", ["KeyX", 88]], ["Y", ["KeyY", 89]], ["Z", ["KeyZ", 90]], ["[", ["BracketLeft", 219]],
  ["\\", ["Backslash", 220]], ["]", ["BracketRight", 221]], ["^", ["Digit6", 54]], ["_", ["Minus", 189]],
  ["`", ["Backquote", 192]], ["a", ["KeyA", 65]], ["b", ["KeyB", 66]], ["c", ["KeyC", 67]],
  ["d", ["KeyD", 68]], ["e", ["KeyE", 69]], ["f", ["KeyF", 70]], ["g", ["KeyG", 71]],
  ["h", ["KeyH", 72]], ["i", ["KeyI", 73]], ["j", ["KeyJ", 74]], ["k", ["KeyK", 75]],
  ["l", ["KeyL", 76]], ["m", ["KeyM", 77]], ["n", ["KeyN", 78]], ["o", ["KeyO", 79]],
  ["p", ["KeyP", 80]], ["q", ["KeyQ", 81]], ["r", ["KeyR", 82]], ["s", ["KeyS", 83]],
  ["t", ["KeyT", 84]], ["u", ["KeyU", 85]], ["v", ["KeyV", 86]], ["w", ["KeyW", 87]],
  ["x", ["KeyX", 88]], ["y", ["KeyY", 89]], ["z", ["KeyZ", 90]], ["{", ["BracketLeft", 219]],
  ["|", ["Backslash", 220]], ["}", ["BracketRight", 221]], ["~", ["Backquote", 192]],
]);

export type ActionName = "" | "click" | "hover" | "fill" | "type" | "paste" | "press" | "select" | "check" | "uncheck" | "clear" | "focus" | "scroll" | "drag" | "upload" | "open" | "back" | "forward" | "reload";
export type InputMethod = "page" | "keys" | "options" | "pointer" | "wheel" | "files";
export type Label = "action" | "background" | "unknown";
export type PartKind = "ref" | "css" | "xpath" | "text" | "label" | "placeholder" | "testid" | "role" | "nth" | "in";
export type RefUse = "target" | "to" | "check";
export type RefusalReason = "not_found" | "multiple_matches" | "stale_ref" | "disabled" | "covered" | "not_editable" | "ambiguous_field" | "needs_trusted_input";
export type RequestKind = "fetch" | "beacon" | "navigation" | "stream";
export type Staleness = "earlier_page" | "removed" | "hidden" | "renamed" | "other_row";

export interface Methods {
  act: { params: ActParams; result: Answer };
  arm: { params: ArmParams; result: Answer };
  box: { params: BoxParams; result: BoxResult };
  buttons: { params: ButtonsParams; result: ButtonsResult };
  candidates: { params: CandidatesParams; result: CandidatesResult };
  carryRead: { params: CarryReadParams; result: CarryChunk };
  carryRestore: { params: CarryRestoreParams; result: CarryProgress };
  close: { params: StepID; result: void };
  console: { params: object; result: ConsoleResult };
  contents: { params: object; result: string };
  copyClose: { params: CopyCloseParams; result: void };
  copyLook: { params: CopyLookParams; result: CopyFacts };
  copyOpen: { params: CopyOpenParams; result: void };
  copySession: { params: object; result: StorageItem[] };
  details: { params: DetailsParams; result: DetailsResult };
  downloadEnd: { params: DownloadID; result: void };
  downloadRead: { params: DownloadID; result: DownloadChunk };
  downloadStart: { params: DownloadParams; result: DownloadHead };
  drawn: { params: object; result: DrawnResult };
  durable: { params: Part; result: DurableResult };
  escape: { params: StepID; result: Answer };
  filter: { params: StepID; result: Answer };
  links: { params: object; result: LinksResult };
  mark: { params: StepID; result: Answer };
  navigate: { params: NavigateParams; result: boolean };
  option: { params: OptionParams; result: Answer };
  outline: { params: OutlineParams; result: OutlineResult };
  passwords: { params: object; result: PasswordsResult };
  ping: { params: object; result: boolean };
  read: { params: ReadParams; result: ReadResult };
  requests: { params: object; result: RequestsResult };
  rest: { params: RestParams; result: void };
  setMocks: { params: MocksParams; result: void };
  shield: { params: ShieldParams; result: boolean };
  shown: { params: ShownParams; result: ShownResult };
  storage: { params: object; result: StorageResult };
  strayed: { params: StepID; result: Answer };
  sweepClickAway: { params: SweepParams; result: SweepState };
  sweepMark: { params: SweepParams; result: SweepState };
  sweepRelease: { params: SweepParams; result: SweepState };
  sweepUncover: { params: SweepParams; result: SweepState };
  sweepUndo: { params: SweepParams; result: SweepState };
  tap: { params: StepID; result: Answer };
  through: { params: ThroughParams; result: Answer };
  title: { params: object; result: TitleResult };
  watch: { params: WatchParams; result: void };
}

export type Push = FormRead | Hello | Late | Leaving | MockUsed | Report;

export interface Answer {
  refusal?: Refusal;
  final?: boolean;
  fetching?: boolean;
  descend?: Descent;
  again?: string;
  missed?: boolean;
  strayed?: boolean;
  done?: boolean;
  unsent?: number;
  input?: InputMethod;
  at?: Point;
  to?: Point;
  modifiers?: string[];
  mod?: string;
  handle?: number;
  subject?: Description;
  report?: Report;
}

export interface ActParams {
  watch: number;
  text: string;
  files?: File[];
  limit_ms?: number;
  secret?: boolean;
  no_reload?: string;
}

export interface ArmParams {
  watch: number;
  action: ActionName;
  probes: (Probe | null)[];
  timeout_ms: number;
  inherit?: boolean;
  stop_presses?: boolean;
  accept?: boolean;
  dialog_text?: string;
  target?: Part[];
  to?: Part[];
  value?: string;
  values?: string[];
  chord?: Chord;
  button?: "left" | "middle" | "right";
  count?: number;
  modifiers?: string[];
  strict?: boolean;
  synthetic?: boolean;
  offset?: Offset;
  to_offset?: Offset;
  follow?: boolean;
  at?: Point;
}

export interface BoxResult {
  into?: Descent[];
  box?: Rect;
  whole?: Rect;
}

export interface BoxParams {
  target?: Part[];
  handle?: number;
}

export interface ButtonsResult {
  into?: Descent[];
  buttons?: Button[];
  total?: number;
}

export interface ButtonsParams {
  target?: Part[];
  namesakes?: string[];
}

export interface CandidatesResult {
  into?: Descent[];
  found?: boolean;
  lines?: Line[];
}

export interface CandidatesParams {
  target?: Part[];
  was?: Line;
  for_field?: boolean;
}

export interface CarryChunk {
  chunk: string;
  total: number;
}

export interface CarryReadParams {
  offset: number;
}

export interface CarryProgress {
  url: string;
  loaded: boolean;
  missing: Field[];
}

export interface CarryRestoreParams {
  origin: string;
  fields: Field[];
}

export interface StepID {
  watch: number;
}

export interface ConsoleResult {
  entries: Entry[];
  dropped: number;
}

export interface CopyCloseParams {
  id: string;
  tokens?: Token[];
}

export interface CopyFacts {
  problem?: string;
  url?: string;
  status?: number;
  unrendered?: boolean;
  readings?: PlainReading[];
  age_ms?: number;
  quiet_ms?: number;
  busy?: boolean;
  scripted?: boolean;
  live?: boolean;
  waiting?: boolean;
  blank?: boolean;
  password?: boolean;
  messages?: Message[];
  requests?: Request[];
  stopped?: string[];
  tokens?: Token[];
}

export interface CopyLookParams {
  id: string;
  probes: Probe[];
  last?: boolean;
}

export interface CopyOpenParams {
  id: string;
  url: string;
  unrendered?: boolean;
}

export interface StorageItem {
  name: string;
  value: string;
}

export interface DetailsResult {
  sent: Side;
  received: Side;
}

export interface DetailsParams {
  id: string;
}

export interface DownloadID {
  id: string;
}

export interface DownloadChunk {
  data?: string;
  done?: boolean;
  failure?: string;
}

export interface DownloadHead {
  status?: number;
  length?: number;
  failure?: string;
}

export interface DownloadParams {
  id: string;
  url: string;
  same_origin: boolean;
}

export interface DrawnResult {
  text: number;
  lines: number;
  sparse: boolean;
  graphic: boolean;
  waiting: boolean;
  hollow: boolean;
  scripted: boolean;
  fetching: boolean;
  listening: boolean;
  timer: boolean;
}

export interface DurableResult {
  target?: string;
  stale?: Staleness;
}

export interface Part {
  kind: PartKind;
  value?: string;
  name?: string;
  exact?: boolean;
  pattern?: string;
  flags?: string;
  n?: number;
}

export interface LinksResult {
  links?: SiteLink[];
  fields?: string[];
  passwords?: number;
  redirected?: boolean;
}

export interface NavigateParams {
  watch: number;
  delta: number;
  url: string;
}

export interface OptionParams {
  watch: number;
  opened: boolean;
  index: number;
}

export interface OutlineResult {
  into?: Descent[];
  title?: string;
  url?: string;
  lines?: Line[];
  total?: number;
  foreign_frames?: number[];
}

export interface OutlineParams {
  target?: Part[];
  mode?: string;
  candidates?: boolean;
  query?: string;
  limit: number;
  offset: number;
}

export interface PasswordsResult {
  values: string[];
  fields: Fields;
}

export interface ReadResult {
  into?: Descent[];
  data?: unknown;
  links?: Link[];
  next_offset?: number;
  before?: string;
  after?: string;
  note?: string;
}

export interface ReadParams {
  of?: Part[];
  subject?: boolean;
  read: string;
  arg?: string;
  offset: number;
  limit: number;
  full_urls: boolean;
}

export interface RequestsResult {
  entries: TimedRequest[];
  dropped: number;
}

export interface RestParams {
  watch: number;
  ms?: number;
}

export interface MocksParams {
  mocks: Mock[];
}

export interface ShieldParams {
  ms: number;
}

export interface ShownResult {
  area: Rect;
  viewport: Rect;
  texts?: ShownText[];
  fields?: Rect[];
  frames?: ShownFrame[];
}

export interface ShownParams {
  area?: Rect;
  whole_page?: boolean;
  texts?: boolean;
  hidden?: boolean;
}

export interface StorageResult {
  cookie: string;
  local: Named[];
  session: Named[];
  omitted?: number;
}

export interface SweepState {
  replaced?: boolean;
  moved?: boolean;
  edited?: boolean;
  overlays?: string[];
  held?: string;
}

export interface SweepParams {
  hold: boolean;
}

export interface ThroughParams {
  handle: number;
  at: Point;
}

export interface TitleResult {
  title: string;
}

export interface WatchParams {
  watch: number;
  action: ActionName;
  probes: (Probe | null)[];
  timeout_ms: number;
  inherit?: boolean;
  stop_presses?: boolean;
  accept?: boolean;
  dialog_text?: string;
}

export interface FormRead {
  type: "form";
  fields: Fields;
}

export interface Hello {
  type: "hello";
  doc: string;
  url: string;
  redirected?: boolean;
}

export interface Late {
  type: "late";
  log?: Log;
  request?: Request;
  messages?: Message[];
  previous?: Request;
}

export interface Leaving {
  type: "leaving";
  method: string;
}

export interface MockUsed {
  type: "mocked";
  id: number;
}

export interface Report {
  type: "report";
  watch: number;
  work: Work;
  samples?: Sample[];
  requests?: Request[];
  channels?: Channel[];
  logs?: Log[];
  logs_omitted?: number;
  dialogs?: Dialog[];
  changes?: Change[];
  changes_omitted?: number;
  messages?: Message[];
  before?: Summary;
  after?: Summary;
  missed?: boolean;
  blocked?: string;
  left?: Label;
  left_timer_ms?: number;
  frame_left?: boolean;
  status?: number;
  redirected?: boolean;
  body?: string;
}

export interface CarriedState {
  url: string;
  cookie: string;
  local: StorageItem[];
  session: StorageItem[];
  fields: Field[];
}

export interface Reply {
  result?: unknown;
  error?: Failure;
}

export interface Traits {
  points?: boolean;
  presses?: boolean;
  clicks?: boolean;
  activates?: boolean;
  keys?: boolean;
  edits?: boolean;
  replaces?: boolean;
  scrolls?: boolean;
  navigates?: boolean;
}

export interface Refusal {
  reason: RefusalReason;
  hint: string;
  candidates?: Line[];
  stale?: StaleRef;
}

export interface Descent {
  handle: number;
  prefix?: string;
  of: Part[];
  named?: boolean;
  origin?: string;
  at?: Point;
}

export interface Point {
  x: number;
  y: number;
}

export interface Description {
  role?: string;
  name?: string;
  alias?: string;
  row?: string;
  row_key?: string;
  href?: string;
  submits?: boolean;
  password?: boolean;
  durable?: string[];
  field?: FieldRules;
  in_row?: InRow;
  discloses?: boolean;
  foreign?: ForeignFrame;
}

export interface File {
  name: string;
  type: string;
  base64: string;
}

export interface Probe {
  of?: Part[];
  subject?: boolean;
  read: string;
  arg?: string;
}

export interface Chord {
  modifiers?: string[];
  key: string;
  code?: string;
  key_code?: number;
  text?: string;
}

export interface Offset {
  x: number;
  y: number;
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Button {
  role: string;
  name: string;
  alias: string;
  row: string;
  target: string;
  disabled: boolean;
  submits?: boolean;
  href?: string;
  shared?: boolean;
  markup?: string;
  action?: string;
}

export interface Line {
  role: string;
  name?: string;
  ref?: number;
  states?: string[];
  row?: string;
  depth?: number;
}

export interface Field {
  key: string;
  values: string[];
}

export interface Entry {
  level: string;
  message: string;
  source?: string;
  cause?: Label;
  thrown?: boolean;
  loading?: boolean;
  at_ms: number;
}

export interface Token {
  key: string;
  value: string;
}

export interface PlainReading {
  missing?: boolean;
  value?: string;
  values?: string[];
  count?: number;
  found?: Occurrence[];
  editable?: Occurrence[];
  secret?: boolean;
  problem?: string;
  partial?: boolean;
  chosen?: number;
  chips?: Chip[];
  numeric?: boolean;
}

export interface Message {
  text: string;
  role?: string;
  names?: string;
  red?: boolean;
  amber?: boolean;
  invalid?: boolean;
  place?: "field" | "label" | "control";
  asking?: boolean;
  standing?: boolean;
  among?: number;
}

export interface Request {
  id: string;
  method: string;
  url: string;
  kind: RequestKind;
  cause: Label;
  key?: string;
  status?: number;
  answered?: boolean;
  open?: boolean;
  aborted?: boolean;
  cut_off?: boolean;
  failure?: string;
  body?: string;
  redirect?: string;
  loading?: boolean;
  query?: boolean;
  opaque?: boolean;
  keepalive?: boolean;
  streaming?: boolean;
  precedents?: number;
  mocked?: boolean;
  began_ms?: number;
}

export interface Side {
  headers?: Named[];
  text?: string;
  has_body?: boolean;
  cut?: boolean;
  dropped?: boolean;
}

export interface SiteLink {
  href: string;
  words: string;
  shared?: boolean;
  download?: boolean;
  acts?: boolean;
}

export interface Fields {
  hidden: string[];
  passwords: string[];
}

export interface Link {
  line: Line;
  address: string;
}

export interface TimedRequest {
  id: string;
  method: string;
  url: string;
  kind: RequestKind;
  cause: Label;
  key?: string;
  status?: number;
  answered?: boolean;
  open?: boolean;
  aborted?: boolean;
  cut_off?: boolean;
  failure?: string;
  body?: string;
  redirect?: string;
  loading?: boolean;
  query?: boolean;
  opaque?: boolean;
  keepalive?: boolean;
  streaming?: boolean;
  precedents?: number;
  mocked?: boolean;
  began_ms?: number;
  at_ms: number;
  ms?: number;
}

export interface Mock {
  id: number;
  request: string;
  status: number;
  body: string;
  content_type: string;
  delay_ms: number;
  abort: boolean;
  left: number;
}

export interface ShownText {
  text: string;
  box: Rect;
}

export interface ShownFrame {
  handle: number;
  address: string;
  box: Rect;
}

export interface Named {
  name: string;
  text: string;
}

export interface Log {
  level: string;
  message: string;
  source?: string;
  cause?: Label;
  thrown?: boolean;
  loading?: boolean;
}

export interface Work {
  delivered?: boolean;
  rendering?: boolean;
  loading?: boolean;
  loaded?: boolean;
  busy?: boolean;
  busy_with?: string;
  live?: boolean;
  timer_ms?: number;
  later?: boolean;
  messaged?: boolean;
  navigated?: boolean;
  held?: boolean;
  unseen?: string;
  untracked?: boolean;
}

export interface Sample {
  readings: Reading[];
  cause: Label;
  timer_ms?: number;
}

export interface Channel {
  id: string;
  url: string;
  socket?: boolean;
  opened?: boolean;
  loading?: boolean;
  closed?: boolean;
  standing?: boolean;
  earlier?: Frame[];
  frames?: Frame[];
}

export interface Dialog {
  type: string;
  message?: string;
  accepted: boolean;
}

export interface Change {
  sign: "+" | "-" | "~" | "=";
  line: Line;
  visible: boolean;
  busy?: boolean;
}

export interface Summary {
  digest?: string;
  forms?: string[];
  fields?: number;
  passwords?: number;
  typed?: string[];
  messages?: string[];
}

export interface Failure {
  reason: string;
  hint: string;
}

export interface StaleRef {
  of: RefUse;
  why: Staleness;
}

export interface FieldRules {
  type?: string;
  name?: string;
  pattern?: string;
  max_length?: number;
}

export interface InRow {
  role?: string;
  css: string;
  target: string;
}

export interface ForeignFrame {
  handle: number;
  address: string;
}

export interface Occurrence {
  before?: string;
  after?: string;
  place?: string;
  lang?: string;
}

export interface Chip {
  text: string;
  kind: number;
}

export interface Reading {
  missing?: boolean;
  value?: string;
  values?: string[];
  count?: number;
  found?: Occurrence[];
  editable?: Occurrence[];
  secret?: boolean;
  problem?: string;
  partial?: boolean;
  chosen?: number;
  chips?: Chip[];
  numeric?: boolean;
  into?: Descent[];
}

export interface Frame {
  sent?: boolean;
  body?: string;
  age_ms?: number;
  prompted?: boolean;
}
