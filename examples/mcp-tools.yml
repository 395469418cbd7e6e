# yaml-language-server: $schema=../schemas/workflow.schema.json
# It needs the protocol's demonstration server in tidegate.yml:
#   mcp_servers:
#     everything: { command: [npx, -y, "@modelcontextprotocol/server-everything", stdio] }
description: Ask an MCP server for the weather in some cities, and give the highest temperature.
inputs:
  cities:
    type: array
    items: { enum: [New York, Chicago, Los Angeles] }
    minItems: 1
    default: [New York, Chicago, Los Angeles]
triggers:
  - mcp: {}
steps:
  - id: weather
    each: ${{ inputs.cities }}
    limit: 3
    idempotent: true
    mcp.call:
      server: everything
      tool: get-structured-content
      arguments:
        location: ${{ item }}
outputs:
  warmest: ${{ steps.weather.map(w, w.structured.temperature).max() }}
