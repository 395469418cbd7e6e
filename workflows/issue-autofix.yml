# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Have a coding agent fix an issue, test the fix, and open a pull request.
inputs:
  issue:
    description: The issue, as a URL or owner/repo#12. Its repository must be under "repos" in the config.
    type: string
    format: issue
  labelled:
    description: The title and text as an event had them, so that a later edit does not reach the agent.
    type: object
    properties: { title: { type: string }, body: { type: string }, edited: { type: boolean } }
    default: {}
  rounds:
    description: How many tries the agent has to make the tests pass.
    type: integer
    minimum: 1
    maximum: 10
    default: 3
  test_timeout:
    description: How long the setup command and the test command may each take.
    type: string
    default: 30m
  daily_runs:
    description: How many runs a day labelling may start for one issue.
    type: integer
    minimum: 1
    default: 5
  protected:
    description: Paths that a fix must not touch, besides the repository's own list. Case is ignored.
    type: array
    items: { type: string }
    default:
      - "{.github,.gitlab,.gitea,.forgejo,.circleci,.buildkite,.woodpecker,.ci,.husky,.githooks}"
      - "{.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,appveyor,azure-pipelines,bitbucket-pipelines}.{yml,yaml}"
      - "**/{*.gitlab-ci.yml,Jenkinsfile,CODEOWNERS}"
      - "{.gitmodules,.lfsconfig,.pre-commit-config.yaml,tidegate.yml,tidegate.yaml}"
triggers:
  - forge: [issue.opened, issue.labeled]
    # Only someone who could push a branch anyway may start an agent. With no labels listed, their own new issue needs
    # none, and a later label must be "autofix": marking a stranger's issue as spam must not hand it to the agent.
    if: >-
      event.sender.can_write && event.repo in config.repos && (size(config.repos[event.repo].labels) == 0
        ? event.type == "issue.opened" || event.label.lower() == "autofix"
        : (event.type == "issue.labeled" ? [event.label] : event.issue.labels)
          .exists(given, config.repos[event.repo].labels.exists(wanted, wanted.lower() == given.lower())))
    inputs:
      issue: ${{ event.issue.url }}
      labelled: { title: "${{ event.issue.title }}", body: "${{ event.issue.body }}", edited: "${{ event.edited }}" }
  - mcp: { hide: [labelled, rounds, test_timeout, daily_runs, protected] }
concurrency:
  key: ${{ inputs.issue }}
  overlap: skip
budget: { tokens: 10000000 }
steps:
  - id: issue
    forge.issue: ${{ inputs.issue }}
  - if: "!(steps.issue.repo in config.repos)"
    fail: ${{ steps.issue.repo }} is not under "repos" in tidegate.yml. Add it with its path and its test command.
  - id: repo
    set:
      settings: ${{ config.repos[steps.issue.repo] }}
      branch: fix/issue-${{ steps.issue.number }}
      url: ${{ steps.issue.url.replaceRegex('(/-)?/(issues|work_items)/\\d+$', '') }}
  - if: steps.repo.settings.test.trim() == ""
    fail: repos.${{ steps.issue.repo }} in tidegate.yml has no "test" command, and no fix is pushed untested.
  - if: steps.issue.state != "open"
    stop: The issue is closed.
  - if: >-
      size(steps.repo.settings.labels) > 0 &&
      !steps.issue.labels.exists(given, steps.repo.settings.labels.exists(wanted, wanted.lower() == given.lower()))
    stop: The issue needs one of the labels ${{ steps.repo.settings.labels.join(", ") }}.

  - if: run.trigger == "forge"
    name: Count today's runs
    steps:
      - id: earlier
        state.get: { key: "${{ inputs.issue }}", default: [] }
      - id: today
        set:
          runs: ${{ steps.earlier.value.filter(at, timestamp(at) > timestamp(run.started_at) - duration("1d")) }}
      - if: size(steps.today.runs) >= inputs.daily_runs
        stop: This issue has started ${{ inputs.daily_runs }} runs within a day. Run it by hand, or raise daily_runs.
      - state.set: { key: "${{ inputs.issue }}", value: "${{ steps.today.runs + [run.started_at] }}" }

  # An open pull request keeps its base, also if a person has moved it to another.
  - id: open
    forge.prs: { repo: "${{ steps.repo.url }}", head: "${{ steps.repo.branch }}" }
  - id: tree
    retry: { max: 2, delay: 5s }
    git.worktree:
      checkout: ${{ steps.repo.settings.path }}
      repo: ${{ steps.repo.url }}
      branch: ${{ steps.repo.branch }}
      base: ${{ steps.open.prs.map(pr, pr.base_branch).first().orValue("") }}
  # An earlier run may have pushed its fix and then failed to open the pull request.
  - id: kept
    state.get: { key: "unproposed ${{ inputs.issue }}", default: { commit: "", text: "" } }
  - id: history
    if: steps.kept.value.commit != "" && steps.tree.existed && size(steps.open.prs) == 0
    git.log: { dir: "${{ steps.tree.dir }}", max: 1000 }
  # Anyone can comment on an issue. The agent hears only those who may push.
  - id: voices
    each: ${{ ([steps.issue.author] + steps.issue.comments.filter(c, !c.own).map(c, c.author)).filter(who, who != "").distinct() }}
    limit: 4
    continue_on_error: true
    steps:
      - { id: who, set: { login: "${{ item }}" } }
      - { id: may, forge.permission: { repo: "${{ steps.repo.url }}", user: "${{ item }}" } }
  - id: written
    set:
      body: ${{ inputs.labelled.?body.orValue(steps.issue.body) }}
      by_stranger: ${{ !steps.voices.exists(v, v.who.login == steps.issue.author && v.may.can_write) }}
  - if: steps.written.by_stranger && inputs.labelled.?edited.orValue(false)
    name: Ask for a new label
    steps:
      - forge.comment:
          target: ${{ inputs.issue }}
          key: autofix
          body: >-
            No fix was pushed, because this issue may have been edited since it was labelled.
            Read it as it is now, and label it again.
      - git.remove: ${{ steps.tree.dir }}
      - stop: The issue may have been edited since it was labelled.
  # Whoever labelled a stranger's issue has read only what its page shows at first sight.
  - id: seen
    if: steps.written.by_stranger
    forge.visible: ${{ steps.written.body }}
  - id: task
    set:
      # A step that writes refuses the mask of a secret, so outside text loses its masks here and below.
      # A title is no Markdown, but can hold Unicode's invisible tag letters.
      title: >-
        ${{ inputs.labelled.?title.orValue(steps.issue.title)
          .replaceRegex('[\\x{E0000}-\\x{E01EF}]', '').replace("[masked:", "[hidden:") }}
      body: ${{ steps.?seen.text.orValue(steps.written.body).replace("[masked:", "[hidden:") }}
      unproposed: >-
        ${{ steps.?history.commits.orValue([]).exists(c, c.commit == steps.kept.value.commit) ? string(steps.kept.value.text) : "" }}
      comments: >-
        ${{ steps.issue.comments.filter(c, !c.own && steps.voices.exists(v, v.who.login == c.author && v.may.can_write))
          .map(c, c.author + ": " + c.body).join("\n\n").replace("[masked:", "[hidden:") }}
      protected: >-
        ${{ (inputs.protected + steps.repo.settings.protected).map(p, p.replaceRegex('^\\*\\.', '**/*.').replaceRegex('^\\.?/|/$', '')) }}
  # In a commit or a pull request, "closes #5" is a command, which outside text must not give.
  - id: closing
    set:
      pattern: '(?i)\b(clos\w+|fix\w*|resolv\w+|implement\w*):?(\s+(issues?\s+)?\S*(#|/issues/|gh-)\d)'
      broken: $1 (see)$2
  - id: subject
    set:
      text: "Fix #${{ steps.issue.number }}: ${{ steps.task.title.replaceRegex(steps.closing.pattern, steps.closing.broken) }}"
  - name: Make a home for the tests
    file.write: { path: "${{ run.dir }}/home/.gitconfig", text: "[user]\n  name = Test\n  email = test@localhost\n" }

  - id: fix
    repeat:
      max: ${{ inputs.rounds }}
      until: steps.result.passed || !steps.commit.changed
      exhausted: continue
    steps:
      - id: agent
        idempotent: true
        ai.agent:
          cwd: ${{ steps.tree.dir }}
          prompt: { file: prompts/autofix.md }
          data:
            title: ${{ steps.task.title }}
            issue: ${{ steps.task.body }}
            maintainer_comments: ${{ steps.task.comments }}
            last_failure: ${{ previous.?result.?output.orValue("") }}
      # The commit comes before the tests, so that it is what they test and holds nothing that they leave behind.
      - id: commit
        git.commit:
          dir: ${{ steps.tree.dir }}
          parent: ${{ steps.tree.start }}
          message: ${{ steps.subject.text }}
      - if: steps.commit.changed
        name: Remove what is not in the commit
        git.restore: { dir: "${{ steps.tree.dir }}", commit: "${{ steps.commit.commit }}", ignored: true }
      - id: setup
        if: steps.commit.changed
        idempotent: true
        timeout: ${{ inputs.test_timeout }}
        continue_on_error: true
        shell:
          script: ${{ config.repos[steps.issue.repo].setup }}
          <<: &without_logins
            cwd: ${{ steps.tree.dir }}
            check: false
            untrusted: true
            env:
              CI: "true"
              HOME: ${{ run.dir }}/home
              USERPROFILE: ${{ run.dir }}/home
              APPDATA: ${{ run.dir }}/home/AppData/Roaming
              GIT_CONFIG_GLOBAL: ${{ run.dir }}/home/.gitconfig
      - id: test
        if: steps.?setup.ok.orValue(false)
        idempotent: true
        timeout: ${{ inputs.test_timeout }}
        continue_on_error: true
        shell:
          script: ${{ config.repos[steps.issue.repo].test }}
          <<: *without_logins
      - git.restore: { dir: "${{ steps.tree.dir }}", commit: "${{ steps.commit.commit }}" }
      - id: result
        set:
          passed: ${{ steps.?test.ok.orValue(false) }}
          output: >-
            ${{ (steps.?setup.ok.orValue(false)
              ? ["$ " + steps.repo.settings.test, steps.?test.stdout.orValue(run.errors.?test.message.orValue("")), steps.?test.stderr.orValue("")]
              : ["$ " + steps.repo.settings.setup, steps.?setup.stdout.orValue(run.errors.?setup.message.orValue("")), steps.?setup.stderr.orValue("")]
              ).filter(part, part != "").map(part, part.slice(-8000)).join("\n").replace("[masked:", "[hidden:") }}

  - id: diff
    git.diff: { dir: "${{ steps.tree.dir }}", from: "${{ steps.tree.start }}", to: "${{ steps.fix.commit.commit }}" }
  - id: report
    set:
      touched: >-
        ${{ steps.diff.files.map(f, f.path).filter(path,
          steps.task.protected.exists(p, path.lower().glob([p.lower(), p.lower() + "/**"]))) }}
      # What is posted must not say where the state is kept.
      summary: >-
        ${{ steps.fix.agent.text.replace(steps.tree.dir, ".").replace(run.dir, "..").slice(0, 8000).replace("[masked:", "[hidden:") }}
      evidence: |-
        ```text
        ${{ steps.fix.result.output.replace(steps.tree.dir, ".").replace(run.dir, "..").replace("```", "` ` `") }}
        ```
  - id: verdict
    set:
      problem: >-
        ${{ size(steps.diff.files) == 0 ? (steps.task.unproposed != "" ? ""
            : steps.open.prs.map(pr, "the agent had nothing to add to " + pr.url).first().orValue("the agent changed nothing"))
          : size(steps.diff.credentials) > 0 ? "the change holds a credential: "
            + steps.diff.credentials.slice(0, 10).map(c, c.kind + " in `" + c.path.replace("`", "").replace("[masked:", "[hidden:")
              + (c.line > 0 ? "`, line " + string(c.line) : "`, in its name")).join("; ")
          : size(steps.report.touched) > 0 ? "the change touches protected paths: "
            + steps.report.touched.slice(0, 10).map(path, "`" + path.replace("`", "") + "`").join(", ")
          : !steps.fix.result.passed ? "the tests still fail after round " + string(inputs.rounds)
          : "" }}
  - id: explain
    if: steps.verdict.problem != ""
    forge.comment:
      target: ${{ inputs.issue }}
      key: autofix
      body: |
        No fix was pushed, because ${{ steps.verdict.problem }}.

        ${{ size(steps.diff.files) == 0 ? steps.report.summary : steps.fix.result.passed ? "" : steps.report.evidence }}

        To try again, add a comment with what is missing and label the issue again. (Run `${{ run.id }}`)
  - if: size(steps.diff.files) == 0 && steps.verdict.problem != ""
    stop: The agent changed nothing.
  - if: steps.verdict.problem != ""
    fail: No fix was pushed, because ${{ steps.verdict.problem }}. The work is in ${{ steps.tree.dir }}.

  - id: change
    set:
      text: |
        ## What changed

        ${{ steps.report.summary }}

        ${{ steps.diff.files.slice(0, 100).map(f,
          "- `" + f.path.replaceRegex('[`\\r\\n]', ' ') + "` (+" + string(f.additions) + " -" + string(f.deletions) + ")").join("\n") }}

        ## Tests

        Tidegate ran them on ${{ steps.fix.commit.commit }}, and they passed.

        ${{ steps.report.evidence }}
  - id: description
    set:
      text: >-
        ${{ [steps.task.unproposed, size(steps.diff.files) > 0 ? steps.change.text : ""].filter(part, part != "").join("\n")
          .replaceRegex(steps.closing.pattern, steps.closing.broken) }}
  - id: publish
    if: size(steps.diff.files) > 0
    steps:
      - if: steps.repo.settings.approve
        approval: |
          Push this fix for ${{ inputs.issue }} to ${{ steps.tree.branch }}? The tests pass. It is in ${{ steps.tree.dir }}.

          ${{ steps.diff.patch.slice(0, 50000) }}${{ size(steps.diff.patch) > 50000 ? "\n[The rest is in that folder.]" : "" }}
      - state.set:
          key: unproposed ${{ inputs.issue }}
          value: { commit: "${{ steps.fix.commit.commit }}", text: "${{ steps.description.text }}" }
      - id: push
        retry: { max: 2, delay: 5s }
        git.push:
          { dir: "${{ steps.tree.dir }}", branch: "${{ steps.tree.branch }}", commit: "${{ steps.fix.commit.commit }}" }
  - id: pr
    forge.open_pr:
      repo: ${{ steps.repo.url }}
      head: ${{ steps.tree.branch }}
      base: ${{ steps.tree.base }}
      title: ${{ steps.subject.text }}
      body: "Closes #${{ steps.issue.number }}\n\n${{ steps.description.text }}"
  - state.set: { key: "unproposed ${{ inputs.issue }}", value: { commit: "", text: "" } }
  - if: "!steps.pr.created"
    name: Describe the new commit in the open pull request
    forge.comment: { target: "${{ steps.pr.url }}", body: "${{ steps.description.text }}" }
  - if: steps.issue.comments.exists(c, c.own && c.body.startsWith("No fix was pushed"))
    name: Correct the earlier comment
    forge.comment: { target: "${{ inputs.issue }}", key: autofix, body: "A fix is ready in ${{ steps.pr.url }}." }
  - git.remove: ${{ steps.tree.dir }}
    continue_on_error: true
finally:
  # An error's message may name things on this machine, so the issue gets only its code.
  # Until the fetch has begun, the issue may belong to a repository of the same name on another forge.
  - if: >-
      run.status == "failed" && !has(steps.explain) && !has(steps.pr) &&
      (has(steps.tree) || run.?error.code.orValue("") == "git_failed")
    forge.comment:
      target: ${{ inputs.issue }}
      key: autofix
      body: >-
        No fix was pushed${{ has(steps.publish) ? " as a pull request" : "" }}, because the step
        `${{ run.?error.step.orValue("") }}` ended with `${{ run.?error.code.orValue("") }}`.
        `tidegate show ${{ run.id }}` has the details. To try again, label the issue again.
outputs:
  outcome: '${{ has(steps.pr) ? "pull_request" : has(steps.explain) ? "no_change" : "skipped" }}'
  url: ${{ steps.?pr.url.orValue("") }}
  summary: ${{ steps.?fix.agent.text.orValue("") }}
