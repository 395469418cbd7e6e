# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: posts the findings that stand, the gravest first, on the commit that was read
    config: {}
    inputs: &inputs { pr: "https://github.com/acme/shop/pull/12" }
    stubs: &stubs
      forge.pr: { output: { head: &head aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, base_branch: main, repo: acme/shop } }
      earlier: { output: {} }
      diff:
        output:
          head: *head
          chunks: [{ paths: [cart.js], text: "    3 + total / items.length" }]
          skipped: [{ path: yarn.lock, reason: lock file }]
      rules: { output: { found: false } }
      find:
        output:
          value:
            findings:
              - { path: cart.js, line: 3, severity: low, title: Rounds, body: Round it., failure: 1 / 3 is endless. }
              - { path: cart.js, line: 3, severity: medium, title: Imagined, body: Perhaps., failure: Somehow. }
              - {
                  path: cart.js,
                  line: 3,
                  severity: high,
                  title: Divides by 0,
                  body: Check it.,
                  failure: "[] gives NaN.",
                }
      refute:
        - output: { value: { reason: Followed., stands: true } }
        - output: { value: { reason: Vague., stands: false } }
        - output: { value: { reason: Followed., stands: true } }
      post: { output: { url: review, findings: 2 } }
    expect:
      calls:
        - { step: rules, args: { path: REVIEW.md, ref: main } }
        - step: post
          args:
            commit: *head
            limit: 5
            summary: ""
            footer: "Not reviewed:\n\n- `yarn.lock`: lock file"
            findings:
              - { path: cart.js, line: 3, severity: high, title: Divides by 0, body: "Check it.\n\n[] gives NaN." }
              - { path: cart.js, line: 3, severity: low, title: Rounds, body: "Round it.\n\n1 / 3 is endless." }
      outputs: { url: review, findings: 2 }

  - name: a draft's event starts no run
    config: {}
    event: { type: pr.opened, pr: { url: "https://github.com/acme/shop/pull/12", draft: true } }
    expect: { status: filtered }

  - name: a commit that has its review costs no model call
    config: {}
    inputs: *inputs
    stubs:
      <<: *stubs
      earlier: { output: { commits: [*head] } }
    expect:
      calls: [{ step: ai.ask, times: 0 }]

  - name: a later push is read from the last reviewed commit on
    config: {}
    inputs: *inputs
    state: { "https://github.com/acme/shop/pull/12 into main": bbbbbbb }
    stubs: *stubs
    expect:
      calls: [{ step: diff, args: { since: bbbbbbb } }]

  - name: a review that a push has overtaken is not posted
    config: {}
    inputs: *inputs
    stubs:
      <<: *stubs
      now: { output: { head: bbbbbbb } }
    expect:
      calls: [{ step: post, times: 0 }]

  - name: outsiders cannot start reviews without end
    config: &two_a_day { workflows: { pr-review: { inputs: { daily_outside: 2 } } } }
    now: 2027-01-31T09:00:00Z
    event: &from_outside { type: pr.opened, pr: { url: "https://github.com/acme/shop/pull/12" } }
    state: &used_up { acme/shop slot 1: "2027-01-31", acme/shop slot 2: "2027-01-31" }
    stubs: *stubs
    expect:
      calls: [{ step: find, times: 0 }]

  - name: the next day they can again
    config: *two_a_day
    now: 2027-02-01T09:00:00Z
    event: *from_outside
    state: *used_up
    stubs: *stubs
    expect:
      calls: [{ step: post, times: 1 }]

  - name: the team's pull requests have no such limit
    config: *two_a_day
    now: 2027-01-31T09:00:00Z
    event: { <<: *from_outside, sender: { can_write: true } }
    state: *used_up
    stubs: *stubs
    expect:
      calls: [{ step: post, times: 1 }]
