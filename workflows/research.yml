# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Study how public repositories solve an idea, at a depth of your choice, and write an implementation plan.
inputs:
  idea: { description: What you want to build., type: string, pattern: "\\S", maxLength: 10000 }
  qualifiers:
    description: GitHub search qualifiers for every search, such as "language:go stars:>100".
    type: string
    default: ""
  searches: { description: How many different searches to make., type: integer, minimum: 1, maximum: 8, default: 2 }
  top: { description: How many repositories to read., type: integer, minimum: 1, maximum: 50, default: 5 }
  files:
    {
      description: How many files to read in each besides the README.,
      type: integer,
      minimum: 0,
      maximum: 20,
      default: 0,
    }
  focus: { description: Which files to read., type: string, default: the files that show the design best }
  tree:
    {
      description: How many paths of each repository to choose from.,
      type: integer,
      minimum: 1,
      maximum: 10000,
      default: 300,
    }
  max_bytes:
    { description: How much of each file to read., type: integer, minimum: 1000, maximum: 100000, default: 16000 }
  clones: { description: How many of the best to clone., type: integer, minimum: 0, maximum: 10, default: 0 }
  max_clone_mb: { description: A larger repository is not cloned., type: number, default: 500 }
  forge: { description: The URL or type of the forge to search., type: string, default: github }
  private:
    description: Also reads private repositories that the search finds, and so sends their code to the model.
    type: boolean
    default: false
triggers:
  - mcp: { hide: [max_clone_mb, private] }
steps:
  - id: queries
    ai.ask:
      prompt: { file: prompts/research-queries.md }
      data: { idea: "${{ inputs.idea }}" }
      returns:
        type: object
        required: [queries]
        properties:
          queries: { type: array, minItems: 1, items: { type: string, pattern: "\\S", maxLength: 120 } }
  - id: searches
    each: ${{ steps.queries.value.queries.distinct().slice(0, inputs.searches) }}
    limit: 2
    continue_on_error: true
    forge.search:
      { query: "${{ item }} ${{ inputs.qualifiers }}", limit: "${{ inputs.top }}", forge: "${{ inputs.forge }}" }
  - id: found
    set:
      # The first hit of each search, then the second of each, and so on.
      repos: >-
        ${{ range(inputs.top).map(rank, steps.searches.map(s, s.repos.slice(rank, rank + 1)).flatten()).flatten()
          .filter(r, inputs.private || !r.private) }}
  - if: size(steps.found.repos) == 0
    fail: >-
      No repository was found for ${{ steps.queries.value.queries.slice(0, inputs.searches).toJson() }}.
      ${{ run.errors.?searches.orValue([]).map(e, e.message).first().orValue("Describe the idea in other words, or drop a qualifier.") }}
  - id: top
    set:
      repos: >-
        ${{ steps.found.repos.map(r, r.url).distinct().slice(0, inputs.top)
          .map(url, steps.found.repos.filter(r, r.url == url)[0]) }}

  - id: readmes
    each: ${{ steps.top.repos }}
    as: repo
    limit: 8
    continue_on_error: true
    steps:
      - { id: about, set: { repo: "${{ repo }}" } }
      - { id: readme, forge.readme: { repo: "${{ repo.url }}", max_bytes: "${{ inputs.max_bytes }}" } }
  - id: studies
    each: ${{ steps.readmes.filter(r, r.readme.commit != "" && (r.readme.found || inputs.files > 0)) }}
    as: one
    limit: 8
    continue_on_error: true
    steps:
      - id: tree
        if: inputs.files > 0
        forge.tree: { repo: "${{ one.about.repo.url }}", ref: "${{ one.readme.commit }}", limit: "${{ inputs.tree }}" }
      - id: choice
        if: has(steps.tree)
        ai.ask:
          prompt: { file: prompts/research-files.md }
          data:
            idea: ${{ inputs.idea }}
            readme: ${{ one.readme.text.slice(0, 4000) }}
            tree: ${{ steps.tree.files.map(f, f.path).join("\n") }}
          returns: { type: object, required: [paths], properties: { paths: { type: array, items: { type: string } } } }
      - id: files
        each: >-
          ${{ steps.?choice.value.paths.orValue([]).distinct()
            .filter(path, path != one.readme.path && steps.?tree.files.orValue([]).exists(f, f.path == path))
            .slice(0, inputs.files) }}
        limit: 4
        continue_on_error: true
        forge.file:
          repo: ${{ one.about.repo.url }}
          ref: ${{ one.readme.commit }}
          path: ${{ item }}
          max_bytes: ${{ inputs.max_bytes }}
      - id: read
        set:
          repo: ${{ one.about.repo }}
          sources: >-
            ${{ ([one.readme] + steps.files).filter(f, f.text != "").map(f, {"id": one.about.repo.name + ":" + f.path, "url": f.url}) }}
      - id: notes
        ai.ask:
          prompt: { file: prompts/research-notes.md }
          data:
            idea: ${{ inputs.idea }}
            repository: "${{ one.about.repo.name }}: ${{ one.about.repo.description }}"
            files: >-
              ${{ ([one.readme] + steps.files).filter(f, f.text != "")
                .map(f, {"id": one.about.repo.name + ":" + f.path, "cut_short": f.truncated, "text": f.text}) }}
          returns:
            type: object
            required: [fit, approach, notes]
            properties:
              fit: { type: integer, minimum: 0, maximum: 10 }
              approach: { type: string }
              notes: { type: string }
  - id: ranked
    set:
      studies: ${{ steps.studies.filter(s, size(s.read.sources) > 0).sortBy(s, -s.notes.value.fit) }}
      sources: >-
        ${{ steps.studies.map(s, s.read.sources + [{"id": s.read.repo.name, "url": s.read.repo.url}]).flatten() }}
      failures: >-
        ${{ run.errors.?studies.orValue([]).map(e, {"name": e.item.about.repo.name, "why": e.message})
          + run.errors.?readmes.orValue([]).map(e, {"name": e.item.name, "why": e.message}) }}
  - if: size(steps.ranked.studies) == 0
    fail: None of the repositories could be read. ${{ steps.ranked.failures.map(f, f.why).first().orValue("They are empty.") }}

  - id: plan
    repeat:
      max: 2
      until: size(steps.checked.unknown) == 0 && steps.checked.cited.exists(source, source.id.contains(":"))
      exhausted: continue
    steps:
      - id: draft
        ai.ask:
          prompt: { file: prompts/research-plan.md }
          data:
            idea: ${{ inputs.idea }}
            repositories: >-
              ${{ steps.ranked.studies.map(s, {"name": s.read.repo.name, "licence": s.read.repo.license,
                "last_activity": s.read.repo.last_activity, "archived": s.read.repo.archived, "fit": s.notes.value.fit,
                "notes": s.notes.value.notes, "ids": s.read.sources.map(source, source.id)}) }}
            wrong_ids: ${{ previous.?checked.?unknown.orValue([]) }}
      - id: checked
        research.cite: { text: "${{ steps.draft.text }}", sources: "${{ steps.ranked.sources }}" }
  # A clone is there for you to read. Nothing in it is run.
  - id: clones
    each: >-
      ${{ steps.ranked.studies.filter(s, s.notes.value.fit > 0).map(s, s.read.repo)
        .filter(r, r.size_kb <= inputs.max_clone_mb * 1024).slice(0, inputs.clones) }}
    limit: 3
    timeout: 10m
    continue_on_error: true
    git.clone: { repo: "${{ item.url }}", dir: "${{ config.research.clone_dir }}/${{ item.name }}" }

  - id: survey
    research.cite:
      sources: ${{ steps.ranked.sources }}
      text: |
        ## Comparison

        | Repository | Fit | Stars | Language | Licence | Last activity | Approach |
        | --- | --- | --- | --- | --- | --- | --- |
        ${{ steps.ranked.studies.map(s, "| " + [
          "[[" + s.read.repo.name + "]]", string(s.notes.value.fit) + "/10", string(s.read.repo.stars), s.read.repo.language,
          s.read.repo.license in ["", "NOASSERTION"] ? "not recognised" : s.read.repo.license,
          s.read.repo.last_activity.slice(0, 10) + (s.read.repo.archived ? " (archived)" : ""), s.notes.value.approach.slice(0, 300)
        ].map(cell, cell.replaceRegex('[|\\s]+', ' ')).join(" | ") + " |").join("\n") }}
  - id: appendix
    research.cite:
      sources: ${{ steps.ranked.sources }}
      text: |
        ## What was read

        ${{ (steps.ranked.studies.map(s, s.read.sources.map(source, "[[" + source.id + "]]").join(", "))
          + steps.top.repos.filter(r, !steps.ranked.studies.exists(s, s.read.repo.url == r.url)).map(r, "Not read: `" + r.name + "`. "
            + steps.ranked.failures.filter(f, f.name == r.name).map(f, f.why).first().orValue("It has nothing to read."))
          + run.errors.?searches.orValue([]).map(e, "Not searched: " + e.item + ". " + e.message)
          + steps.clones.map(c, "Cloned to `" + c.dir + "` at `" + c.commit.slice(0, 12) + "`")
          + run.errors.?clones.orValue([]).map(e, "Not cloned: `" + e.item.name + "`. " + e.message)
          ).map(line, "- " + line.replaceRegex('\\s+', ' ')).join("\n") }}
  - id: document
    set:
      name: ${{ inputs.idea.lower().replaceRegex('[^\\pL\\pN]+', '-').slice(0, 40).replaceRegex('^-|-$', '') }}
      text: |
        # ${{ inputs.idea.trim().lines()[0].slice(0, 120) }}

        ${{ steps.survey.text }}
        ${{ steps.plan.checked.text }}

        ${{ steps.appendix.text.trim() }}
  - id: save
    file.write:
      path: ${{ config.research.plan_dir }}/${{ steps.document.name }}-${{ run.id }}.md
      text: ${{ steps.document.text.replace("[masked:", "[hidden:") }}
outputs:
  path: ${{ steps.save.path }}
  plan: ${{ steps.document.text }}
  clones: ${{ steps.clones.map(c, c.dir) }}
  unverified: ${{ steps.plan.checked.unknown }}
