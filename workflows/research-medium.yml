# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Plan an idea from the READMEs and key files of the top 10 repositories, and clone the best 2.
inputs:
  idea: { description: What you want to build., type: string }
  qualifiers:
    description: GitHub search qualifiers for every search, such as "language:go stars:>100".
    type: string
    default: ""
  forge: { description: The URL or type of the forge to search., type: string, default: github }
triggers:
  - mcp: {}
budget: { tokens: 800000 }
steps:
  - id: research
    call:
      workflow: research
      inputs:
        idea: ${{ inputs.idea }}
        qualifiers: ${{ inputs.qualifiers }}
        forge: ${{ inputs.forge }}
        searches: 3
        top: 10
        files: 3
        focus: the key files, such as the entry point, a design document and the module closest to the idea
        clones: 2
outputs:
  path: ${{ steps.research.path }}
  plan: ${{ steps.research.plan }}
  clones: ${{ steps.research.clones }}
  unverified: ${{ steps.research.unverified }}
