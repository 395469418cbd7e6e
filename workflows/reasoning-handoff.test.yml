# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: sends the reviewed request, and changes nothing by default
    inputs: { question: Why is the total wrong? }
    config: {}
    stubs: &stubs
      evidence:
        output:
          excerpts: [{ file: cart.js, first_line: 1, last_line: 1, text: "const total = price;" }]
          hashes: { cart.js: c1 }
      packet:
        output:
          id: pkt-1
          text: The request.
          end_marker: END-OF-RESULT-pkt-1
          packet: { path: packet.json, sha256: p1 }
          request: { path: request.md, sha256: r1 }
      probe: { output: { state: ready } }
      scan: { output: {} }
      review: { output: { by: ops } }
      ask: { output: { text: The answer., answers: [{ text: The answer. }], sent_sha256: r1 } }
      validate:
        output:
          answers: { path: answers.json, sha256: a1 }
          results:
            - result:
                packet_id: pkt-1
                verdict: The quantity is missing.
                assumptions: []
                evidence_used: []
                proposals: []
                tests: []
                risks: []
                unknowns: []
      adopt:
        output:
          accepted:
            - id: P1
              title: Count the quantity
              change: Multiply by it.
              local_evidence: [{ file: cart.js, symbol: total, line: 1, sha256: c1 }]
      complete: { output: { local_changes: not_run, tests: not_run } }
    expect:
      calls:
        - step: ask
          args: { site: chatgpt, prompt: The request. }
        - { step: ai.agent, times: 0 }
      outputs: { verdict: The quantity is missing., changed: [] }

  - name: a rejected review sends nothing
    inputs: { question: Why is the total wrong? }
    config: {}
    stubs:
      <<: *stubs
      review: { error: { code: rejected, message: Rejected by ops. } }
    expect:
      error: { step: review, code: rejected }
      calls: [{ step: ask, times: 0 }]

  - name: with apply, the gate is given what changed and how the tests went
    inputs: { question: Why is the total wrong?, apply: true }
    config:
      web_ai: { site: arena }
      handoff: { test: npm test }
    stubs:
      <<: *stubs
      before: { output: { path: snapshot.json, sha256: s1 } }
      agent: { output: { text: All tests pass. } }
      changes: { output: { files: [{ file: cart.js, sha256: c2 }] } }
      test: { output: { ok: false, exit_code: 1 } }
      complete: { error: { code: incomplete, message: The tests failed. } }
    expect:
      error: { step: complete }
      calls:
        - { step: ask, args: { site: arena } }
        - { step: changes, args: { files: [cart.js] } }
        - { step: test, args: { script: npm test } }
        - { step: complete, args: { tests_ok: false } }

  - name: apply without a test command fails before anything is opened
    inputs: { question: Why is the total wrong?, apply: true }
    config: {}
    stubs: *stubs
    expect:
      error: { message: handoff.test }
      calls: [{ step: probe, times: 0 }]
