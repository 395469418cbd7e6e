import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codes, play, refOf, site } from './support.ts';

const pages = await site({
  '/all': `<header><nav aria-label=Site><a href=/one><img alt=Home src="data:,"></a> <a>No link</a></nav></header>
    <main><h2>Big <em>news</em></h2><p>One <b>bold</b>word, <code>x<span>y</span></code><br>and <a href=#b>a <i>link</i></a>.</p>
    <div><div>Wrapped</div></div><div style="display:contents">Loose</div><span style="cursor:pointer">Tap <b>me</b></span>
    <p hidden>Gone</p><p style="visibility:hidden">Unseen <button style="visibility:visible">Seen</button></p>
    <details><summary>More</summary>Folded</details><noscript>No script</noscript>
    <fieldset disabled><legend>Old</legend><input type=radio id=r checked><label for=r>Post</label></fieldset>
    <label>Name <input value=Ann required></label><input type=search placeholder=Find><input type=number title=Count value=3>
    <span id=l hidden>Remarks</span><textarea aria-labelledby=l placeholder=Optional>Two\nlines</textarea>
    <label>Size <select><option>Small<option selected>Large</select></label><input type=submit><input type=hidden value=token>
    <div role=switch aria-checked=true>Dark</div><button aria-expanded=true><svg width=9 height=9><title>Menu</title></svg></button>
    <button>Inbox<b style="display:inline-block">3</b></button>
    <div contenteditable>Draft</div><table><tr><th>Item<th>Do<tr><th>Tea<td><button>Buy</button></table><ul><li>First</ul>
    <div id=host><u>slotted</u></div></main>
    <script>host.attachShadow({ mode: 'open' }).innerHTML = '<button>Go <slot></slot><i aria-hidden=true>icon</i></button>'
      host.labels = ['of a chart']
      Array.prototype.toJSON = () => 'old library'</script>`,
  '/frames': '<iframe src=/inner></iframe><div style="height:9000px"></div><iframe loading=lazy src=/inner></iframe>',
  '/inner': '<a href=/inner?2>Again</a>',
  '/fields': `<meta http-equiv=Content-Security-Policy content="script-src 'unsafe-inline'; require-trusted-types-for 'script'">
    <input aria-label=Plain value=old oninput="document.title = value"><input aria-label=Fixed readonly value=kept>
    <input aria-label=Day type=date><button>Row 1</button>`,
});
const open = (path) => ({ 'browser.open': { url: pages.url + path, wait_until: 'load' } });

const OUTLINE = `- banner
  - navigation "Site"
    - link "Home" [url=/one]
      - img "Home"
    - text: No link
- main
  - heading "Big news" [level=2]
  - paragraph
    - text: One boldword, xy and
    - link "a link" [url=#b]
    - text: .
  - generic: Wrapped
  - text: Loose
  - generic [clickable]: Tap me
  - button "Seen"
  - group
    - generic [clickable]: More
  - group "Old" [disabled]
    - generic: Old
    - radio "Post" [checked] [disabled]
    - text: Post
  - text: Name
  - textbox "Name" [required]: Ann
  - searchbox "Find"
  - spinbutton "Count": 3
  - textbox "Remarks" [placeholder=Optional]: Two lines
  - text: Size
  - combobox "Size"
    - option "Small"
    - option "Large" [selected]
  - button "Submit"
  - switch "Dark" [checked]
  - button "Menu" [expanded]
    - img "Menu"
  - button "Inbox 3"
  - generic [clickable]: Draft
  - table
    - rowgroup
      - row
        - columnheader "Item"
        - columnheader "Do"
      - row
        - rowheader "Tea"
        - cell
          - button "Buy"
  - list
    - listitem: First
  - button "Go slotted"
    - text: Go slotted
    - generic: icon`;

test('an outline has what a person sees, under the roles and names that also find it as a target', async () => {
  const named = [...OUTLINE.matchAll(/- (?!generic|option)(\w+) "(.*?)"/g)].map(([, role, name]) => ({ role, name }));
  const { out } = await play([
    open('/all'),
    { id: 'all', 'browser.snapshot': {} },
    ...named.map((target) => ({ 'browser.wait': target })),
  ]);
  assert.fixture(out.all.text.replace(/ \[ref=e\d+\]/g, ''), OUTLINE);
});

test("a ref into a frame goes with the frame's document, and a frame that has not loaded holds nothing up", async () => {
  const again = { 'browser.click': { ref: refOf('all', 'Again') } };
  const { errors } = await play([
    ...[open('/frames'), { id: 'all', 'browser.elements': {} }, again],
    ...[{ 'browser.snapshot': {} }, { id: 'old', ...again }],
  ]);
  assert.equal(codes(errors), { old: 'stale_ref' });
});

test('typing by ref replaces the text of that field alone, and a ref does not follow an element that is reused', async () => {
  const type = (name, text, more = {}) => ({ 'browser.type': { ref: refOf('all', name), text, ...more } });
  const { out, errors } = await play([
    open('/fields'),
    { id: 'all', 'browser.elements': {} },
    { id: 'plain', ...type('Plain', 'né 你好') },
    { id: 'fixed', ...type('Fixed', 'no', { timeout: '1s' }) },
    type('Day', '2030-01-02'),
    { id: 'values', 'browser.eval': '[...document.querySelectorAll("input")].map((one) => one.value).join()' },
    { 'browser.eval': 'document.querySelector("button").textContent = "Row 2"' },
    { 'browser.snapshot': {} },
    { id: 'reused', 'browser.click': { ref: refOf('all', 'Row 1') } },
  ]);
  assert.equal([out.plain.title, out.values.value], ['né 你好', 'né 你好,kept,2030-01-02']);
  assert.equal(codes(errors), { fixed: 'timeout', reused: 'stale_ref' });
});

test.run();
