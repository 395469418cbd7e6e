# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: a vanished repository is passed over, and a made-up citation gets a second draft
    inputs: { idea: A job queue, files: 2, clones: 1 }
    config: {}
    stubs:
      queries: { output: { value: { queries: [job queue] } } }
      forge.search:
        output:
          repos:
            - { name: lab/gone, url: "https://github.com/lab/gone" }
            - { name: lab/queue, url: "https://github.com/lab/queue" }
      forge.readme:
        - error: { code: not_found }
        - output: { path: README.md, text: A queue., commit: c0ffee }
      forge.tree: { output: { files: [{ path: queue.go }] } }
      choice: { output: { value: { paths: [missing.go, queue.go] } } }
      forge.file: { output: { path: queue.go, text: package queue } }
      notes: { output: { value: { fit: 8, approach: A table., notes: Simple. } } }
      draft:
        - output: { text: "Use it [[lab/queue:missing.go]]." }
        - output: { text: "Use it [[lab/queue:queue.go]]." }
      git.clone: { output: { dir: clones/lab/queue, commit: c0ffee } }
      file.write: { output: { path: plan.md, size: 1 } }
    expect:
      calls:
        - { step: forge.file, args: { path: queue.go, ref: c0ffee } }
        - { step: forge.file, times: 1 }
        - { step: draft, times: 2 }
      outputs: { clones: [clones/lab/queue], unverified: [] }

  - name: a private repository that the search finds is not sent to the model
    inputs: { idea: A job queue }
    config: {}
    stubs:
      queries: { output: { value: { queries: [job queue] } } }
      forge.search: { output: { repos: [{ name: acme/queue, private: true }] } }
    expect:
      error: { message: No repository was found }
