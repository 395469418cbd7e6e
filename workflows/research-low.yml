# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Plan an idea from the READMEs of the top 5 repositories. It clones nothing.
inputs:
  idea: { description: What you want to build., type: string }
  qualifiers:
    description: GitHub search qualifiers for every search, such as "language:go stars:>100".
    type: string
    default: ""
  forge: { description: The URL or type of the forge to search., type: string, default: github }
triggers:
  - mcp: {}
budget: { tokens: 200000 }
steps:
  - id: research
    call:
      workflow: research
      inputs:
        idea: ${{ inputs.idea }}
        qualifiers: ${{ inputs.qualifiers }}
        forge: ${{ inputs.forge }}
        searches: 2
        top: 5
        files: 0
        clones: 0
outputs:
  path: ${{ steps.research.path }}
  plan: ${{ steps.research.plan }}
  clones: ${{ steps.research.clones }}
  unverified: ${{ steps.research.unverified }}
