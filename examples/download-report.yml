# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Log in to a site and download a report. The password is the secret REPORT_PASSWORD.
inputs:
  url: { type: string, description: The login page. }
  user: { type: string, description: The user name. }
  link: { type: string, default: Download report, description: The text of the link to the report. }
steps:
  - browser.open: ${{ inputs.url }}
  - browser.form:
      fields:
        - label: User
          value: ${{ inputs.user }}
        - label: Password
          value: ${{ secrets.REPORT_PASSWORD }}
      submit: true
  - id: report
    browser.download:
      text: ${{ inputs.link }}
      path: reports/
outputs:
  file: ${{ steps.report.path }}
