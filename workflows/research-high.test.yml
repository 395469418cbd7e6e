# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: reads the core source of twenty repositories and clones the best
    inputs: { idea: A job queue, qualifiers: "language:go" }
    config: {}
    stubs:
      queries: { output: { value: { queries: [job queue] } } }
      forge.search: { output: { repos: [{ name: lab/queue, url: "https://github.com/lab/queue" }] } }
      forge.readme: { output: { path: README.md, text: A queue., commit: c0ffee } }
      forge.tree: { output: { files: [{ path: queue.go }] } }
      choice: { output: { value: { paths: [queue.go] } } }
      forge.file: { output: { path: queue.go, text: package queue } }
      git.clone: { output: { dir: clones/lab/queue, commit: c0ffee } }
      notes: { output: { value: { fit: 8, approach: A table., notes: Simple. } } }
      draft: { output: { text: "Use it [[lab/queue:README.md]]." } }
      file.write: { output: { path: plan.md, size: 1 } }
    expect:
      calls:
        - { step: forge.search, args: { query: "job queue language:go", limit: 20 } }
        - { step: forge.file, times: 1 }
      outputs: { path: plan.md, clones: [clones/lab/queue], unverified: [] }
