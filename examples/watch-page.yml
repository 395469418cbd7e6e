# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Watch a part of a page every hour, and report when its text changes.
inputs:
  url: { type: string, default: "https://example.com/", description: The page. }
  selector: { type: string, default: h1, description: The part of it to watch. }
  hook: { type: string, default: "", description: A chat webhook that hears of a change. }
triggers:
  - cron: "0 * * * *"
concurrency:
  key: ${{ inputs.url }} ${{ inputs.selector }}
steps:
  - browser.open: ${{ inputs.url }}
    retry: { max: 2, delay: 30s }
  - id: part
    browser.extract:
      selector: ${{ inputs.selector }}
      fields: { text: { type: string, selector: ":scope" } }
  - id: now
    set:
      key: ${{ inputs.url }} ${{ inputs.selector }}
      text: ${{ steps.part.records.map(record, record.text).join("\n") }}
  - id: before
    state.get:
      key: ${{ steps.now.key }}
      default: ${{ steps.now.text }}
  - id: report
    if: steps.before.value != steps.now.text
    steps:
      - id: shot
        browser.screenshot: changed
      - id: message
        set:
          text: "${{ inputs.url }} has changed.\nBefore: ${{ steps.before.value }}\nNow: ${{ steps.now.text }}"
      - if: inputs.hook != ""
        http:
          url: ${{ inputs.hook }}
          json:
            # A chat would read <!channel> in the page's text as a mention.
            text: ${{ steps.message.text.replace("&", "&amp;").replace("<", "&lt;") }}
  # This comes last, so that a report that failed is made again by the next run.
  - state.set:
      key: ${{ steps.now.key }}
      value: ${{ steps.now.text }}
outputs:
  changed: ${{ has(steps.report) }}
  report: ${{ steps.?report.message.text.orValue("") }}
  screenshot: ${{ steps.?report.shot.path.orValue("") }}
