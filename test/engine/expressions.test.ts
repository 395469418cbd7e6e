import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

const DATA = {
  rows: [
    { k: 'b', n: 2 },
    { k: 'a', n: 10 },
    { k: 'b', n: 1 },
  ],
  nothing: null,
  big: 7,
  when: '2027-03-01T12:00:00+01:00',
};

const VALUES: [string, unknown][] = [
  ['7 / 2', 3.5],
  ['d.big / 2 + 0.5', 4],
  ['size(d.rows) * 1.5', 4.5],
  ['1 == 1.0 && d.big in [7.0]', true],
  ['has(d.absent.deeper.still)', false],
  ['d.?nothing.orValue("x")', 'x'],
  ['d.?absent.deeper.orValue(3)', 3],
  ['d.rows[?9].n.orValue(-1)', -1],
  ['has(d.constructor) || "toString" in d', false],
  ['d.rows.map(r, r.n).sum()', 13],
  ['d.rows.sortBy(r, r.n).map(r, r.n)', [1, 2, 10]],
  [
    'd.rows.groupBy(r, r.k).entries().map(e, [e.key, size(e.value)])',
    [
      ['b', 2],
      ['a', 1],
    ],
  ],
  ['d.rows.map(r, r.n > 1, r.k).distinct()', ['b', 'a']],
  ['[{"a": 1, "b": 2}, {"b": 2, "a": 1}].distinct().size()', 1],
  ['[[1], [2, 3]].flatten().slice(-2)', [2, 3]],
  ['d.rows.all(r, r.n > 0) && d.rows.exists_one(r, r.k == "a")', true],
  ['[].first().orValue("none")', 'none'],
  ['"a$b".replace("$", "$&")', 'a$&b'],
  ['"a\\r\\nb\\n".lines()', ['a', 'b']],
  ['"😀é".size() + "😀é".slice(1).size()', 3],
  ['"src/a\\nb.ts".glob("src/**")', true],
  ['"src/a/.b.ts".glob("src/**/*.ts") && !"a.md".glob(["*.ts"])', true],
  ['"abc".sha256().slice(0, 8)', 'ba7816bf'],
  [
    'fromJson(\'{"id": 1234567890123456789, "s": "1234567890123456789", "f": 0.12345678901234567}\').values()',
    ['1234567890123456789', '1234567890123456789', 0.12345678901234566],
  ],
  ['fromJson(toJson(d.rows))[1].n', 10],
  ['"v12 v3".findAll(r"v(\\d+)").map(x, int(x))', [12, 3]],
  ['"a-b".replaceRegex("(a)-(b)", "$2-$1")', 'b-a'],
  ['(range(60).map(x, "a").join() + "!").matches("^(a+)+$")', false],
  ['timestamp(d.when) - duration("14d")', '2027-02-15T11:00:00.000Z'],
  ['timestamp(d.when) > timestamp("2027-03-01T11:30:00Z")', false],
  ['timestamp("2027-01-02") - timestamp("Fri, 01 Jan 2027 22:30:00 GMT")', '1h30m'],
  ['timestamp(d.when).format("ddd YYYY-MM-DD [at] HH:mm", "Asia/Tokyo")', 'Mon 2027-03-01 at 20:00'],
  ['now() >= timestamp(run.started_at)', true],
  ['{"a": {"b": "}}"}}.a.b', '}}'],
  ['"${{"', '${{'],
  [
    '[round(1.005, 2), round(-2.5), round(1250, -2), fixed(80, 2), fixed(-0.001, 2)]',
    [1.01, -3, 1300, '80.00', '0.00'],
  ],
  ['[[0.1, 0.2].sum(), range(1000).map(x, 0.1).sum(), [1, 2].avg()]', [0.3, 100, 1.5]],
  ['7.0.padStart(3, "0") + "😀".padEnd(2) + "a\\\\b/c.txt".basename()', '007😀 c.txt'],
  ['["1.10.0", "1.9", "1.9.1"].sortBy(v, v.split(".").map(n, int(n)))', ['1.9', '1.9.1', '1.10.0']],
  ['d.when.format("dddd, D MMMM (MMM/M) H:mm")', 'Monday, 1 March (Mar/3) 11:00'],
  ['timestamp("3/11/2026", "DD/MM/YYYY")', '2026-11-03T00:00:00.000Z'],
  ['timestamp("20260105 0130", "YYYYMMDD HHmm")', '2026-01-05T01:30:00.000Z'],
  ['timestamp("28 mar 2027 at 03:30", "D MMM YYYY [at] HH:mm", "Europe/Berlin")', '2027-03-28T01:30:00.000Z'],
  ['fromCsv(\'a; b;\\r\\n"x;y";1,5;\\r\\n;;\\r\\n\')', [{ a: 'x;y', b: '1,5' }]],
  ['d.when.format("YYYY-MM-DDTHH:mm:ssZ, h:mm A")', '2027-03-01T11:00:00Z, 11:00 AM'],
  [
    '["12:05 am", "12:05 PM", "3:04 PM"].map(t, timestamp("1/2/2027 " + t, "M/D/YYYY h:mm A").format("HH:mm"))',
    ['00:05', '12:05', '15:04'],
  ],
  ['[["10", "09"].sort(), ["9", "10", "a"].sort(), ["1.5", "2"].max()]', [['09', '10'], ['10', '9', 'a'], '2']],
  ['[{"rest": 0.3 - 0.1 - 0.2}].toCsv()', 'rest\n-2.7755575615628914e-17\n'],
  ['fromCsv("sep=;\\na,b;c\\n1,2;3")', [{ 'a,b': '1,2', c: '3' }]],
  ['fromCsv("name\\nAda").map(r, r.name) + fromCsv("")', ['Ada']],
  ['[{"a": "x,y", "b": -1}, {"a": "=1+1", "c": null}].toCsv()', 'a,b,c\n"x,y",-1,\n"\'=1+1",,\n'],
];

const FAILURES: [string, string][] = [
  ['d.big / 0', 'divided by zero'],
  ['d.rows[5]', 'no item 5 in a list of 3'],
  ['d.rwos', 'Did you mean "rows"?'],
  ['d.big + "x"', 'does not take a number (7) and text'],
  ['timestamp("" + "2027-02-30")', 'no timestamp'],
  ['timestamp("" + "01/02/2027")', 'no timestamp'],
  ['number("1,5")', 'no number'],
  ['timestamp(1700000000000)', 'divide it by 1000'],
  ['timestamp("11/30/2026", "DD/MM/YYYY")', 'no date of the form'],
  ['timestamp("20260105 130", "YYYYMMDD HHmm")', 'no date of the form'],
  ['timestamp("2026111", "YYYYMMDD")', 'no date of the form'],
  ['d.when.format("" + "HH-mm-SS")', '"SS" means nothing'],
  ['d.when.format("" + "MMMM Do")', '"o" means nothing'],
  ['d.when.format("" + "YYYY-MM-DD HH:MM")', 'MM is the month'],
  ['d.when.format("" + "YYYY-mm-DD")', 'MM is the month'],
  ['d.when.format("" + "hh:mm")', 'needs A'],
  ['d.when.format("" + "2006-01-02")', 'names no part'],
  ['d.when.format("HH:mmZ", "" + "Europe/Berlin")', 'Z marks'],
  ['timestamp("1/2/27", "" + "M/D/YY")', '"YY" means nothing'],
  ['timestamp("1/2/2027 15:00 AM", "M/D/YYYY h:mm A")', 'no date of the form'],
  ['fromCsv("n\\n9\\n100").map(r, r.n).max()', 'number(...)'],
  ['fromCsv("n\\n9.50\\n100").sortBy(r, r.n)', '"100" comes before "9.50"'],
  ['["-1", "-2"].sort()', 'number(...)'],
  ['fromCsv("Sales,,\\na,b,c\\n1,2,3")', 'does not fit its header'],
  ['fromCsv("a,b\\n1,2,3")', 'does not fit its header'],
  ["fromCsv('a,b\\n1,\"2\\n3,4')", 'not closed'],
  ['d.big ? 1 : 2', 'Expected true or false'],
];

const all = [...VALUES, ...FAILURES];
const steps = all.map(([source], at) => ({
  id: `e${at}`,
  continue_on_error: true,
  each: '${{ [inputs.data] }}',
  as: 'd',
  set: { v: `\${{ ${source} }}` },
}));
const text = JSON.stringify({
  inputs: { data: { type: 'object' } },
  steps,
  outputs: { steps: '${{ steps }}', errors: '${{ run.errors }}' },
});
const { outputs } = await workflow(text).run('w', `data=${JSON.stringify(DATA)}`);

VALUES.forEach(([source, value], at) => {
  test(source, () => assert.equal(outputs.errors[`e${at}`] ?? outputs.steps[`e${at}`][0].v, value));
});

FAILURES.forEach(([source, message], at) => {
  test(`${source} fails`, () => {
    const [error] = outputs.errors[`e${VALUES.length + at}`];
    assert.equal(
      [error.code, error.message.includes(source), error.message.includes(message)],
      ['expression', true, true],
      error.message,
    );
  });
});

test.run();
