# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Review a pull or merge request, and post the bugs that survive a second look as one review.
inputs:
  pr:
    description: The pull request's URL, owner/repo#12, or its number in the project's origin.
    type: string
    format: pr
  language:
    description: The language of the findings.
    type: string
    pattern: "^[^\\n]{1,40}$"
    default: English
  max_findings:
    description: A review has at most this many findings.
    type: integer
    minimum: 1
    maximum: 50
    default: 5
  exclude:
    description: Globs of files to leave out, besides lock, generated and binary files.
    type: array
    items: { type: string }
    default: []
  rules:
    description: Files on the base branch that hold the repository's own rules.
    type: array
    items: { type: string }
    default: [REVIEW.md, AGENTS.md]
  max_chunks:
    description: The diff is read in at most this many parts of 40,000 characters. The review lists the rest.
    type: integer
    minimum: 1
    default: 10
  daily_outside:
    description: How many reviews a day people without write access may start in one repository.
    type: integer
    minimum: 1
    maximum: 1000
    default: 30
  outside:
    description: Whether the event came from someone without write access.
    type: boolean
    default: false
triggers:
  - forge:
      events: [pr.opened, pr.reopened, pr.updated, pr.ready]
      listed_only: true
    if: event.pr.draft == false
    inputs:
      pr: ${{ event.pr.url }}
      outside: ${{ !event.sender.can_write }}
  - mcp: { hide: [daily_outside, outside] }
concurrency:
  key: ${{ inputs.pr }}
  overlap: replace
timeout: 30m
budget: { tokens: 1000000 }
steps:
  # Events come late and out of order, so the forge is asked how things stand now.
  - id: pr
    forge.pr: ${{ inputs.pr }}
  - if: steps.pr.draft
    stop: A draft is not reviewed.
  - if: steps.pr.state != "open"
    stop: It is ${{ steps.pr.state }}.

  # The forge knows of the reviews that were posted, and the state also of those that found nothing.
  - id: earlier
    forge.reviews: { pr: "${{ inputs.pr }}", key: pr-review }
  - id: last
    state.get:
      key: ${{ inputs.pr }} into ${{ steps.pr.base_branch }}
      default: ${{ steps.earlier.last }}
  - if: steps.pr.head in steps.earlier.commits || steps.pr.head == steps.last.value
    stop: This commit has been reviewed.

  # Anyone can open pull requests. A slot changes only for the first run that dates it, also among runs at once.
  - id: allowance
    if: inputs.outside
    repeat: { max: "${{ inputs.daily_outside }}", until: steps.slot.changed, exhausted: continue }
    steps:
      - id: slot
        state.set: { key: "${{ steps.pr.repo }} slot ${{ round }}", value: "${{ run.started_at.slice(0, 10) }}" }
  - if: "!steps.?allowance.slot.changed.orValue(true)"
    stop: Outsiders have started ${{ inputs.daily_outside }} reviews here today. Run this one by hand, or raise daily_outside.

  - id: diff
    forge.diff:
      pr: ${{ inputs.pr }}
      since: ${{ string(steps.last.value) }}
      exclude: ${{ inputs.exclude }}
      max_chunks: ${{ inputs.max_chunks }}

  # From the base branch, so that a pull request cannot write the rules that it is judged by.
  - id: rules
    each: ${{ inputs.rules }}
    if: size(steps.diff.chunks) > 0
    limit: 4
    forge.file:
      repo: ${{ inputs.pr }}
      path: ${{ item }}
      ref: ${{ steps.pr.base_branch }}
      max_bytes: 12000
  - id: background
    set:
      title: ${{ steps.pr.title }}
      description: ${{ steps.pr.body.slice(0, 4000) }}
      rules: ${{ steps.rules.filter(file, file.found).map(file, file.text) }}
      already_raised: ${{ steps.earlier.findings.reverse().slice(0, 20).map(text, text.slice(0, 1000)) }}

  - id: find
    each: ${{ steps.diff.chunks }}
    limit: 4
    ai.ask:
      prompt: { file: prompts/pr-review-find.md }
      data:
        background: ${{ steps.background }}
        diff: ${{ item.text }}
      returns: { $ref: pr-review-findings.schema.json }
  - id: suspects
    set:
      list: >-
        ${{ range(size(steps.find))
          .map(at, steps.find[at].value.findings.map(finding, {"chunk": at, "finding": finding})).flatten()
          .sortBy(one, ["high", "medium", "low"].indexOf(one.finding.severity))
          .slice(0, 3 * inputs.max_findings) }}
  - id: refute
    each: ${{ steps.suspects.list }}
    limit: 4
    ai.ask:
      prompt: { file: prompts/pr-review-refute.md }
      data:
        background: ${{ steps.background }}
        diff: ${{ steps.diff.chunks[item.chunk].text }}
        claim: ${{ item.finding }}
      returns:
        type: object
        required: [reason, stands]
        properties:
          reason: { type: string, description: "What you checked, and what it showed." }
          stands: { type: boolean, description: True only if the claim could not be refuted. }
  - id: result
    set:
      findings: >-
        ${{ range(size(steps.refute)).filter(at, steps.refute[at].value.stands).map(at, steps.suspects.list[at].finding) }}
      # What should have been read comes first, and thousands of names would bury the findings.
      unread: >-
        ${{ steps.diff.skipped.sortBy(file, file.gap ? 0 : 1).slice(0, 100)
          .map(file, "- `" + file.path.replaceRegex("[`\\n]", " ") + "`: " + file.reason).join("\n")
          + (size(steps.diff.skipped) > 100 ? "\n- and " + string(size(steps.diff.skipped) - 100) + " more" : "") }}

  - id: now
    forge.pr: ${{ inputs.pr }}
  - if: steps.now.head != steps.diff.head || steps.now.state != "open"
    stop: The pull request has changed meanwhile, so this review is out of date.
  - id: post
    forge.review:
      pr: ${{ inputs.pr }}
      key: pr-review
      commit: ${{ steps.diff.head }}
      limit: ${{ inputs.max_findings }}
      # A write fails if it holds a secret's mask, which a finding on a leaked secret may well quote.
      findings: >-
        ${{ steps.result.findings.map(one, {
          "path": one.path, "line": one.line, "severity": one.severity,
          "title": one.title.replace("[masked:", "[secret "),
          "body": (one.body + "\n\n" + one.failure).replace("[masked:", "[secret ")
        }) }}
      # Silence reads as "all is well", so it is broken when code went unread.
      summary: '${{ steps.diff.skipped.exists(file, file.gap) ? "This review covers only a part of the change." : "" }}'
      footer: '${{ steps.result.unread == "" ? "" : "Not reviewed:\n\n" + steps.result.unread }}'
  - state.set:
      key: ${{ inputs.pr }} into ${{ steps.pr.base_branch }}
      value: ${{ steps.diff.head }}
outputs:
  url: ${{ steps.?post.url.orValue("") }}
  findings: ${{ steps.?post.findings.orValue(0) }}
  skipped: ${{ steps.?diff.skipped.orValue([]) }}
