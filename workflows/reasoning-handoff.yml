# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Put a hard question about this project to a web chat, and check its proposals locally.
inputs:
  question:
    description: The one problem or decision. Name the files and symbols that it is about.
    type: string
    pattern: \S
  site:
    description: chatgpt, arena, manual or a site of your own.
    type: string
    format: chat-site
    default: ${{ config.web_ai.site }}
  apply:
    description: Has the local agent make the accepted changes, and runs the tests.
    type: boolean
    default: false
  files:
    description: Takes evidence only from these files, folders or globs.
    type: array
    items: { type: string, minLength: 1 }
    default: []
triggers:
  - mcp: {}
# Runs that edit the folder take turns. Any other gets a key of its own.
concurrency:
  key: '${{ inputs.apply ? "apply" : string(now()) }}'
steps:
  - id: rules
    set:
      exclude:
        - "**/{.env,.env.*,*.env,.npmrc,.netrc,.pypirc,id_rsa*,id_ed25519*}"
        - "**/*.{pem,key,p12,pfx,tfstate,tfvars,lock,min.js,map,svg}"
        - "**/{package-lock.json,pnpm-lock.yaml,go.sum}"
        - "**/{node_modules,.venv,.ssh,.aws}/**"
        - "{tidegate.yml,tidegate.yaml,chat-sites/**,schemas/{workflow,config,test}.schema.json}"
      protected:
        - "{.github,.gitea,.circleci,.husky,workflows}/**"
        - "{.gitlab-ci.yml,Jenkinsfile,steps/*.mjs}"
        - "**/{.gitignore,package.json}"
      tests: ["**/{test,tests,spec,__tests__}/**", "**/{test_*,test.*,*_test.*,*.test.*,*.spec.*}"]

  - id: evidence
    handoff.evidence:
      question: ${{ inputs.question }}
      files: ${{ inputs.files }}
      exclude: ${{ steps.rules.exclude }}
      max_tokens: 4000
  - if: inputs.apply && steps.evidence.repo == "" && config.handoff.test == ""
    fail: apply needs a test command. Set handoff.test in tidegate.yml, and start a new run.

  - id: packet
    handoff.packet:
      instructions: { file: prompts/handoff-reason.md }
      objective: ${{ inputs.question }}
      acceptance:
        - The objective is answered from the evidence, or what is missing is named.
        - Each proposal can be checked by a test.
      repository: ${{ steps.evidence.repository }}
      evidence: ${{ steps.evidence.excerpts }}
      constraints:
        - Keep the behaviour and the interfaces that the objective does not concern.
        - Add no dependency.
      questions:
        - What is the answer to the objective?
        - Which changes follow from it, if any?
      max_tokens: 8000

  - id: probe
    web-ai.probe:
      site: ${{ inputs.site }}
      check: true
  - id: scan
    web-ai.scan:
      text: ${{ steps.packet.text }}
      name: ${{ steps.packet.request.path }}
  - id: review
    approval: |-
      Everything between the lines will leave this machine for ${{ inputs.site }}, and nothing else. ${{ inputs.apply ? "Your agent will then edit the project as the accepted proposals say, and the tests will run." : "No file will be changed." }}
      ----------------------------------------
      ${{ steps.packet.text }}
      ----------------------------------------
      About ${{ steps.packet.tokens }} tokens, from ${{ steps.evidence.hashes.keys().join(", ") }}. Related passages that did not fit: ${{ steps.evidence.left_out }}.
      Approve only if none of it is confidential${{ inputs.apply ? ", and you want the edits" : "" }}.

  - id: ask
    web-ai.ask:
      site: ${{ inputs.site }}
      prompt: ${{ steps.packet.text }}
      end_marker: ${{ steps.packet.end_marker }}
      timeout: 20m
  - id: validate
    handoff.validate:
      packet_id: ${{ steps.packet.id }}
      answers: ${{ steps.ask.answers }}
  - id: adopt
    handoff.adopt:
      results: ${{ steps.validate.results }}
      hashes: ${{ steps.evidence.hashes }}
      exclude: ${{ steps.rules.exclude }}
      protected: ${{ steps.rules.protected + config.repos[?steps.evidence.repo].protected.orValue([]) }}

  - id: apply
    if: inputs.apply && size(steps.adopt.accepted) > 0
    steps:
      - id: before
        handoff.snapshot: {}
      - id: agent
        ai.agent:
          prompt: { file: prompts/handoff-apply.md }
          data:
            question: ${{ inputs.question }}
            proposals: ${{ steps.adopt.accepted }}
      - id: changes
        handoff.changes:
          snapshot: ${{ steps.before }}
          files: ${{ steps.adopt.accepted.map(p, p.local_evidence.map(e, e.file) + p.creates).flatten() }}
          may_change: ${{ steps.rules.tests }}
          protected: ${{ steps.rules.protected + steps.rules.exclude + config.repos[?steps.evidence.repo].protected.orValue([]) }}
      - id: test
        idempotent: true
        timeout: 30m
        shell:
          script: ${{ config.repos[?steps.evidence.repo].test.orValue(config.handoff.test) }}
          check: false
          untrusted: true

  - id: complete
    handoff.complete:
      packet: ${{ steps.packet.packet }}
      request: ${{ steps.packet.request }}
      reviewed_by: ${{ steps.review.by }}
      sent:
        sent_sha256: ${{ steps.ask.sent_sha256 }}
        overridden_by: ${{ steps.ask.overridden_by }}
      answers: ${{ steps.validate.answers }}
      adoption: ${{ steps.adopt }}
      apply: ${{ inputs.apply }}
      changed: ${{ steps.?apply.changes.files.orValue([]) }}
      tests_ok: ${{ steps.?apply.test.ok.orValue(null) }}
outputs:
  verdict: ${{ steps.validate.results.map(r, r.result.verdict).join("\n") }}
  accepted: ${{ steps.adopt.accepted }}
  rejected: ${{ steps.adopt.rejected }}
  deferred: ${{ steps.adopt.deferred }}
  risks: ${{ steps.validate.results.map(r, r.result.risks).flatten() }}
  unknowns: ${{ steps.validate.results.map(r, r.result.unknowns).flatten() }}
  invalid_answers: ${{ steps.validate.invalid }}
  local_changes: ${{ steps.complete.local_changes }}
  changed: ${{ steps.?apply.changes.files.orValue([]).map(f, f.file) }}
  tests: ${{ steps.complete.tests }}
  conversation: ${{ steps.ask.url }}
