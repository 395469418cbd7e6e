# yaml-language-server: $schema=../schemas/workflow.schema.json
# tidegate run examples/sales-report.yml file=orders.csv dates=DD/MM/YYYY
description: Total a CSV export of orders by month.
inputs:
  file:
    description: A CSV file with the columns Date and Amount.
    type: string
  dates:
    description: How the file writes its dates.
    default: YYYY-MM-DD
steps:
  - id: export
    file.read: ${{ inputs.file }}
  - id: orders
    set:
      by_month: ${{ steps.export.text.fromCsv().groupBy(row, timestamp(row.Date, inputs.dates).format("YYYY-MM")) }}
outputs:
  report: |-
    ${{ steps.orders.by_month.entries().sortBy(month, month.key).map(month, {
      "Month": month.key,
      "Orders": size(month.value),
      "Total": month.value.map(row, number(row.Amount)).sum().fixed(2)
    }).toCsv() }}
