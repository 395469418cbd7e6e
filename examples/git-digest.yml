# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Summarise the newest commits of a git repository, day by day.
inputs:
  dir: { type: string, default: ., description: The repository. }
  commits: { type: integer, minimum: 1, default: 20, description: How many commits to read. }
steps:
  - id: history
    continue_on_error: true
    exec:
      command: [git, log, --no-merges, "--max-count=${{ inputs.commits }}", "--format=%as%x09%h%x09%s"]
      cwd: ${{ inputs.dir }}
  - if: "!has(steps.history)"
    stop: ${{ run.errors.?history.message.orValue("") }}
  - id: commits
    each: ${{ steps.history.stdout.lines().map(line, line.split("\t")) }}
    set:
      day: ${{ item[0] }}
      line: "- ${{ item[1] }} ${{ item[2] }}"
  - id: days
    each: ${{ steps.commits.groupBy(commit, commit.day).entries() }}
    set:
      text: |
        ## ${{ item.key }}
        ${{ item.value.map(commit, commit.line).join("\n") }}
outputs:
  digest: ${{ steps.?days.orValue([]).map(day, day.text).join("\n") }}
