# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: a label from someone who may push leads to a pull request
    event: &labeled
      type: issue.labeled
      repo: acme/shop
      label: AutoFix
      sender: { login: dev, can_write: true }
      issue: &issue
        url: https://github.com/acme/shop/issues/7
        repo: acme/shop
        number: 7
        title: Sums are wrong
        labels: [AutoFix]
    config: &config
      repos:
        acme/shop: { path: ../shop, test: npm test, labels: [autofix] }
    stubs: &stubs
      forge.issue: { output: *issue }
      forge.prs: { output: {} }
      git.worktree: { output: { dir: work, branch: fix/issue-7, base: main, start: a1 } }
      file.write: { output: { path: home, size: 1 } }
      ai.agent: { output: { text: The sign was wrong. } }
      git.commit: { output: { commit: b2 } }
      shell: { output: {} }
      git.restore: { output: {} }
      git.diff: { output: { files: [{ path: add.js }] } }
      git.push: { output: { branch: fix/issue-7, commit: b2 } }
      forge.open_pr: { output: { url: "https://github.com/acme/shop/pull/8" } }
      forge.comment: { output: {} }
      git.remove: { output: {} }
    expect:
      calls:
        - { step: git.push, args: { branch: fix/issue-7, commit: b2 } }
        - { step: forge.open_pr, args: { title: "Fix #7: Sums are wrong", base: main } }
        - { step: forge.comment, times: 0 }
      outputs: { outcome: pull_request, url: "https://github.com/acme/shop/pull/8" }

  - name: a stranger's issue starts nothing, even with the label
    event: { <<: *labeled, type: issue.opened, sender: { login: guest, can_write: false } }
    config: *config
    expect: { status: filtered }

  - name: another label starts nothing
    event: { <<: *labeled, label: question }
    config: *config
    expect: { status: filtered }

  - name: with no labels listed, a label such as spam starts nothing
    event: { <<: *labeled, label: spam }
    config: &no_labels
      repos:
        acme/shop: { path: ../shop, test: npm test }
    expect: { status: filtered }

  - name: with no labels listed, the label autofix starts a run
    event: *labeled
    config: *no_labels
    stubs: *stubs
    expect:
      outputs: { outcome: pull_request }

  - name: with no labels listed, an issue by someone who may push needs none
    event: { <<: *labeled, type: issue.opened, label: "", issue: { <<: *issue, labels: [] } }
    config: *no_labels
    stubs: *stubs
    expect:
      outputs: { outcome: pull_request }

  - name: an event from a repository that is not listed starts nothing
    event: *labeled
    config: {}
    expect: { status: filtered }

  - name: by hand, a repository that is not listed is an error
    inputs: &inputs { issue: "https://github.com/acme/shop/issues/7" }
    config: {}
    stubs: *stubs
    expect:
      error: { message: acme/shop is not under "repos" }

  - name: by hand, the labels still count
    inputs: *inputs
    config: *config
    stubs: { forge.issue: { output: { <<: *issue, labels: [] } } }
    expect:
      outputs: { outcome: skipped }

  - name: one issue cannot start runs without end
    event: *labeled
    now: 2027-01-31T09:00:00Z
    config: *config
    state:
      https://github.com/acme/shop/issues/7: [&at "2027-01-31T08:00:00Z", *at, *at, *at, *at]
    stubs: *stubs
    expect:
      outputs: { outcome: skipped }

  - name: tests that keep failing end in one comment and no push
    inputs: *inputs
    config: *config
    stubs: { <<: *stubs, test: { output: { ok: false, exit_code: 1 } } }
    expect:
      calls:
        - { step: ai.agent, times: 3 }
        - { step: forge.comment, times: 1 }
        - { step: git.push, times: 0 }
      error: { message: the tests still fail }

  - name: a fetch that fails is reported on the issue
    inputs: *inputs
    config: *config
    stubs: { <<: *stubs, git.worktree: { error: { code: git_failed } } }
    expect:
      calls: [{ step: forge.comment, times: 1 }]
      error: { code: git_failed }

  - name: a change to CI config is not pushed
    inputs: *inputs
    config: *config
    stubs: { <<: *stubs, git.diff: { output: { files: [{ path: .gitlab-ci.yml }] } } }
    expect:
      calls: [{ step: git.push, times: 0 }]
      error: { message: protected paths }
