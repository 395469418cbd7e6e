# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: prunes only PNG files, and reports what it freed
    inputs: { dir: shots, max_count: 1 }
    config: {}
    stubs:
      prune: { output: { deleted: [a.png, b.png], freed_bytes: 2048, kept: 1 } }
    expect:
      calls:
        - step: prune
          args: { dir: shots, glob: "*.png", max_age_days: 7, max_count: 1 }
      outputs: { deleted: 2, freed_bytes: 2048, kept: 1 }

  - name: the hourly run takes its limits from the config, and only Tidegate's own files
    event: { scheduled_at: "2027-01-31T09:00:00.000Z" }
    config:
      browser: { screenshots: { max_age_days: 30, max_count: 0 } }
    stubs:
      prune: { output: { deleted: [], freed_bytes: 0, kept: 0 } }
    expect:
      calls:
        - step: prune
          args: { glob: "*-????????T?????????Z-????.png", max_age_days: 30, max_count: 0 }
