# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Plan an idea from the trees and core source of the top 20 repositories, and clone the best 5.
inputs:
  idea: { description: What you want to build., type: string }
  qualifiers:
    description: GitHub search qualifiers for every search, such as "language:go stars:>100".
    type: string
    default: ""
  forge: { description: The URL or type of the forge to search., type: string, default: github }
triggers:
  - mcp: {}
budget: { tokens: 3000000 }
steps:
  - id: research
    call:
      workflow: research
      inputs:
        idea: ${{ inputs.idea }}
        qualifiers: ${{ inputs.qualifiers }}
        forge: ${{ inputs.forge }}
        searches: 5
        top: 20
        files: 8
        focus: the core source, where the hard parts of the idea are implemented
        tree: 3000
        clones: 5
outputs:
  path: ${{ steps.research.path }}
  plan: ${{ steps.research.plan }}
  clones: ${{ steps.research.clones }}
  unverified: ${{ steps.research.unverified }}
