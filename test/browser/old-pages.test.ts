import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codes, play, refOf, site } from './support.ts';

const pages = await site({
  '/': `<table><tr><th>Item<th>Count<tr><td>Tea<td>2</table>
    <label>Name <input id=who></label><label>Size <select id=size><option>S<option>L</select></label>
    <label><input type=checkbox id=box>Gift</label><button onclick="document.title += '+'">Add</button>
    <script>function Map() {} function Set() {} Array.prototype.toJSON = () => 'old library'</script>`,
});
const item = { item: {}, count: { type: 'integer' } };

test('a page with its own Map, Set and toJSON can be read, filled and clicked', async () => {
  const { out, errors } = await play([
    { 'browser.open': pages.url },
    { id: 'outline', 'browser.snapshot': {} },
    { id: 'all', 'browser.elements': {} },
    { id: 'css', 'browser.extract': { selector: 'table', fields: item } },
    { id: 'role', 'browser.extract': { role: 'table', fields: item } },
    { id: 'pick', 'browser.select': { ref: refOf('all', 'Size'), value: 'L' } },
    { id: 'byref', 'browser.click': { ref: refOf('all', 'Add') } },
    { id: 'byrole', 'browser.click': { role: 'button' } },
    {
      id: 'form',
      'browser.form': {
        fields: [
          { label: 'Name', value: 'Ann' },
          { label: 'Gift', value: true },
        ],
      },
    },
    { id: 'shot', 'browser.screenshot': { marker: true } },
    { id: 'values', 'browser.eval': '({ all: [who.value, size.value, box.checked, document.title] })' },
  ]);
  assert.match(out.outline.text, 'cell "Tea"');
  assert.equal(out.css.records, [{ item: 'Tea', count: 2 }]);
  assert.equal(out.values.value, { all: ['Ann', 'L', true, '++'] });
  assert.equal(codes(errors), { role: 'invalid_arguments' });
  assert.match(errors.role.message, 'plain CSS');
});

test.run();
