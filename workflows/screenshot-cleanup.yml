# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Delete old screenshots that browser steps took.
inputs:
  dir:
    description: The folder. Only regular PNG files directly in it are deleted.
    type: string
    minLength: 1
    default: ${{ config.screenshots.dir }}
  max_age_days:
    description: Older files are deleted. 0 turns this rule off.
    type: number
    minimum: 0
    default: ${{ config.screenshots.max_age_days }}
  max_count:
    description: Only this many files are kept, the newest. 0 turns this rule off.
    type: integer
    minimum: 0
    default: ${{ config.screenshots.max_count }}
triggers:
  - cron: "0 * * * *"
  - mcp: { hide: [dir] }
concurrency:
  key: ${{ inputs.dir }}
steps:
  - id: prune
    file.prune:
      dir: ${{ inputs.dir }}
      # Nobody has asked for the hourly run, so it takes only the names that browser steps give.
      glob: '${{ run.trigger == "cron" ? "*-????????T?????????Z-????.png" : "*.png" }}'
      max_age_days: ${{ inputs.max_age_days }}
      max_count: ${{ inputs.max_count }}
outputs:
  deleted: ${{ size(steps.prune.deleted) }}
  freed_bytes: ${{ steps.prune.freed_bytes }}
  kept: ${{ steps.prune.kept }}
